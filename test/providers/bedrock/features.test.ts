import { describe, expect, test } from 'vitest';
import type { Block, Message } from '../../../src/core/log/messages';
import type { ModelSettings } from '../../../src/core/ports/model';
import { fitSettings, wireRequest } from '../../../src/providers/bedrock/wire';
import { bedrockRefusal } from '../../support/bedrock-rules';
import { failureOf, haiku, llama, requestFor, startHarness } from './harness';

const text: Block = { text: 'So' };
const thought = (signature = 'c2ln'): Block => ({ reasoningContent: { reasoningText: { text: 'Hm.', signature } } });
const use: Block = { toolUse: { toolUseId: 'a', name: 'routine', input: {} } };
const result: Block = { toolResult: { toolUseId: 'a', status: 'success', content: [{ text: '30' }] } };
const turns = (...contents: Block[][]): Message[] =>
  contents.map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content }));

describe('caching', () => {
  const rest = { system: 'Be brief.', messages: turns([text], [text], [text], [use], [result]) };

  test.each<[string, boolean | undefined, string[]]>([
    [haiku, true, ['tools', 'system', 'message 2', 'message 4']],
    ['amazon.nova-lite-v1:0', true, ['system', 'message 0', 'message 2']],
    ['anthropic.claude-3-haiku-20240307-v1:0', true, []],
    [llama, true, []],
    [haiku, undefined, []],
  ])('%s with cache: %s has points after %j', async (id, cache, places) => {
    const { server, provider, call } = await startHarness();
    const request = requestFor({ id, cache }, rest);
    server.reply({ text: 'Fine.' });
    expect(await call(request)).toHaveProperty('reply');
    const input = server.requests.at(-1)?.input;
    const ends = {
      tools: input?.toolConfig?.tools?.at(-1),
      system: input?.system?.at(-1),
      ...Object.fromEntries((input?.messages ?? []).map(({ content }, index) => [`message ${index}`, content.at(-1)])),
    };
    expect(Object.entries(ends).flatMap(([place, entry]) => (entry?.cachePoint ? [place] : []))).toEqual(places);
    expect(input).toEqual(provider.wire(request));
  });
});

describe('thinking', () => {
  test('is sent with neither a forced call nor sampling values', async () => {
    const { server, call } = await startHarness();
    server.reply({ text: 'Fine.' });
    const model = { reasoningTokens: 2000, maxTokens: 2001, temperature: 0, topP: 0.5 };
    expect(
      await call(requestFor(fitSettings(requestFor(model).model), { toolChoice: { tool: 'routine' } })),
    ).toHaveProperty('reply');
    const input = server.requests[0]?.input;
    expect(input?.additionalModelRequestFields).toEqual({ thinking: { type: 'enabled', budget_tokens: 2000 } });
    expect(input?.inferenceConfig).toEqual({ maxTokens: 2001 });
    expect(input?.toolConfig?.toolChoice).toEqual({ auto: {} });
  });

  test.each<[Partial<ModelSettings>, string]>([
    [{ reasoningTokens: 1023 }, 'at least 1024'],
    [{ reasoningTokens: 2000, maxTokens: 2000 }, 'must be below model.maxTokens (2000)'],
    [{ reasoningTokens: 2000, id: llama }, 'Claude 3.7 and later'],
    [{ reasoningTokens: 2000, id: 'us.anthropic.claude-3-5-haiku-20241022-v1:0' }, 'Claude 3.7 and later'],
  ])('%j fails before anything is sent', async (model, words) => {
    const { server, provider, call } = await startHarness();
    const failure = failureOf(await call(requestFor(model)));
    expect(failure).toEqual({ kind: 'refused_request', message: expect.stringContaining(words), retries: 0 });
    expect(await provider.obstacle(requestFor(model).model)).toEqual(failure);
    expect(server.requests).toEqual([]);
  });

  test.each<[string, Message[], boolean, number]>([
    ['goes on in a turn that began with it', turns([text], [thought(), use], [result], [use], [result]), true, 1],
    ['rests in a turn that another model began', turns([text], [use], [result]), false, 0],
    ['rests in a turn whose start is gone', turns([text], [use], [result], [thought(), use], [result]), false, 0],
    ['rests, and keeps earlier turns', turns([text], [thought(), text], [text], [use], [result]), false, 1],
    ['returns with the next turn', turns([text], [use], [result], [text], [text]), true, 0],
  ])('%s', (_name, messages, thinks, thoughts) => {
    const sent = wireRequest(requestFor({ reasoningTokens: 1024 }, { messages }));
    const blocks = sent.messages.flatMap(({ content }) => content);
    expect('additionalModelRequestFields' in sent).toBe(thinks);
    expect(blocks.filter((block) => 'reasoningContent' in block)).toHaveLength(thoughts);
    expect(bedrockRefusal(sent)).toBeUndefined();
  });
});

test('a guardrail is sent, and its ending is a reply', async () => {
  const { server, call } = await startHarness();
  server.reply({ text: 'Blocked.', stopReason: 'guardrail_intervened' });
  expect(await call(requestFor({ guardrail: { id: 'a1b2', version: 'DRAFT' } }))).toMatchObject({
    reply: { blocks: [{ text: 'Blocked.' }], stopReason: 'guardrail_intervened' },
  });
  expect(server.requests[0]?.input.guardrailConfig).toEqual({ guardrailIdentifier: 'a1b2', guardrailVersion: 'DRAFT' });
});

test.each<[string, string, string]>([
  ['ResourceNotFoundException', 'The guardrail does not exist.', 'Check model.guardrail'],
  ['AccessDeniedException', 'Not authorized to perform: bedrock:ApplyGuardrail', 'Check model.guardrail'],
  ['ValidationException', '`max_tokens` must be greater than `thinking.budget_tokens`.', 'Set model.maxTokens above'],
  ['ValidationException', '"thinking.type.enabled" is not supported for this model.', 'Remove model.reasoningTokens'],
  ['ValidationException', 'Your request did not allow prompt caching.', 'Remove model.cache'],
])('%s "%s" names the setting to change', async (name, message, advice) => {
  const { server, call } = await startHarness();
  server.reply({ error: { status: 400, name, message } });
  expect(failureOf(await call()).message).toContain(advice);
});
