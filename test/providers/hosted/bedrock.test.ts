import { expect, test } from 'vitest';
import { haiku, useModelServer } from '../../support/agent';
import { signatureAfter } from '../../support/bedrock-rules';
import { agentOn, callCount } from './support';

const opus = { provider: 'bedrock', id: 'global.anthropic.claude-opus-5-5' };

test('the newest Claude thinks adaptively, without a temperature, and takes a rerun after an edit', async () => {
  const server = await useModelServer();
  const { ask, run, edit, notes, inspected } = agentOn({ ...opus, temperature: 0.3, reasoningTokens: 2000 });
  const thinking = ({ input }) => ({ reasoning: { text: '', signature: signatureAfter(input) }, calls: [callCount] });
  server.reply(thinking, { text: 'None.' }, { text: 'Still none.' });
  const { branch, steps } = await ask('How many?');
  expect(await inspected(branch)).toEqual(server.requests.map(({ input }) => input));
  expect(await notes(branch)).toEqual(['This model does not take model.temperature.']);
  edit({ system: 'Be kind.' });
  expect((await run({ kind: 'rerun', step: steps[2].id })).answer).toBe('Still none.');
  const [first, ...later] = server.requests.map(({ input }) => input);
  expect(first.additionalModelRequestFields).toEqual({ thinking: { type: 'adaptive', display: 'summarized' } });
  expect(later.map(({ messages }) => 'reasoningContent' in messages[1].content[0])).toEqual([true, false]);
});

test.each([
  [
    { id: 'arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/xclaude-opus-5' },
    'temperature',
    { topP: 0.5 },
  ],
  [{}, 'topP', { maxTokens: 16_000, temperature: 0.3 }],
])('with %j, a refused %s is left out', async (model, setting, sent) => {
  const server = await useModelServer();
  const { ask, notes } = agentOn({ ...haiku, ...model, temperature: 0.3, topP: 0.5 });
  server.reply({ calls: [callCount] }, { text: 'None.' });
  const { branch } = await ask('How many?');
  expect(server.refusals.splice(0)).toHaveLength(1);
  expect(server.requests.at(-1).input.inferenceConfig).toEqual(sent);
  expect(await notes(branch)).toEqual([`This model does not take model.${setting}.`]);
});

test.each([
  [haiku.id, 16_000, "cut at 16000 tokens, which is Spotter's limit"],
  ['anthropic.claude-3-haiku-20240307-v1:0', 4000, 'cut at 4000 tokens'],
  ['amazon.nova-lite-v1:0', undefined, "the service's own limit"],
])('with no maxTokens %s is sent %s, and a cut says whose limit it was', async (id, limit, words) => {
  const server = await useModelServer();
  server.reply({ text: 'So', stopReason: 'max_tokens' });
  expect((await agentOn({ ...haiku, id }).ask('Go on.')).error.message).toContain(words);
  expect(server.requests[0].input.inferenceConfig?.maxTokens).toBe(limit);
});

test('a value that is out of range is reported, not dropped', async () => {
  const server = await useModelServer();
  const message = 'Value at inferenceConfig.temperature failed to satisfy constraint: must be less than or equal to 1';
  server.reply({ error: { status: 400, name: 'ValidationException', message } });
  expect((await agentOn({ ...haiku, temperature: 2 }).ask('Hi.')).error.message).toContain(message);
  expect(server.requests).toHaveLength(1);
});
