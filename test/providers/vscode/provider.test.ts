import { afterEach, expect, test, vi } from 'vitest';
import type { ModelRequest } from '../../../src/core/ports/model';
import { type ChatModel, findModel, nameOf, type ReplyPart } from '../../../src/providers/vscode/chat-model';
import { EditorProvider } from '../../../src/providers/vscode/provider';
import { wireRequest } from '../../../src/providers/vscode/wire';

const tools = ['a', 'b'].map((name) => ({ name, input: { type: 'object' } }));
const request: ModelRequest = {
  model: { provider: 'vscode', idleSeconds: 2 },
  system: 'Be brief.',
  messages: [{ role: 'user', content: [{ text: 'Hi' }] }],
  tools,
  toolChoice: 'auto',
};
const text = (value: string): ReplyPart => ({ type: 'text', value });
const toolCall: ReplyPart = { type: 'toolCall', callId: 'c1', name: 'a', input: { n: 1 } };
const never = new Promise<never>(() => undefined);

function modelOf(steps: (ReplyPart | Error | Promise<never> | undefined)[], changes: Partial<ChatModel> = {}) {
  async function* stream() {
    for (const step of steps) {
      if (step instanceof Error) throw step;
      yield await step;
    }
  }
  const names = { id: 'm1', vendor: 'acme', family: 'm', name: 'M', maxInputTokens: 900 };
  const send = vi.fn<ChatModel['send']>(async () => stream());
  return { ...names, needsConsent: () => false, countTokens: async (all: string) => all.length, send, ...changes };
}

const call = (model: ChatModel, signal = new AbortController().signal) =>
  new EditorProvider(async () => [model]).call(request, { signal, onDelta: () => undefined });

afterEach(() => void vi.useRealTimers());

test('sends the wire request, skips unknown parts, and estimates usage', async () => {
  const model = modelOf([text('One '), undefined, text('moment'), toolCall]);
  expect(await call(model)).toEqual({
    reply: {
      blocks: [{ text: 'One moment' }, { toolCall: { id: 'c1', name: 'a', json: '{"n":1}' } }],
      stopReason: 'tool_use',
      usage: { inputTokens: expect.any(Number), outputTokens: 18, estimated: true },
      window: 900,
    },
  });
  expect(model.send).toHaveBeenCalledExactlyOnceWith(wireRequest(request), expect.anything());
});

test('a count that fails does not lose the reply', async () => {
  const outcome = await call(modelOf([text('Hi')], { countTokens: () => Promise.reject(new Error('no')) }));
  expect(outcome).toEqual({ reply: { blocks: [{ text: 'Hi' }], stopReason: 'end_turn', window: 900 } });
});

test.for([
  ['NoPermissions', 'denied', 'access_denied'],
  ['NotFound', 'gone', 'wrong_model'],
  ['Blocked', 'quota', 'throttled'],
  ['Unknown', 'Message exceeds token limit', 'context_overflow'],
  ['Unknown', 'socket closed', 'broken_stream'],
])('a stream that throws %s (%s) after a call is no reply', async ([code, message, kind]) => {
  const outcome = await call(modelOf([toolCall, Object.assign(new Error(message), { code })]));
  expect(outcome).toMatchObject({ failure: { kind, message: expect.stringContaining(message) } });
});

test.for(['stall', 'stop'])('a %s ends a silent stream, and cancels its request', async (how) => {
  vi.useFakeTimers();
  const model = modelOf([toolCall, never]);
  const stop = new AbortController();
  const outcome = call(model, stop.signal);
  await vi.advanceTimersByTimeAsync(how === 'stall' ? 2001 : 1);
  if (how === 'stop') stop.abort();
  expect(await outcome).toMatchObject(how === 'stall' ? { failure: { kind: 'stalled' } } : { cancelled: true });
  expect(vi.mocked(model.send).mock.calls[0][1].aborted).toBe(true);
});

test('the wait for consent is not a stall', async () => {
  vi.useFakeTimers();
  const stop = new AbortController();
  const outcome = call(modelOf([], { needsConsent: () => true, send: () => never }), stop.signal);
  await vi.advanceTimersByTimeAsync(600_000);
  stop.abort();
  expect(await outcome).toEqual({ cancelled: true });
});

test('a model is found by id, family or vendor, and looking sends nothing', async () => {
  const models = [modelOf([]), modelOf([], { vendor: 'other' }), modelOf([], { id: 'm', family: 'x' })];
  const found = [undefined, 'm1', 'm', 'x', 'other/m'].map((name) => models.indexOf(findModel(models, name)));
  expect(found).toEqual([0, 0, 2, 2, 1]);
  expect(models.map((model) => findModel(models, nameOf(model, models)))).toEqual(models);
  const provider = new EditorProvider(async () => models);
  expect(await provider.obstacle({ provider: 'vscode' })).toBeUndefined();
  expect(await provider.obstacle({ provider: 'vscode', id: 'zzz' })).toMatchObject({ kind: 'wrong_model' });
  expect(await new EditorProvider(async () => []).obstacle(request.model)).toMatchObject({ kind: 'no_runtime' });
  expect(models[0].send).not.toHaveBeenCalled();
});

test('a named tool is required and offered alone, and "none" offers no tool', () => {
  expect(wireRequest({ ...request, toolChoice: { tool: 'b' } })).toMatchObject({
    tools: [{ name: 'b' }],
    toolMode: 'required',
  });
  expect(wireRequest({ ...request, toolChoice: 'none' })).toEqual({
    messages: [{ role: 'user', content: [text('Be brief.\n\n'), text('Hi')] }],
  });
});

const afterCall: ModelRequest['messages'] = [
  ...request.messages,
  { role: 'assistant', content: [{ toolUse: { toolUseId: 'c1', name: 'a', input: {} } }] },
  { role: 'user', content: [{ toolResult: { toolUseId: 'c1', status: 'success', content: [{ text: '1' }] } }] },
];

/** A stand-in that throws where Copilot is reported to. */
function copilot(id: string, reply: ReplyPart[]) {
  const model = modelOf(reply, { id, vendor: 'copilot' });
  const send = vi.fn<ChatModel['send']>(async (body, signal) => {
    if (id === 'auto' && !body.messages.at(-1).content.some(({ type }) => type === 'text'))
      throw new Error('Auto mode needs a prompt');
    if (body.toolMode === 'required' && body.tools.length > 1)
      throw new Error('Required is not supported with more than one tool');
    if (body.tools.some(({ inputSchema }) => inputSchema.anyOf)) throw new Error('Invalid schema');
    return model.send(body, signal);
  });
  const sent = [];
  const ask = (changes: Partial<ModelRequest>) =>
    new EditorProvider(async () => [{ ...model, send }]).call(
      { ...request, ...changes },
      { signal: new AbortController().signal, onDelta: () => undefined, onSend: (body) => sent.push(body) },
    );
  return { ask, send, sent };
}

test.each<[string, string, Partial<ModelRequest>]>([
  ['tool results alone', 'auto', { messages: afterCall }],
  ['a required choice among several tools', 'gpt', { toolChoice: 'required' }],
  [
    'a schema with alternatives at its root',
    'gpt',
    { tools: [{ name: 'a', input: { anyOf: [{ required: ['x'] }] } }] },
  ],
])('Copilot takes %s, and what it was sent is reported', async (_name, id, changes) => {
  const { ask, send, sent } = copilot(id, [text('Fine.')]);
  expect(await ask(changes)).toHaveProperty('reply.blocks', [{ text: 'Fine.' }]);
  expect(sent).toEqual([send.mock.calls[0][0]]);
});

test('a request that Copilot would prune is not sent, and the tools count', async () => {
  const { ask, send } = copilot('gpt', []);
  const outcome = await ask({ tools: [{ name: 'a', description: 'x'.repeat(900), input: {} }] });
  expect(outcome).toMatchObject({
    failure: { kind: 'context_overflow', message: expect.stringContaining('at most 900') },
  });
  expect(send).not.toHaveBeenCalled();
});

test("Copilot's own usage takes the place of the estimate", async () => {
  const usage = { prompt_tokens: 30, completion_tokens: 4, prompt_tokens_details: { cached_tokens: 10 } };
  const { reply } = await copilot('gpt', [text('Fine.'), { type: 'usage', usage }]).ask({});
  expect(reply.usage).toEqual({ inputTokens: 20, outputTokens: 4, cacheReadTokens: 10 });
});
