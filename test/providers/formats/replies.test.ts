import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { RawBlock, RawReply } from '../../../src/core/ports/model';
import { type Api, apis, callOf, formatOf, read } from './support';

const text = fc
  .string({ unit: 'grapheme', minLength: 1 })
  .chain((some) => fc.constantFrom(some, `<think>\r\n${some}\n\ndata: `));
const word = fc.stringMatching(/^[a-z]{1,8}$/);
const opaqueBlocks: Record<Api, object[]> = {
  converse: [
    { toolUse: { toolUseId: 's1', name: 'run', type: 'server_tool_use', input: { code: '1+1' } } },
    { toolResult: { toolUseId: 's1', status: 'success', content: [{ json: { out: 2 } }] } },
    { image: { format: 'png', source: { bytes: 'AAEC' } } },
  ],
  chat: [{ id: 'c1', type: 'custom', custom: { name: 'sql', input: 'SELECT 1' } }],
  responses: [{ type: 'web_search_call', id: 'ws_1', status: 'completed', action: { query: 'gym' } }],
  messages: [
    { type: 'server_tool_use', id: 's1', name: 'web_search', input: { query: 'gym' } },
    { type: 'web_search_tool_result', tool_use_id: 's1', content: [] },
    { type: 'compaction', content: 'So far…' },
  ],
};

function reasoningOf(api: Api): fc.Arbitrary<object> {
  if (api === 'chat') return text.map((text) => ({ reasoningText: { text } }));
  if (api === 'responses')
    return text.map((text) => ({
      reasoningText: { text },
      replay: { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text }], encrypted_content: 'e' },
    }));
  return fc.oneof(
    fc.record({ reasoningText: fc.record({ text, signature: word }) }),
    fc.constant({ redactedContent: 'AAEC/w==' }),
  );
}

function replyOf(api: Api): fc.Arbitrary<RawReply> {
  const count = fc.integer({ min: 1, max: 1e6 });
  return fc
    .record({
      reasoning: fc.array(reasoningOf(api), { maxLength: 1 }),
      texts: fc.array(text, { maxLength: 1 }),
      calls: fc.array(
        fc.record({ name: word, json: fc.dictionary(word, text).map((input) => JSON.stringify(input)) }),
        { maxLength: 3 },
      ),
      others: fc.subarray(opaqueBlocks[api]),
      cut: fc.constantFrom(undefined, 'max_tokens', 'content_filtered'),
      usage: fc.record({ inputTokens: count, outputTokens: count, cacheReadTokens: count, cacheWriteTokens: count }),
    })
    .map(({ reasoning, texts, calls, others, cut, usage }) => ({
      blocks: [
        ...reasoning.map((reasoningContent) => ({ reasoningContent })),
        ...texts.map((text) => ({ text })),
        ...calls.map((call, at) => ({ toolCall: { id: `functions.${call.name}:${at}`, ...call } })),
        ...others.map((block) => ({ opaque: { api, block } })),
      ] as RawBlock[],
      stopReason: cut ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
      usage,
    }));
}

const hello: RawReply = { blocks: [{ text: 'Hello' }], stopReason: 'end_turn' };
const withUsage = { stream_options: { include_usage: true } };

describe.for(apis)('%s', (api) => {
  const format = formatOf(api);

  test.for([false, true])(
    'a reply reads as it was written, wherever its bytes are cut (streamed: %s)',
    async (streams) => {
      const call = callOf(api, withUsage, streams);
      const property = fc.asyncProperty(replyOf(api), fc.array(fc.nat()), async (written, places) => {
        const bytes = Buffer.concat([format.filler(call), format.filler(call), format.writeReply(call, written)]);
        const cuts = [0, ...places.map((place) => place % bytes.length).sort((a, b) => a - b)];
        const { reply, finished } = await read(
          format,
          call,
          ...cuts.map((cut, at) => bytes.subarray(cut, cuts[at + 1])),
        );
        expect({ ...reply, baseUrl: undefined }).toEqual(written);
        expect(finished.at(-1)).toBe(true);
      });
      await fc.assert(property, { numRuns: 50 });
    },
  );

  test('a stream counts as finished from the event with its stop reason, and is an error if it ends before', async () => {
    const call = callOf(api, withUsage, true);
    const bytes = Buffer.from(format.writeReply(call, hello));
    const { finished, deltas } = await read(format, call, ...[...bytes].map((byte) => Uint8Array.of(byte)));
    const stop = bytes.indexOf({ chat: '"stop"', responses: '"response.completed"' }[api] ?? '"end_turn"');
    const last = api === 'converse' ? bytes.indexOf('}', stop) + 4 : bytes.indexOf('\n\n', stop) + 1;
    expect(finished).toEqual([...bytes].map((_, at) => at >= last));
    expect(deltas).toEqual([{ kind: 'text', text: 'Hello' }]);
    expect(await read(format, call, bytes.subarray(0, stop))).toHaveProperty('error');
  });

  test('JSON counts as finished at once, also when a stream was asked for', async () => {
    const bytes = format.writeReply(callOf(api), hello);
    for (const streams of [false, true]) {
      const { finished, reply } = await read(format, callOf(api, {}, streams), bytes.subarray(0, 1), bytes.subarray(1));
      expect([finished, reply.blocks]).toEqual([[true, true], hello.blocks]);
    }
  });

  test('an error after the status is reported in the words of the service', async () => {
    const call = callOf(api, {}, true);
    expect(await read(format, call, format.writeLateError(call, 'Overloaded'))).toMatchObject({
      error: 'Overloaded',
      finished: [true],
    });
    expect(format.writeLateError(callOf(api), 'Overloaded')).toBeUndefined();
  });

  test.for(['', '<html>Sign in</html>', '{}', '{"content": 1, "output": 1}', '{"a": ', 'data: 3\n\n', '\0\0\0\0'])(
    '%j is an error, not a reply',
    async (body) => {
      for (const streams of [false, true])
        expect(await read(format, callOf(api, {}, streams), body)).toHaveProperty('error');
    },
  );

  test.for([false, true])('a big integer is written with every digit (streamed: %s)', (streams) => {
    const blocks = [{ toolCall: { id: 'a', name: 'find', json: '{"id":9007199254740993}' } }];
    const bytes = format.writeReply(callOf(api, {}, streams), { blocks, stopReason: 'tool_use' });
    expect(Buffer.from(bytes).toString()).toContain('":9007199254740993}');
  });

  test("another API's opaque block is left out, and a call without an id gets one", async () => {
    const opaque = { api: apis.find((other) => other !== api), block: { type: 'thing' } };
    const blocks = [{ opaque }, { toolCall: { id: '', name: 'find', json: '{}' } }];
    const { reply } = await read(
      format,
      callOf(api),
      format.writeReply(callOf(api), { blocks, stopReason: 'end_turn' }),
    );
    expect(reply).toMatchObject({ blocks: [{ toolCall: { id: expect.stringMatching(/./) } }], stopReason: 'tool_use' });
  });
});

test("a reply names the maker's address only when its request names none", async () => {
  const addresses = [];
  for (const api of apis) {
    const [format, call] = [formatOf(api), callOf(api)];
    const elsewhere = { ...call, url: new URL(call.url.pathname, 'http://localhost:1') };
    const bytes = format.writeReply(call, hello);
    addresses.push((await read(format, call, bytes)).reply.baseUrl);
    expect((await read(format, elsewhere, bytes)).reply).not.toHaveProperty('baseUrl');
  }
  const openAi = 'https://api.openai.com/v1';
  expect(addresses).toEqual([undefined, openAi, openAi, 'https://api.anthropic.com']);
});

test('a call that a model wrote in its text stays text, as it is for the program', async () => {
  const content = ' <tool_call>{"name": "find", "arguments": {}}</tool_call>';
  const call = callOf('chat', { tools: [{ type: 'function', function: { name: 'find' } }] });
  const { reply } = await read(
    formatOf('chat'),
    call,
    JSON.stringify({ choices: [{ message: { content }, finish_reason: 'stop' }] }),
  );
  expect(reply).toMatchObject({ blocks: [{ text: content }], stopReason: 'end_turn' });
});

test('of several streamed choices, the first is the reply', async () => {
  const chunk = (index: number, content: string) =>
    `data: ${JSON.stringify({ choices: [{ index, delta: { content }, finish_reason: 'stop' }] })}\n\n`;
  const { reply } = await read(formatOf('chat'), callOf('chat', { n: 2 }, true), chunk(1, 'B'), chunk(0, 'A'));
  expect(reply.blocks).toEqual([{ text: 'A' }]);
});

test('Claude is not given reasoning that it did not sign', async () => {
  const blocks = [{ reasoningContent: { reasoningText: { text: 'Hm.' } } }, ...hello.blocks];
  const onBedrock = { url: new URL('http://localhost:1/model/us.anthropic.claude-haiku-4-5/converse'), body: {} };
  for (const [api, call, expected] of [
    ['messages', callOf('messages'), hello.blocks],
    ['converse', onBedrock, hello.blocks],
    ['converse', callOf('converse'), blocks],
  ] as const) {
    const format = formatOf(api);
    expect((await read(format, call, format.writeReply(call, { ...hello, blocks }))).reply.blocks).toEqual(expected);
  }
});
