import { expect, test } from 'vitest';
import { bedrockRefusal, type ConverseBlock, type ConverseInput } from '../../support/bedrock-rules';
import { failureOf, haiku, llama, requestFor, startHarness } from './harness';

const toolSpec = { name: 'routine', inputSchema: { json: { type: 'object' } } };
const tools = [{ toolSpec }];
const hi = { text: 'Hi' };
const toolUse = { toolUseId: 'a', name: 'routine', input: {} };
const toolResult = { toolUseId: 'a', status: 'success', content: [hi] };

function turns(...contents: ConverseBlock[][]): Partial<ConverseInput> {
  return { messages: contents.map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content })) };
}

function withSpec(change: object): Partial<ConverseInput> {
  return { toolConfig: { tools: [{ toolSpec: { ...toolSpec, ...change } }] } };
}

const point = { cachePoint: { type: 'default' } };
const thought = { reasoningContent: { reasoningText: { text: 'Hm.', signature: 'bound:elsewhere' } } };

function thinking(change: Partial<ConverseInput>, budget = 1024): Partial<ConverseInput> {
  const additionalModelRequestFields = { thinking: { type: 'enabled', budget_tokens: budget } };
  return { ...turns([hi]), additionalModelRequestFields, ...change };
}

const legal: ConverseInput = {
  modelId: haiku,
  toolConfig: { tools },
  ...turns([hi], [{ toolUse }], [{ toolResult }, hi]),
};

test('the rules pass a legal request', () => {
  expect(bedrockRefusal(legal, { streaming: true })).toBeUndefined();
});

test.each<[string, Partial<ConverseInput>]>([
  ['must start with a user message', { messages: [{ role: 'assistant', content: [hi] }] }],
  ['must alternate between', { messages: Array(2).fill({ role: 'user', content: [hi] }) }],
  ['Expected toolResult blocks', turns([hi], [{ toolUse }], [hi])],
  ['Expected toolResult blocks', turns([hi], [{ toolUse }])],
  ['exceeds the number of toolUse blocks', turns([hi], [hi], [{ toolResult }])],
  ['at the beginning of this message', turns([hi], [{ toolUse }], [hi, { toolResult }])],
  ['cannot be provided in the same turn', { modelId: llama }],
  ['is blank', turns([{ text: '' }])],
  ['non-whitespace text', turns([{ text: '\n' }])],
  ['messages.0 is empty', turns([])],
  ['when status value is error', turns([hi], [{ toolUse }], [{ toolResult: { toolUseId: 'a', status: 'error' } }])],
  ['toolConfig field must be defined', { toolConfig: undefined }],
  ['must set one of the following keys', { toolConfig: { tools, toolChoice: {} } }],
  ['toolChoice.any field', { modelId: llama, toolConfig: { tools, toolChoice: { any: {} } } }],
  ['are not supported', { modelId: 'us.anthropic.claude-opus-5-5', toolConfig: { tools, toolChoice: { any: {} } } }],
  ['support the status field', { modelId: 'us.writer.palmyra-x5-v1:0' }],
  ['Provide a json object', turns([hi], [{ toolUse }], [{ toolResult: { ...toolResult, content: [{ json: [] }] } }])],
  ['toolUse.input is empty', turns([hi], [{ toolUse: { ...toolUse, input: null } }], [{ toolResult }])],
  ["name' failed to satisfy", turns([hi], [{ toolUse: { ...toolUse, name: 'a<|b|>' } }], [{ toolResult }])],
  ['contain duplicate Ids', turns([hi], [{ toolUse }, { toolUse }], [{ toolResult }, { toolResult }])],
  ["description' failed to satisfy", withSpec({ description: '' })],
  ['one of the following: object', withSpec({ inputSchema: { json: { type: 'string' } } })],
  ['at the top level', withSpec({ inputSchema: { json: { type: 'object', anyOf: [] } } })],
  ['cannot contain reasoning content', turns([{ reasoningContent: { redactedContent: 'AP8=' } }])],
  ['signature: Field required', turns([hi], [{ reasoningContent: { reasoningText: hi } }, hi], [hi])],
  ['nothing available to cache', turns([point, hi])],
  ['extraneous key [cachePoint]', turns([{ ...hi, ...point }])],
  ['extraneous key [cachePoint]', { modelId: 'amazon.nova-lite-v1:0', toolConfig: { tools: [...tools, point] } }],
  ['did not allow prompt caching', { modelId: 'openai.gpt-oss-120b-1:0', system: [hi, point] }],
  ['A maximum of 4', turns(Array(5).fill([hi, point]).flat())],
  ['[5m, 1h]', turns([hi, { cachePoint: { type: 'default', ttl: '2h' } }])],
  ['extraneous key [thinking]', thinking({ modelId: 'amazon.nova-lite-v1:0' })],
  ['greater than or equal to 1024', thinking({}, 1023)],
  ['`max_tokens` must be greater', thinking({ inferenceConfig: { maxTokens: 1024 } })],
  ['`temperature` may only be', thinking({ inferenceConfig: { temperature: 0 } })],
  ['`top_p` must be', thinking({ inferenceConfig: { topP: 0.5 } })],
  ['tool_choice forces tool use', thinking({ toolConfig: { tools, toolChoice: { any: {} } } })],
  ['cannot be prefilled', thinking(turns([hi], [hi]))],
  ['must start with a thinking block', thinking(turns([hi], [{ toolUse }], [{ toolResult }]))],
  ['Invalid `signature`', turns([hi], [thought, hi], [hi])],
  ['guardrail identifier is invalid', { guardrailConfig: { guardrailIdentifier: 'My rail', guardrailVersion: '1' } }],
  ["guardrailVersion' failed", { guardrailConfig: { guardrailIdentifier: 'a1', guardrailVersion: 'latest' } }],
])('the rules refuse with "%s"', (fragment, change) => {
  expect(bedrockRefusal({ ...legal, ...change })).toContain(fragment);
});

test('the server records a refusal and keeps the reply, and says when it has none', async () => {
  const { server, call } = await startHarness();
  server.reply({ text: 'Fine.' });
  expect(failureOf(await call(requestFor({}, { messages: [] }))).kind).toBe('refused_request');
  expect(server.refusals).toEqual([expect.stringContaining('must start with a user message')]);
  expect(server.pending).toBe(1);
  expect(await call()).toHaveProperty('reply');
  expect(failureOf(await call()).message).toContain('The stand-in server has no reply queued.');
});
