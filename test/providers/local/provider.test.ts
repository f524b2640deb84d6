import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { ModelRequest } from '../../../src/core/ports/model';
import { LocalModels } from '../../../src/providers/local/models';
import { LocalProvider, type LocalProviderOptions } from '../../../src/providers/local/provider';
import { binaryPackages, thisTarget } from '../../../src/providers/local/runtime';
import { scratchFolder } from '../../support/files';
import { callOf, installEmptyPackage, lookUp, question, requestOf } from './support';

afterEach(() => vi.unstubAllEnvs());

/** A provider whose child is the mock, beside a file that starts as a GGUF does. */
function setUp(options: Partial<LocalProviderOptions> = {}, packages = ['node-llama-cpp', binaryPackages[thisTarget]]) {
  const folder = scratchFolder();
  for (const name of packages) installEmptyPackage(folder, name as string);
  copyFileSync(join(import.meta.dirname, 'mock-child.cjs'), join(folder, 'local-model.js'));
  writeFileSync(join(folder, 'model.gguf'), 'GGUF');
  const provider = new LocalProvider({ dist: folder, baseFolder: folder, models: new LocalModels(), ...options });
  onTestFinished(() => provider.dispose());
  return { provider, folder };
}

function asking(behaviour: string, idleSeconds?: number): ModelRequest {
  return requestOf({ model: { provider: 'local', id: 'model.gguf', idleSeconds }, messages: [question(behaviour)] });
}

async function seenByChild(provider: LocalProvider, request = asking('echo')) {
  const { outcome } = await callOf(provider, request);
  if (!('reply' in outcome)) throw new Error(JSON.stringify(outcome));
  return JSON.parse((outcome.reply.blocks[0] as { text: string }).text);
}

async function expectToEnd(pid: number) {
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), { timeout: 30_000 });
}

describe('obstacles', () => {
  test.each([
    [undefined, { name: 'smollm3-3b', bytes: 3_275_574_624 }, '3.3 GB'],
    ['qwen3-0.6b', { name: 'qwen3-0.6b', bytes: 639_446_688 }, '639 MB'],
  ])('the model %s needs a download, which a call does not start', async (id, download, size) => {
    const fetched = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('no network'));
    onTestFinished(() => fetched.mockRestore());
    const { provider } = setUp();
    const failure = { kind: 'needs_download', message: expect.stringContaining(size), retries: 0, download };
    expect(await provider.obstacle({ provider: 'local', id })).toEqual(failure);
    expect((await callOf(provider, requestOf({ model: { provider: 'local', id } }))).outcome).toEqual({ failure });
    expect(fetched).not.toHaveBeenCalled();
  });

  test.each([
    ['qwen9', 'no local model named "qwen9". Set model.id to smollm3-3b, qwen3-1.7b, qwen3-0.6b or'],
    ['missing.gguf', 'missing.gguf does not exist'],
    ['page.gguf', 'page.gguf is not a GGUF model'],
    ['empty.gguf', 'empty.gguf is not a GGUF model'],
    ['folder.gguf', 'folder.gguf cannot be read'],
  ])('%s is a wrong model', async (id, message) => {
    const { provider, folder } = setUp();
    writeFileSync(join(folder, 'page.gguf'), '<html>');
    writeFileSync(join(folder, 'empty.gguf'), '');
    mkdirSync(join(folder, 'folder.gguf'));
    expect(await provider.obstacle({ provider: 'local', id })).toMatchObject({
      kind: 'wrong_model',
      message: expect.stringContaining(message),
    });
  });

  test('a file is found by its absolute path, or under ~', async () => {
    const { provider, folder } = setUp({ baseFolder: scratchFolder() });
    vi.stubEnv('HOME', folder);
    vi.stubEnv('USERPROFILE', folder);
    expect(await provider.obstacle({ provider: 'local', id: join(folder, 'model.gguf') })).toBeUndefined();
    expect(await provider.obstacle({ provider: 'local', id: '~/model.gguf' })).toBeUndefined();
  });

  test.each([
    ['editor', [], `npm run package -- --target ${thisTarget}`],
    ['cli', [], 'install the optional dependency'],
    [undefined, ['node-llama-cpp'], `binary for ${thisTarget}`],
  ] as const)('a missing runtime comes before a download (host: %s)', async (host, packages, message) => {
    const { provider } = setUp({ host }, [...packages]);
    expect(await provider.obstacle({ provider: 'local' })).toMatchObject({
      kind: 'no_runtime',
      message: expect.stringContaining(message),
    });
  });
});

describe('the child process', () => {
  test('is sent exactly what wire gives', async () => {
    const { provider, folder } = setUp();
    const request = { ...asking('echo'), system: 'Sé breve.', tools: [lookUp] };
    const { message } = await seenByChild(provider, request);
    expect(message).toEqual({ file: join(folder, 'model.gguf'), call: provider.wire(request) });
  });

  test("gets no credentials and none of the host's flags", async () => {
    const withheld = ['AWS_SECRET_ACCESS_KEY', 'HF_TOKEN', 'OPENAI_API_KEY', 'DATABASE_URL', 'NODE_OPTIONS'];
    for (const name of withheld) vi.stubEnv(name, 'secret');
    const { environment, execArgv } = await seenByChild(setUp().provider);
    expect(withheld.filter((name) => name in environment)).toEqual([]);
    expect(environment.ELECTRON_RUN_AS_NODE).toBe('1');
    expect(execArgv).toEqual([]);
  });

  test('serves calls in turn, and ends on dispose', async () => {
    const { provider } = setUp();
    const [first, second] = await Promise.all(['one', 'two'].map((text) => seenByChild(provider, asking(text))));
    expect([first, second].map((seen) => seen.message.call.messages[0].content)).toEqual(['one', 'two']);
    expect(second.pid).toBe(first.pid);
    await provider.dispose();
    expect(() => process.kill(first.pid, 0)).toThrow('ESRCH');
  });

  test('ends when unused, and starts again', async () => {
    const { provider } = setUp({ keepLoadedSeconds: 0.01 });
    const { pid } = await seenByChild(provider);
    await expectToEnd(pid);
    expect((await seenByChild(provider)).pid).not.toBe(pid);
  });

  test('is kept when it stops on request, and shows nothing more', async () => {
    const { provider } = setUp();
    const { outcome, deltas } = await callOf(provider, asking('wait for cancel'), 'activity');
    expect(outcome).toEqual({ cancelled: true });
    const { pid } = await seenByChild(provider);
    expect(deltas).toEqual([{ kind: 'activity', text: String(pid) }]);
  });

  test('is replaced when it does not stop on request', async () => {
    const { provider } = setUp();
    const { pid } = await seenByChild(provider);
    expect((await callOf(provider, asking('hang'), 'activity')).outcome).toEqual({ cancelled: true });
    expect((await seenByChild(provider)).pid).not.toBe(pid);
    await expectToEnd(pid);
  });

  test('a waiting call can be aborted, and dispose cancels the running one', async () => {
    const { provider } = setUp();
    const onDelta = vi.fn();
    const running = provider.call(asking('hang'), { signal: new AbortController().signal, onDelta });
    const controller = new AbortController();
    const waiting = provider.call(asking('echo'), { signal: controller.signal, onDelta });
    await vi.waitFor(() => expect(onDelta).toHaveBeenCalled(), { timeout: 30_000 });
    controller.abort();
    expect(await waiting).toEqual({ cancelled: true });
    await provider.dispose();
    expect(await running).toEqual({ cancelled: true });
  });

  test.each([
    [asking('crash'), 'provider_error', /exit code 3[\s\S]*out of memory/],
    [asking('hang', 0.05), 'stalled', /silent for 0.05 s/],
  ])('the next call works after a failure (%#)', async (request, kind, message) => {
    const { provider } = setUp();
    const { outcome } = await callOf(provider, request);
    expect(outcome).toEqual({ failure: { kind, message: expect.stringMatching(message), retries: 0 } });
    expect((await seenByChild(provider)).message.call.messages[0].content).toBe('echo');
  });

  test('keeps a program alive during a call and not after it', () => {
    const { folder } = setUp();
    const contents = `
      import { LocalModels } from './models';
      import { LocalProvider } from './provider';
      new LocalProvider({ dist: __dirname, baseFolder: __dirname, models: new LocalModels() })
        .call(${JSON.stringify(asking('echo'))}, { signal: new AbortController().signal, onDelta() {} })
        .then((outcome) => console.log(outcome.reply.stopReason));`;
    const outfile = join(folder, 'program.js');
    buildSync({ stdin: { contents, resolveDir: 'src/providers/local' }, bundle: true, platform: 'node', outfile });
    expect(execFileSync(process.execPath, [outfile], { encoding: 'utf8', timeout: 50_000 }).trim()).toBe('end_turn');
  });
});
