import { expect, test } from 'vitest';
import { costOf, windowOf } from '../../src/conversation/models/model-facts';
import type { ModelSettings, Usage } from '../../src/core/ports/model';

const haiku = 'anthropic.claude-haiku-4-5-20251001-v1:0';
const bedrock = (id: string): ModelSettings => ({ provider: 'bedrock', id });
const openai = (id: string, baseUrl?: string): ModelSettings => ({ provider: 'openai', id, baseUrl });
const cached: Usage = { inputTokens: 1000, outputTokens: 200, cacheReadTokens: 10_000, cacheWriteTokens: 4000 };

test.each<[ModelSettings, number | undefined]>([
  [bedrock(`global.${haiku}`), 1],
  [bedrock(`eu.${haiku}`), 1.1],
  [bedrock(`arn:aws:bedrock:us-east-1:111122223333:inference-profile/global.${haiku}`), 1],
  [bedrock(`us-gov.${haiku}`), undefined],
  [bedrock('arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/a1b2'), undefined],
  [bedrock('us.amazon.nova-pro-v1:0'), 0.8],
  [{ provider: 'anthropic', id: 'claude-haiku-4-5' }, 1],
  [{ provider: 'anthropic', id: 'claude-haiku-4-5', baseUrl: 'https://api.anthropic.com' }, 1],
  [openai('gemini-2.5-pro', 'https://generativelanguage.googleapis.com/v1beta/openai'), 1.25],
  [openai('gpt-5-mini'), 0.25],
  [openai('gpt-4o-mini-2024-07-18', 'https://api.openai.com/v1/'), 0.15],
  [openai('gpt-5-mini', 'http://localhost:11434/v1'), undefined],
  [openai('gpt-5-mini', 'https://api.openai.com.gateway.invalid/v1'), undefined],
  [openai('constructor'), undefined],
  [{ provider: 'vscode', id: 'gpt-5-mini' }, undefined],
  [{ provider: 'local' }, 0],
  [{ provider: 'script' }, 0],
])('the input price of %j is %s', (model, input) => {
  const cost = costOf({ inputTokens: 1000, outputTokens: 0 }, model);
  expect(cost && Number((cost * 1000).toFixed(6))).toBe(input);
});

test('each kind of token is charged at its own rate', () => {
  expect(costOf(cached, bedrock(`global.${haiku}`))).toBeCloseTo(0.001 + 0.001 + 0.001 + 0.005, 10);
  expect(costOf(cached, { provider: 'local' })).toBe(0);
  expect(costOf(cached, bedrock('acme.unheard-of'))).toBeUndefined();
});

test("the user's price replaces the list's, and a rate that it lacks matters only when it is needed", () => {
  const model = { ...bedrock(`global.${haiku}`), price: { input: 2, output: 10 } };
  expect(costOf({ ...cached, cacheReadTokens: 0, cacheWriteTokens: undefined }, model)).toBeCloseTo(0.004, 10);
  expect(costOf(cached, model)).toBeUndefined();
});

test.each<[ModelSettings, number | undefined]>([
  [bedrock(`us-gov.${haiku}`), 200_000],
  [{ ...bedrock(`us.${haiku}`), contextTokens: 5000 }, 5000],
  [{ provider: 'local' }, 8192],
  [{ provider: 'script' }, undefined],
  [openai('gpt-4o-mini'), 128_000],
  [openai('gpt-4o-mini', 'http://localhost:11434/v1'), undefined],
])('the window of %j is %s', (model, window) => {
  expect(windowOf(model)).toBe(window);
});
