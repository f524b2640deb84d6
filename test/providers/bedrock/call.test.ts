import { describe, expect, test } from 'vitest';
import type { Message } from '../../../src/core/log/messages';
import { BedrockProvider } from '../../../src/providers/bedrock/provider';
import type { Fault } from '../../support/bedrock-replies';
import { scratchFolder } from '../../support/files';
import { failureOf, llama, requestFor, startHarness } from './harness';

const usage = { inputTokens: 10, outputTokens: 5 };
const fine = { reply: { blocks: [{ text: 'Fine.' }], stopReason: 'end_turn', usage } };

describe('a reply', () => {
  test('streams its reasoning, text and calls, and comes back whole', async () => {
    const { server, call, deltas } = await startHarness();
    server.reply({
      reasoning: { text: 'Look it up.', signature: 'c2ln' },
      text: 'Un momento… 🏋️',
      calls: [
        { name: 'routine', input: { id: 'R002', note: 'longer than one piece' } },
        { name: 'routine', json: '{"id": "R0' },
      ],
      stopReason: 'max_tokens',
      usage: { ...usage, cacheReadInputTokens: 7, cacheWriteInputTokens: 3 },
    });
    expect(await call()).toEqual({
      reply: {
        blocks: [
          { reasoningContent: { reasoningText: { text: 'Look it up.', signature: 'c2ln' } } },
          { text: 'Un momento… 🏋️' },
          { toolCall: { id: 'tooluse_1', name: 'routine', json: '{"id":"R002","note":"longer than one piece"}' } },
          { toolCall: { id: 'tooluse_2', name: 'routine', json: '{"id": "R0' } },
        ],
        stopReason: 'max_tokens',
        usage: { ...usage, cacheReadTokens: 7, cacheWriteTokens: 3 },
      },
    });
    expect(deltas).toEqual([
      { kind: 'reasoning', text: 'Look it up.' },
      ...['Un', ' momento…', ' 🏋️'].map((text) => ({ kind: 'text', text })),
      { kind: 'call', name: 'routine' },
      { kind: 'call', name: 'routine' },
    ]);
  });

  test('shows its first words before the rest has been sent', async () => {
    const { server, call, deltas } = await startHarness();
    server.reply({ text: ['Fi', 'ne.'], fault: 'stall' });
    const outcome = call();
    await expect.poll(() => deltas, { timeout: 20_000 }).toEqual([{ kind: 'text', text: 'Fi' }]);
    server.release();
    expect(await outcome).toEqual(fine);
  });

  test('leaves out empty text, unknown events and calls that ran on the server', async () => {
    const { server, call, deltas } = await startHarness();
    const serverCall = { toolUseId: 'a', name: 'interpreter', type: 'server_tool_use' };
    server.reply({
      events: [
        { messageStart: { role: 'assistant' } },
        { contentBlockDelta: { contentBlockIndex: 0, delta: { text: '' } } },
        { contentBlockStart: { contentBlockIndex: 1, start: { toolUse: serverCall } } },
        { contentBlockDelta: { contentBlockIndex: 1, delta: { toolUse: { input: '{"code":"2*3"}' } } } },
        { contentBlockStart: { contentBlockIndex: 2, start: { toolResult: { toolUseId: 'a' } } } },
        { contentBlockDelta: { contentBlockIndex: 2, delta: { toolResult: [{ text: '6' }] } } },
        { somethingNew: { value: 1 } },
        { contentBlockDelta: { contentBlockIndex: 3, delta: { text: 'Six.' } } },
        { messageStop: { stopReason: 'a_new_reason' } },
      ],
    });
    expect(await call()).toEqual({ reply: { blocks: [{ text: 'Six.' }], stopReason: 'a_new_reason' } });
    expect(deltas).toEqual([{ kind: 'text', text: 'Six.' }]);
  });

  test('keeps redacted reasoning as base64, and the next request is exactly what wire shows', async () => {
    const { server, provider, call } = await startHarness();
    const redactedContent = Buffer.from([0, 255, 254, 7]).toString('base64');
    server.reply({ reasoning: { redacted: redactedContent } }, { text: 'Fine.' });
    expect(await call()).toMatchObject({ reply: { blocks: [{ reasoningContent: { redactedContent } }] } });

    const toolUse = { toolUseId: 't1', name: 'routine', input: { id: null, días: [1, 2.5] } };
    const messages: Message[] = [
      { role: 'user', content: [{ text: 'Hola' }] },
      { role: 'assistant', content: [{ reasoningContent: { redactedContent } }, { toolUse }] },
      { role: 'user', content: [{ toolResult: { toolUseId: 't1', status: 'error', content: [{ text: 'No.' }] } }] },
    ];
    const id = 'arn:aws:bedrock:us-east-1:111122223333:inference-profile/us.anthropic.claude-sonnet-5';
    const request = requestFor({ id, temperature: 0, stopSequences: ['FIN'] }, { system: 'Sé breve.', messages });
    expect(await call(request)).toEqual(fine);
    expect(server.requests[1]?.input).toEqual(provider.wire(request));
  });
});

test('calls share one connection, even after an error', async () => {
  const { server, call } = await startHarness();
  const error = { status: 429, name: 'ThrottlingException', message: 'Too many requests' };
  server.reply({ text: 'Fine.' }, { error }, { text: 'Fine.' }, { text: 'Fine.' });
  const outcomes = [await call(), await call(), await call(), await call()];
  expect(outcomes).toMatchObject([fine, { failure: { kind: 'throttled' } }, fine, fine]);
  expect(server.connections).toBe(1);
});

test('a model that cannot stream with tools is asked through Converse from then on', async () => {
  const { server, call, deltas } = await startHarness();
  server.reply(
    { text: 'Wait.', calls: [{ name: 'routine', input: { id: 'R002' } }] },
    { text: 'Fine.' },
    { text: 'Fine.' },
  );
  expect(await call(requestFor({ id: llama }))).toEqual({
    reply: {
      blocks: [{ text: 'Wait.' }, { toolCall: { id: 'tooluse_1', name: 'routine', json: '{"id":"R002"}' } }],
      stopReason: 'tool_use',
      usage,
    },
  });
  expect(deltas).toEqual([
    { kind: 'text', text: 'Wait.' },
    { kind: 'call', name: 'routine' },
  ]);
  expect(await call(requestFor({ id: llama }))).toEqual(fine);
  expect(await call(requestFor({ id: llama }, { tools: [] }))).toEqual(fine);
  expect(server.requests.map((request) => request.streaming)).toEqual([true, false, false, true]);
});

describe.each([0, 2])('a fault after %i events is never a reply, and the next call works', (faultAt) => {
  test.each<[Fault, string, number]>([
    ['cut', 'broken_stream', 2],
    ['end', 'broken_stream', 2],
    ['truncate', 'broken_stream', 2],
    ['stall', 'stalled', 1],
    [{ exception: 'throttlingException' }, 'throttled', 4],
    [{ exception: 'internalServerException' }, 'provider_error', 3],
    [{ exception: 'serviceUnavailableException' }, 'provider_error', 3],
    [{ exception: 'modelStreamErrorException' }, 'provider_error', 1],
    [{ exception: 'validationException', message: 'Input is too long for requested model.' }, 'context_overflow', 0],
  ])('%j', async (fault, kind, retries) => {
    const { server, call } = await startHarness();
    server.reply({ text: 'Half of this', fault, faultAt }, { text: 'Fine.' });
    const idleSeconds = fault === 'stall' ? 1 : undefined;
    expect(failureOf(await call(requestFor({ idleSeconds })))).toMatchObject({ kind, retries });
    await server.requests[0]?.closed;
    expect(await call()).toEqual(fine);
    expect(server.requests).toHaveLength(2);
  });
});

describe('the idle timer', () => {
  test('covers the wait for headers', async () => {
    const { server, call } = await startHarness();
    server.reply({ fault: 'stall', faultAt: 'headers' });
    expect(failureOf(await call(requestFor({ idleSeconds: 0.5 }))).message).toBe(
      'Bedrock did not answer within 0.5 s. Retry, or raise model.idleSeconds in the agent file.',
    );
  });

  test('limits each gap, not the whole reply', async () => {
    const { server, call } = await startHarness();
    server.reply({ text: [...'Fine.', ...Array<string>(25).fill('')], gapMs: 40 });
    expect(await call(requestFor({ idleSeconds: 1 }))).toEqual(fine);
  });

  test('takes a limit too long for a timer', async () => {
    const { server, call } = await startHarness();
    server.reply({ text: 'Fine.', gapMs: 5 });
    expect(await call(requestFor({ idleSeconds: 1e9 }))).toEqual(fine);
  });
});

describe('cancelling', () => {
  test('before the call sends nothing', async () => {
    const { server, call } = await startHarness();
    expect(await call(requestFor(), AbortSignal.abort())).toEqual({ cancelled: true });
    expect(server.connections).toBe(0);
  });

  test.each([
    ['before the headers', { faultAt: 'headers' }, {}],
    ['in the stream', { faultAt: 2 }, {}],
    ['in a Converse call', {}, { id: llama }],
  ] as const)('%s hangs up, and the next call works', async (_, when, model) => {
    const { server, call } = await startHarness();
    const stop = new AbortController();
    server.reply({ text: 'Never finished', fault: 'stall', ...when }, { text: 'Fine.' });
    const outcome = call(requestFor(model), stop.signal);
    await server.stalled();
    stop.abort();
    expect(await outcome).toEqual({ cancelled: true });
    await server.requests.at(-1)?.closed;
    expect(await call()).toEqual(fine);
  });

  test('stops the deltas that have already arrived', async () => {
    const { server, provider } = await startHarness();
    const stop = new AbortController();
    let seen = 0;
    const onDelta = (): void => {
      seen++;
      stop.abort();
    };
    server.reply({ text: 'one two three four' });
    expect(await provider.call(requestFor(), { signal: stop.signal, onDelta })).toEqual({ cancelled: true });
    await server.requests[0]?.closed;
    expect(seen).toBe(1);
  });

  test('is what dispose does to a running call', async () => {
    const { server, provider, call } = await startHarness();
    server.reply({ text: 'Never finished', fault: 'stall' });
    const outcome = call();
    await server.stalled();
    await provider.dispose();
    expect(await outcome).toEqual({ cancelled: true });
  });
});

test('wire needs no SDK, and a missing bundle is a failure like any other', async () => {
  const provider = new BedrockProvider({ dist: scratchFolder(), instanceMetadata: () => false });
  expect(provider.wire(requestFor()).messages).toEqual(requestFor().messages);
  expect(await provider.obstacle(requestFor().model)).toMatchObject({ kind: 'no_runtime', retries: 0 });
});
