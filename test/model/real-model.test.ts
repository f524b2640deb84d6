import { fork } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { testModelFile } from '../../scripts/models/test-model';
import { copyRuntime } from '../../scripts/runtime-files';
import type { ModelRequest, ModelSettings, RawReply } from '../../src/core/ports/model';
import { LocalModels } from '../../src/providers/local/models';
import { LocalProvider } from '../../src/providers/local/provider';
import { toLocalRequest } from '../../src/providers/local/request';
import { thisTarget } from '../../src/providers/local/runtime';
import { callOf, lookUp, lookUps, question, requestOf } from '../providers/local/support';
import { dist, scratchFolder } from '../support/files';

const provider = new LocalProvider({ dist, baseFolder: dist, models: new LocalModels() });
const gymQuestion = question('¿Cuánto dura la rutina R002 y qué nivel tiene?');
const story = [question('Write a long story about a dog.')];

beforeAll(() => {
  if (!existsSync(testModelFile)) throw new Error('The test model is missing. Run `npx tsx scripts/test-model.ts`.');
});
afterAll(() => provider.dispose());

function asking(overrides: Partial<ModelRequest> = {}, settings: Partial<ModelSettings> = {}): ModelRequest {
  const model: ModelSettings = { provider: 'local', id: testModelFile, maxTokens: 40, contextTokens: 512, ...settings };
  return requestOf({ model, messages: [question('What is the capital of France?')], ...overrides });
}

async function replyOf(request: ModelRequest, from = provider): Promise<RawReply> {
  const { outcome } = await callOf(from, request);
  if (!('reply' in outcome)) throw new Error(JSON.stringify(outcome));
  return outcome.reply;
}

async function expectToAnswer(from = provider) {
  expect((await replyOf(asking({}, { maxTokens: 12 }), from)).blocks).toEqual([
    { text: expect.stringContaining('Paris') },
  ]);
}

test('loads, streams its answer, and reads the same prompt only once', async () => {
  const { outcome, deltas } = await callOf(provider, asking());
  const [loading, ...chunks] = deltas;
  const text = chunks.map((delta) => (delta.kind === 'text' ? delta.text : '')).join('');
  expect(loading).toEqual({ kind: 'activity', text: expect.stringContaining('SmolLM2') });
  expect(chunks[0]).toEqual({ kind: 'activity', text: 'Reading the prompt', done: 0 });
  expect(text).toContain('Paris');
  expect(outcome).toMatchObject({ reply: { blocks: [{ text }], usage: { cacheReadTokens: 0 } } });
  const promptTokens = (outcome as { reply: RawReply }).reply.usage?.inputTokens ?? 0;
  expect((await replyOf(asking())).usage).toMatchObject({ inputTokens: 1, cacheReadTokens: promptTokens - 1 });
});

test('a new process goes on from what the last one read, and a damaged file is tried only once', async () => {
  const promptCacheFolder = join(scratchFolder(), 'reading');
  const cachedInNewProcess = async () => {
    const fresh = new LocalProvider({ dist, baseFolder: dist, models: new LocalModels(), promptCacheFolder });
    const { usage, blocks } = await replyOf(asking(), fresh).finally(() => fresh.dispose());
    expect(blocks).toEqual([{ text: expect.stringContaining('Paris') }]);
    return usage.inputTokens === 1;
  };
  expect([await cachedInNewProcess(), await cachedInNewProcess()]).toEqual([false, true]);
  truncateSync(join(promptCacheFolder, readdirSync(promptCacheFolder)[0]), 5000);
  await expect(cachedInNewProcess()).rejects.toThrow('Ask again');
  expect(await cachedInNewProcess()).toBe(false);
});

test('makes a required call, and then reads only its result', async () => {
  const { outcome, deltas } = await callOf(
    provider,
    asking({ messages: [gymQuestion], tools: [lookUp], toolChoice: 'required' }),
  );
  expect(deltas).toContainEqual({ kind: 'call', name: lookUp.name });
  expect(outcome).toMatchObject({
    reply: { blocks: [{ toolCall: { name: lookUp.name, json: '{"rutina_id":"R002"}' } }], stopReason: 'tool_use' },
  });
  const messages = [gymQuestion, ...lookUps({ R002: 'Nivel: intermedio. Duración: 8 semanas.' })];
  const answer = await replyOf(asking({ messages, tools: [lookUp] }));
  expect(answer.usage?.cacheReadTokens).toBeGreaterThan(answer.usage?.inputTokens ?? Number.NaN);
});

test('calls the named tool, however unsuitable', async () => {
  const tools = [lookUp, { name: 'abrir_puerta', input: { type: 'object' } }];
  expect(await replyOf(asking({ messages: [gymQuestion], tools, toolChoice: { tool: 'abrir_puerta' } }))).toMatchObject(
    {
      blocks: [{ toolCall: { name: 'abrir_puerta', json: '{}' } }],
      stopReason: 'tool_use',
    },
  );
});

test('max_tokens cuts text, and a call in the middle', async () => {
  expect(await replyOf(asking({ messages: story }, { maxTokens: 5 }))).toMatchObject({
    stopReason: 'max_tokens',
    usage: { outputTokens: 5 },
  });
  const forced = asking({ messages: [gymQuestion], tools: [lookUp], toolChoice: 'required' }, { maxTokens: 12 });
  expect(await replyOf(forced)).toMatchObject({
    blocks: [{ toolCall: { name: lookUp.name, json: expect.stringMatching(/^\{[^}]*$/) } }],
    stopReason: 'max_tokens',
  });
});

test('a stop sequence ends the reply before it', async () => {
  expect(await replyOf(asking({}, { stopSequences: ['Paris'] }))).toMatchObject({
    blocks: [{ text: expect.not.stringContaining('Paris') }],
    stopReason: 'stop_sequence',
  });
});

test('answers after a conversation that does not fit', async () => {
  expect((await callOf(provider, asking({ messages: [question('dog '.repeat(600))] }))).outcome).toMatchObject({
    failure: { kind: 'context_overflow', message: expect.stringContaining('window of 512') },
  });
  await expectToAnswer();
});

test('answers after being stopped while it reads a long prompt', async () => {
  const settings = { contextTokens: 8192, maxTokens: 1 };
  await replyOf(asking({}, settings));
  const long = asking({ messages: [question('dog '.repeat(8000))] }, settings);
  expect(await provider.call(long, { signal: AbortSignal.timeout(200), onDelta: () => undefined })).toEqual({
    cancelled: true,
  });
  await expectToAnswer();
});

test.each([
  ['loading', 'activity', 256],
  ['writing', 'text', 512],
] as const)('answers after being stopped while %s', async (_name, abortAt, contextTokens) => {
  const { outcome } = await callOf(provider, asking({ messages: story }, { contextTokens }), abortAt);
  expect(outcome).toEqual({ cancelled: true });
  await expectToAnswer();
});

test('answers after a damaged file', async () => {
  const id = join(scratchFolder(), 'cut.gguf');
  copyFileSync(testModelFile, id);
  for (const bytes of [5_000_000, 100]) {
    truncateSync(id, bytes);
    expect((await callOf(provider, asking({}, { id }))).outcome).toMatchObject({
      failure: { kind: 'wrong_model', message: expect.stringContaining('cut.gguf cannot be loaded') },
    });
  }
  await expectToAnswer();
});

test('the child ends when its parent goes, even while it works', async () => {
  const child = fork(join(dist, 'local-model.js'), { execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.send({
    name: 'generate',
    argument: { file: testModelFile, call: toLocalRequest(asking({ messages: story })) },
  });
  await once(child, 'message');
  child.disconnect();
  await once(child, 'exit');
  expect(() => process.kill(child.pid as number, 0)).toThrow('ESRCH');
});

test('runs outside the checkout, from the files that a package carries', async () => {
  const folder = scratchFolder();
  await copyRuntime(thisTarget, folder);
  copyFileSync(join(dist, 'local-model.js'), join(folder, 'local-model.js'));
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  expect(files.filter((file) => /\.(map|ts|cpp|bundle)$|-(cuda|vulkan)/.test(file))).toEqual([]);
  expect(files).toContain(join('node_modules', 'node-llama-cpp', 'LICENSE'));
  const packaged = new LocalProvider({ dist: folder, baseFolder: folder, models: new LocalModels() });
  onTestFinished(() => packaged.dispose());
  await expectToAnswer(packaged);
});
