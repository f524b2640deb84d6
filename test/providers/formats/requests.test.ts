import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import type { JsonObject } from '../../../src/base/json';
import { ModelSettings } from '../../../src/core/ports/model';
import type { ResultSwap } from '../../../src/core/ports/program';
import { createFormats } from '../../../src/providers/formats/formats';
import { type Api, apis, callOf, formatOf } from './support';

const schema = { type: 'object', properties: { day: { type: 'string' } } };
const image = { image: { format: 'png' as const, source: { bytes: 'AAEC' } } };
const dataUrl = 'data:image/png;base64,AAEC';
const file = { type: 'file', file_id: 'f1' };
const tool = { name: 'find', description: 'Finds.' };
const cached = { cache_control: { type: 'ephemeral' } };

/** One conversation in each API's words. */
const bodies: Record<Api, JsonObject> = {
  converse: {
    system: [{ text: 'Be brief.' }, { cachePoint: { type: 'default' } }, { text: 'Be kind.' }],
    messages: [
      { role: 'user', content: [{ text: 'Hi' }, image, file, { cachePoint: { type: 'default' } }] },
      {
        role: 'assistant',
        content: [
          { text: 'Wait.' },
          ...['a', 'b'].map((toolUseId) => ({ toolUse: { toolUseId, name: 'find', input: {} } })),
        ],
      },
      { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ json: { id: 1 } }] } }] },
      {
        role: 'user',
        content: [{ toolResult: { toolUseId: 'b', content: [{ text: 'Error: no' }] } }, { text: 'And?' }],
      },
    ],
    toolConfig: {
      tools: [{ toolSpec: { ...tool, inputSchema: { json: schema } } }, { systemTool: { name: 's' } }],
      toolChoice: { tool: { name: 'find' } },
    },
    inferenceConfig: { temperature: 0, topP: 0.5, maxTokens: 99, stopSequences: ['END'] },
    additionalModelRequestFields: { thinking: { type: 'enabled', budget_tokens: 1024 } },
    outputConfig: { textFormat: { structure: { jsonSchema: { schema: JSON.stringify(schema) } } } },
  },
  chat: {
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Hi' },
      { role: 'developer', content: [{ type: 'text', text: 'Be kind.' }] },
      { role: 'user', content: [{ type: 'image_url', image_url: { url: dataUrl } }, file] },
      {
        role: 'assistant',
        content: 'Wait.',
        tool_calls: [
          { id: 'a', function: { name: 'find', arguments: '{}' } },
          { id: 'b', function: { name: 'find', arguments: '{"cut' } },
        ],
      },
      { role: 'tool', tool_call_id: 'a', content: '{"id":1}' },
      { role: 'tool', tool_call_id: 'b', content: [{ type: 'text', text: 'Error: no' }] },
      { role: 'user', content: 'And?' },
    ],
    tools: [
      { type: 'function', function: { ...tool, parameters: schema } },
      { type: 'custom', custom: { name: 's' } },
    ],
    tool_choice: { type: 'function', function: { name: 'find' } },
    ...{ temperature: 0, top_p: 0.5, max_completion_tokens: 99, stop: 'END', reasoning_effort: 'low' },
    response_format: { type: 'json_schema', json_schema: { name: 'day', schema } },
  },
  responses: {
    instructions: 'Be brief.',
    input: [
      { role: 'developer', content: 'Be kind.' },
      {
        role: 'user',
        content: [{ type: 'input_text', text: 'Hi' }, { type: 'input_image', image_url: dataUrl }, file],
      },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Wait.' }] },
      { type: 'function_call', call_id: 'a', name: 'find', arguments: '' },
      { type: 'function_call', call_id: 'b', name: 'find', arguments: '{"cut' },
      { type: 'function_call_output', call_id: 'a', output: '{"id":1}' },
      { type: 'function_call_output', call_id: 'b', output: [{ type: 'input_text', text: 'Error: no' }] },
      { role: 'user', content: 'And?' },
    ],
    tools: [{ type: 'function', ...tool, parameters: schema }, { type: 'web_search' }],
    tool_choice: { type: 'function', name: 'find' },
    ...{ temperature: 0, top_p: 0.5, max_output_tokens: 99, reasoning: { effort: 'low' } },
    text: { format: { type: 'json_schema', name: 'day', schema } },
  },
  messages: {
    system: [
      { type: 'text', text: 'Be brief.' },
      { type: 'text', text: 'Be kind.', ...cached },
    ],
    messages: [
      { role: 'user', content: 'Hi' },
      {
        role: 'user',
        content: [
          { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAEC' } },
          { ...file, ...cached },
        ],
      },
      {
        role: 'assistant',
        content: [
          { type: 'text', text: 'Wait.' },
          ...['a', 'b'].map((id) => ({ type: 'tool_use', id, name: 'find', input: {} })),
        ],
      },
      {
        role: 'user',
        content: [
          { type: 'tool_result', tool_use_id: 'a', content: '{"id":1}', ...cached },
          { type: 'tool_result', tool_use_id: 'b', content: [{ type: 'text', text: 'Error: no' }] },
          { type: 'text', text: 'And?' },
        ],
      },
    ],
    tools: [
      { ...tool, input_schema: schema },
      { type: 'web_search_20250305', name: 'web_search' },
    ],
    tool_choice: { type: 'tool', name: 'find' },
    ...{ temperature: 0, top_p: 0.5, max_tokens: 99, stop_sequences: ['END'] },
    output_config: { effort: 'low', format: { type: 'json_schema', schema } },
  },
};
const settings: Record<Api, object> = {
  converse: { provider: 'bedrock', region: 'eu-west-1', stopSequences: ['END'], reasoningTokens: 1024 },
  chat: { provider: 'openai', api: 'chat', stopSequences: ['END'], reasoningEffort: 'low' },
  responses: { provider: 'openai', api: 'responses', reasoningEffort: 'low' },
  messages: { provider: 'anthropic', stopSequences: ['END'], reasoningEffort: 'low' },
};
const resultOf = (toolUseId: string, text: string) => ({ toolUseId, status: 'success' as const, content: [{ text }] });
const swap: ResultSwap = { toolUseId: 'a', text: '{"id":1}', result: resultOf('a', '{"id":2}') };

/** The body with any one of its values replaced by any JSON. */
function spoilt(value): fc.Arbitrary<unknown> {
  const keys = typeof value === 'object' ? Object.keys(value) : [];
  if (keys.length === 0) return fc.jsonValue({ maxDepth: 2 });
  return fc
    .constantFrom(...keys)
    .chain((key) =>
      fc
        .oneof(fc.jsonValue({ maxDepth: 2 }), { arbitrary: spoilt(value[key]), weight: 4 })
        .map((other) => Object.assign(structuredClone(value), { [key]: other })),
    );
}

describe.for(apis)('%s', (api) => {
  const format = formatOf(api);
  const call = callOf(api, bodies[api]);
  const afterSwap = (one: ResultSwap) =>
    format.readRequest({ ...call, body: format.bodyToSend(call, [one]) }).messages[2].content[0];

  test('a request is read into our shape', () => {
    expect(format.readRequest(call)).toStrictEqual({
      model: { id: 'm', temperature: 0, topP: 0.5, maxTokens: 99, ...settings[api] },
      system: 'Be brief.\n\nBe kind.',
      messages: [
        { role: 'user', content: [{ text: 'Hi' }, image, { opaque: { api, block: file } }] },
        {
          role: 'assistant',
          content: [
            { text: 'Wait.' },
            ...['a', 'b'].map((toolUseId) => ({ toolUse: { toolUseId, name: 'find', input: {} } })),
          ],
        },
        {
          role: 'user',
          content: [
            { toolResult: resultOf('a', '{"id":1}') },
            { toolResult: resultOf('b', 'Error: no') },
            { text: 'And?' },
          ],
        },
      ],
      tools: [{ ...tool, input: schema }],
      toolChoice: { tool: 'find' },
      outputSchema: schema,
    });
  });

  test('a swap changes that result and nothing else', () => {
    const before = JSON.stringify(call.body);
    expect(JSON.stringify(format.bodyToSend(call, [swap]))).toBe(before.replace(/(id\\?":)1/, '$12'));
    expect(JSON.stringify(call.body)).toBe(before);
  });

  test('the body is the very same unless a swap changes it', () => {
    const idle = [
      { ...swap, text: 'other' },
      { ...swap, toolUseId: 'b' },
      { ...swap, result: resultOf('a', swap.text) },
    ];
    expect(format.bodyToSend(call, idle)).toBe(call.body);
  });

  test('a swapped failure is marked, or else said in words', () => {
    const failed = { ...resultOf('a', 'Full.'), status: 'error' as const };
    const hasStatus = api === 'converse' || api === 'messages';
    expect(afterSwap({ ...swap, result: failed })).toEqual({
      toolResult: hasStatus ? failed : resultOf('a', 'Error: Full.'),
    });
  });

  test('a swapped image is sent where a result can hold one', () => {
    const result = { ...swap.result, content: [...swap.result.content, image] };
    expect(afterSwap({ ...swap, result })).toEqual({ toolResult: api === 'chat' ? swap.result : result });
  });

  test('no body makes it throw, or gives settings that the log would refuse', () => {
    const property = fc.property(spoilt(call.body), (body: JsonObject) => {
      const request = format.readRequest({ ...call, body });
      format.bodyToSend({ ...call, body }, [swap]);
      v.parse(ModelSettings, request.model);
      expect(Object.values({ ...request, ...request.model })).not.toContain(undefined);
    });
    fc.assert(property, { numRuns: 300 });
  });
});

test.for([
  [
    'chat',
    'https://me:secret@x.example/openai/deployments/d1/chat/completions?key=secret',
    { id: 'd1', baseUrl: 'https://x.example/openai/deployments/d1' },
  ],
  [
    'responses',
    'https://x.example/sk-dummy0123456789abcdefghij/v1/responses',
    { baseUrl: 'https://x.example/[hidden]/v1' },
  ],
  ['responses', 'https://x.example/openai/v1/responses?api-version=1', { baseUrl: 'https://x.example/openai/v1' }],
  ['messages', 'http://localhost:4000/claude/v1/messages?beta=true', { baseUrl: 'http://localhost:4000/claude' }],
  [
    'converse',
    'https://vpce-1.bedrock-runtime.us-gov-west-1.vpce.amazonaws.com/p/model/a%2Fb%3A0/converse',
    { id: 'a/b:0', region: 'us-gov-west-1' },
  ],
  ['converse', 'http://localhost:4000/model/100%/converse-stream', { id: '100%' }],
] as const)('%s at %s', ([api, address, expected]) => {
  const call = { url: new URL(address), body: callOf(api, { model: '' }).body };
  expect(formatOf(api).matches(call)).toBe(true);
  expect(formatOf(api).readRequest(call).model).toMatchObject(expected);
});

test.for<[string, JsonObject]>([
  ['/v1/threads/t1/messages', { role: 'user', content: 'Hi' }],
  ['/v1/messages', { messages: [{ to: '+34', content: 'Hi' }] }],
  ['/v1/messages/count_tokens', callOf('messages').body],
  ['/forms/1/responses', { input: 'Yes' }],
  ['/cars/responses', { model: 'Corolla', answers: [] }],
  ['/v1/responses/input_tokens', callOf('responses').body],
  ['/v1/responses', callOf('responses', { background: true }).body],
  ['/v1/embeddings', callOf('responses').body],
  ['/model/m/invoke', callOf('messages').body],
])('%s with %j is no call of these formats', ([path, body]) => {
  expect(
    createFormats().filter((format) => format.matches({ url: new URL(path, 'http://localhost:1'), body })),
  ).toEqual([]);
});

test('a document in a result is shown after it, and outlasts a swap', () => {
  const result = { type: 'tool_result', tool_use_id: 'a', content: [{ type: 'text', text: swap.text }, file] };
  const call = callOf('messages', { messages: [{ role: 'user', content: [result] }] });
  const format = formatOf('messages');
  expect(format.readRequest({ ...call, body: format.bodyToSend(call, [swap]) }).messages[0].content).toEqual([
    { toolResult: swap.result },
    { opaque: { api: 'messages', block: file } },
  ]);
});
