import { describe, expect, it } from 'vitest';
import { readChunks } from '../../../src/providers/openai/chat/stream';
import { chunk, frame } from '../../support/openai-replies';
import { Harness, raw, requestFor } from './harness';

const harness = new Harness();
const piece = (index: unknown, id: unknown, name: unknown, input: unknown): object => ({
  index,
  id,
  function: { name, arguments: input },
});
const none = undefined;

describe('a reply', () => {
  it('sends exactly what wire returns', async () => {
    const request = requestFor({ maxTokens: 5 }, { system: 'Be brief.', tools: [{ name: 'a', input: {} }] });
    harness.server.reply({ text: 'Hi' });
    expect(await harness.call(request)).toHaveProperty('reply.stopReason', 'end_turn');
    expect(harness.server.requests.map(({ body }) => body)).toEqual([harness.provider.wire(request)]);
  });

  it('is shown as it comes, and counts cached tokens apart', async () => {
    const usage = { prompt: 100, completion: 7, cached: 64 };
    expect(
      await harness.replyTo({ reasoning: 'hm', text: 'ok', calls: [{ name: 'a', input: { x: 1 } }], usage }),
    ).toEqual({
      baseUrl: process.env.OPENAI_BASE_URL,
      blocks: [
        { reasoningContent: { reasoningText: { text: 'hm' } } },
        { text: 'ok' },
        { toolCall: { id: 'call_1', name: 'a', json: '{"x":1}' } },
      ],
      stopReason: 'tool_use',
      usage: { inputTokens: 36, outputTokens: 7, cacheReadTokens: 64 },
    });
    expect(harness.deltas.map((delta) => Object.values(delta).join(' '))).toEqual([
      'reasoning h',
      'reasoning m',
      'text o',
      'text k',
      'call a',
    ]);
  });

  it('has no usage when the server counted nothing', async () => {
    expect(await harness.replyTo({ text: 'x', usage: { prompt: 0, completion: 0 } })).not.toHaveProperty('usage');
  });

  it.each([
    { reasoning: 'hm' },
    { reasoning: 'hm', reasoning_content: 'hm' },
    { content: [{ type: 'thinking', thinking: [{ text: 'hm' }] }] },
  ])('keeps the reasoning in %j once', async (delta) => {
    const { blocks } = await harness.replyTo({ chunks: [chunk(delta, 'stop')] });
    expect(blocks).toEqual([{ reasoningContent: { reasoningText: { text: 'hm' } } }]);
  });

  it.each([
    ['stop', 'tool_use'],
    ['length', 'max_tokens'],
    ['content_filter', 'content_filtered'],
    ['constructor', 'constructor'],
  ])('with a call and the reason %s stops with %s', async (finishReason, stopReason) => {
    expect(await harness.replyTo({ calls: [{ name: 'a', input: {} }], finishReason })).toMatchObject({ stopReason });
  });

  it('needs no [DONE] or last blank line, and may hold comments', async () => {
    const reply = await harness.replyTo(raw(`: busy\r\n\r\n${frame(chunk({ content: 'Hi' }, 'stop')).trim()}`));
    expect(reply).toEqual({ blocks: [{ text: 'Hi' }], stopReason: 'end_turn', baseUrl: process.env.OPENAI_BASE_URL });
  });

  it('may come whole', async () => {
    const message = { tool_calls: [piece(none, none, 'a', ''), piece(none, none, 'a', '')] };
    const reply = await harness.replyTo(
      raw(JSON.stringify({ choices: [{ message, finish_reason: 'stop' }] }), 'application/json'),
    );
    expect(reply.blocks).toEqual(Array(2).fill({ toolCall: { id: '', name: 'a', json: '' } }));
  });

  it('survives being split at every byte', async () => {
    const sent = chunk({ content: 'é🏋' }, 'stop');
    const body = new ReadableStream<Uint8Array>({
      start(controller): void {
        for (const byte of Buffer.from(frame(sent))) controller.enqueue(Uint8Array.of(byte));
        controller.close();
      },
    });
    const received: object[] = [];
    for await (const one of readChunks(new Response(body))) received.push(one);
    expect(received).toEqual([sent]);
  });
});

it.each<[string, object[], string[]]>([
  [
    'interleaved',
    [piece(0, '1', 'a', '{'), piece(1, '2', 'b', '{'), piece(0, none, none, '}'), piece(1, none, none, '}')],
    ['1 a {}', '2 b {}'],
  ],
  ['all at index 0', [piece(0, '1', 'a', '{}'), piece(0, '2', 'a', '{}')], ['1 a {}', '2 a {}']],
  [
    'with no index or id',
    [piece(none, none, 'a', '{'), piece(none, none, none, '}'), piece(none, none, 'a', '{}')],
    [' a {}', ' a {}'],
  ],
  [
    'interleaved by id',
    [piece(none, '1', 'a', '{'), piece(none, '2', 'b', '{}'), piece(none, '1', none, '}')],
    ['1 a {}', '2 b {}'],
  ],
  [
    'with a repeated name',
    [piece(0, '1', 'a', '{"x":{}'), piece(0, none, 'a', '}'), piece(0, none, 'a', '')],
    ['1 a {"x":{}}'],
  ],
  ['with blank ids and names', [piece(0, '1', 'a', '{'), piece(0, '', '', '}'), piece(1, '', '', '')], ['1 a {}']],
  ['with a fresh id on each piece', [piece(0, '1', 'a', '{'), piece(0, '2', none, '}')], ['1 a {}']],
  ['with arguments as an object', [piece(0, '1', 'a', { x: 1 })], ['1 a {"x":1}']],
  ['from index 1', [piece(1, '1', 'a', '{'), piece(1, null, null, '}')], ['1 a {}']],
])('puts together calls %s', async (_, pieces, calls) => {
  const { blocks } = await harness.replyTo({
    chunks: [...pieces.map((one) => chunk({ tool_calls: [one] })), chunk({}, 'tool_calls')],
  });
  expect(blocks.map((block) => 'toolCall' in block && Object.values(block.toolCall).join(' '))).toEqual(calls);
});

describe('an unfinished stream', () => {
  const calls = [{ name: 'a', input: {} }];

  it.each(['cut', 'end', 'truncate', 'done'] as const)(
    'is no reply after the fault %s, wherever it comes',
    async (fault) => {
      for (let faultAt = 0; faultAt <= 4; faultAt++) {
        expect(await harness.failureOf({ calls, fault, faultAt })).toMatchObject({ kind: 'broken_stream', retries: 2 });
      }
    },
  );

  it.each([
    frame({ error: { message: 'boom' } }),
    frame({ error: 'boom' }),
    frame({ choices: [{ error: { message: 'boom' } }] }),
    'event: error\ndata: boom\n\n',
    'error: {"message":"boom"}\n\n',
  ])('is no reply when %j follows the finish reason', async (error) => {
    const failure = await harness.failureOf(raw(frame(chunk({ content: 'Hi' }, 'stop')) + error));
    expect(failure).toMatchObject({ kind: 'provider_error', message: expect.stringContaining('said: boom') });
  });

  it('is no reply when it finishes with an error, or has a garbled event', async () => {
    expect(await harness.failureOf({ calls, finishReason: 'error' })).toHaveProperty('kind', 'provider_error');
    expect(await harness.failureOf(raw(`data: {"cho\n\n${frame(chunk({}, 'stop'))}`))).toHaveProperty(
      'kind',
      'broken_stream',
    );
  });

  it.each(['headers', 2] as const)('fails when it stalls at %s', async (faultAt) => {
    expect(await harness.failureOf({ calls, fault: 'stall', faultAt }, { idleSeconds: 0.1 })).toMatchObject({
      kind: 'stalled',
      retries: 1,
    });
  });

  it.each(['abort', 'dispose'])('is cancelled by %s, which hangs up', async (how) => {
    const controller = new AbortController();
    harness.server.reply({ calls, fault: 'stall' });
    const outcome = harness.call(requestFor(), controller.signal);
    await harness.server.stalled();
    if (how === 'abort') controller.abort();
    else await harness.provider.dispose();
    expect(await outcome).toEqual({ cancelled: true });
    await harness.server.requests[0]?.closed;
  });
});
