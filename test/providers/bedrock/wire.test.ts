import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { JsonObject } from '../../../src/base/json';
import type { Block, Message } from '../../../src/core/log/messages';
import type { ToolChoice, ToolSpec } from '../../../src/core/ports/model';
import { wireRequest } from '../../../src/providers/bedrock/wire';
import { bedrockRefusal } from '../../support/bedrock-rules';
import { haiku, llama, requestFor, routineTool } from './harness';

const nova = 'amazon.nova-lite-v1:0';
const mistral = 'mistral.mistral-large-2407-v1:0';
const opus = 'us.anthropic.claude-opus-5-5';
const palmyra = 'us.writer.palmyra-x5-v1:0';
const gptOss = 'openai.gpt-oss-120b-1:0';
const arn = 'arn:aws:bedrock:us-east-1:111122223333';
const opaque = `${arn}:application-inference-profile/a1b2c3`;

const signed: Block = { reasoningContent: { reasoningText: { text: 'Hm.', signature: 'c2ln' } } };
const unsigned: Block = { reasoningContent: { reasoningText: { text: 'Hm.' } } };
const redacted: Block = { reasoningContent: { redactedContent: 'AP8=' } };
const use = (toolUseId: string): Block => ({ toolUse: { toolUseId, name: 'routine', input: { id: 'R9' } } });
const result = (toolUseId: string, status: 'success' | 'error' = 'error'): Block => ({
  toolResult: { toolUseId, status, content: [{ text: 'No R9.' }] },
});
const history = (...contents: Block[][]): Message[] =>
  [[{ text: 'Hi' }], ...contents].map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content }));
const messagesFor = (id: string, messages: Message[]): unknown[] =>
  wireRequest(requestFor({ id }, { messages })).messages.slice(1);

test('what is set is sent, zero included, and nothing else', () => {
  const { messages } = requestFor();
  const settings = { temperature: 0, maxTokens: 500, region: 'us-east-1', idleSeconds: 5 };
  expect(wireRequest(requestFor(settings, { system: 'Be brief.' }))).toStrictEqual({
    modelId: haiku,
    system: [{ text: 'Be brief.' }],
    messages,
    inferenceConfig: { temperature: 0, maxTokens: 500 },
    toolConfig: {
      tools: [
        { toolSpec: { name: 'routine', description: 'Looks up a routine.', inputSchema: { json: routineTool.input } } },
      ],
      toolChoice: { auto: {} },
    },
  });
  const bare = requestFor({ stopSequences: [] }, { system: ' ', tools: [] });
  expect(wireRequest(bare)).toStrictEqual({ modelId: haiku, messages });
});

test.each([
  [haiku, 'auto any tool'],
  ['anthropic.claude-3-5-sonnet-20240620-v1:0', 'auto any tool'],
  ['us.anthropic.claude-sonnet-4-20250514-v1:0', 'auto any tool'],
  [`${arn}:inference-profile/us.anthropic.claude-sonnet-5`, 'auto any tool'],
  [opus, 'auto auto auto'],
  [nova, 'auto any tool'],
  [mistral, 'auto any any'],
  [llama, 'auto - -'],
  [gptOss, '- - -'],
  [opaque, '- - -'],
])('%s is sent auto, required and a named tool as: %s', (id, expected) => {
  const choices: ToolChoice[] = ['auto', 'required', { tool: 'routine' }];
  const sent = choices.map((toolChoice) => wireRequest(requestFor({ id }, { toolChoice })).toolConfig?.toolChoice);
  expect(sent.map((choice) => Object.keys(choice ?? { '-': 0 })).join(' ')).toBe(expected);
});

test.each([{ toolChoice: 'none' as const }, { tools: [] }])('with %j, tool blocks become text', (rest) => {
  const messages = history([signed, use('a')], [result('a')]);
  expect(wireRequest(requestFor({}, { messages, ...rest }))).toEqual({
    modelId: haiku,
    messages: history(
      [{ text: '[Tool call a: routine {"id":"R9"}]' }],
      [{ text: '[Result of tool call a: Error: No R9.]' }],
    ),
  });
});

test('Claude gets text before calls, then results in call order with their status, then the next question', () => {
  const messages = history([use('a'), { text: 'And' }, use('b')], [result('b'), result('a'), { text: 'Next' }]);
  expect(messagesFor(haiku, messages)).toEqual([
    { role: 'assistant', content: [{ text: 'And' }, use('a'), use('b')] },
    { role: 'user', content: [result('a'), result('b'), { text: 'Next' }] },
  ]);
});

test.each([llama, mistral, opaque])('%s gets a failure in words, and results in a message of their own', (id) => {
  expect(messagesFor(id, history([use('a')], [result('a'), { text: 'Next' }]))).toEqual([
    { role: 'assistant', content: [use('a')] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'Error: No R9.' }] } }] },
    { role: 'assistant', content: [{ text: '(no reply)' }] },
    { role: 'user', content: [{ text: 'Next' }] },
  ]);
});

test.each([
  [haiku, [signed, redacted]],
  [gptOss, [signed, unsigned, redacted]],
  ['us.deepseek.r1-v1:0', []],
])('%s gets back the reasoning that it takes, in place', (id, kept) => {
  const [reply] = messagesFor(id, history([signed, unsigned, redacted, use('a')], [result('a')]));
  expect(reply).toEqual({ role: 'assistant', content: [...kept, use('a')] });
});

describe("a schema's root", () => {
  const sent = (id: string, input: JsonObject): unknown =>
    wireRequest(requestFor({ id }, { tools: [{ name: 't', input }] })).toolConfig?.tools[0]?.toolSpec.inputSchema.json;
  const text = { type: 'string' };

  test('is always an object', () => {
    expect(sent(haiku, { additionalProperties: false })).toEqual({
      type: 'object',
      properties: {},
      additionalProperties: false,
    });
    expect(sent(nova, {})).toEqual({ type: 'object', properties: {} });
  });

  test('trades its branches for their properties', () => {
    const input: JsonObject = {
      allOf: [{ properties: { id: text }, required: ['id'] }],
      oneOf: [
        { properties: { by: { const: 'day' }, day: text }, required: ['day'] },
        { properties: { by: { const: 'id' } } },
      ],
    };
    expect(sent(haiku, input)).toEqual({
      type: 'object',
      properties: { id: text, by: { anyOf: [{ const: 'day' }, { const: 'id' }] }, day: text },
      required: ['id'],
    });
  });

  test('is bare for Nova, with references written out and circles cut', () => {
    const step = { $ref: '#/$defs/step' };
    const input: JsonObject = {
      $ref: '#/$defs/step',
      title: 'Plan',
      $defs: { step: { type: 'object', properties: { name: text, next: step }, required: ['name'] } },
    };
    expect(sent(nova, input)).toEqual({
      type: 'object',
      properties: { name: text, next: { type: 'object', properties: { name: text, next: {} }, required: ['name'] } },
      required: ['name'],
    });
  });
});

test('any request that the core can build is legal for every family, is plain JSON, and is left unchanged', () => {
  const exchange = fc
    .record({
      thoughts: fc.subarray([signed, unsigned, redacted]),
      calls: fc.subarray(['a', 'b', 'c']),
      status: fc.constantFrom('success' as const, 'error' as const),
      speaks: fc.boolean(),
      asks: fc.boolean(),
    })
    .map(({ thoughts, calls, status, speaks, asks }): Block[][] => [
      [...thoughts, ...calls.map(use), ...(speaks || thoughts.length + calls.length === 0 ? [{ text: 'So' }] : [])],
      [...calls.map((id) => result(id, status)), ...(asks || calls.length === 0 ? [{ text: 'Next' }] : [])],
    ]);
  const requests = fc
    .record({
      id: fc.constantFrom(haiku, opus, nova, mistral, llama, palmyra, gptOss, opaque),
      cache: fc.boolean(),
      reasoningTokens: fc.constantFrom(undefined, 1024),
      exchanges: fc.array(exchange, { maxLength: 4 }),
      tools: fc.constantFrom<ToolSpec[]>(
        [],
        [routineTool],
        [{ name: 'routine', description: '', input: { anyOf: [{}] } }],
      ),
      toolChoice: fc.constantFrom<ToolChoice>('auto', 'none', 'required', { tool: 'routine' }),
    })
    .map(({ id, cache, reasoningTokens, exchanges, ...rest }) =>
      requestFor({ id, cache, reasoningTokens }, { ...rest, messages: history(...exchanges.flat()) }),
    );
  fc.assert(
    fc.property(requests, (request) => {
      const before = JSON.stringify(request);
      const sent = wireRequest(request);
      expect(bedrockRefusal(sent)).toBeUndefined();
      expect(sent).toStrictEqual(JSON.parse(JSON.stringify(sent)));
      expect(JSON.stringify(request)).toBe(before);
    }),
    { numRuns: 1000 },
  );
});
