import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { UserError } from '../../../src/base/errors';
import type { CatalogueModel } from '../../../src/providers/local/catalogue';
import { LocalModels, modelsFolder } from '../../../src/providers/local/models';
import { dist, scratchFolder } from '../../support/files';

/** The library saves its progress at each 5 MB, and asks for up to three ranges at once. */
const content = randomBytes(12 * 2 ** 20);
const sha256 = createHash('sha256').update(content).digest('hex');
const half = content.length / 2;

type Serve = (response: ServerResponse, range?: [start: number, end: number]) => void;

/** Sends what is asked for of `body`, as far as the byte `upTo`. The rest waits for `held`, or for ever. */
function sending(body: Buffer, upTo = body.length, held?: Promise<unknown>): Serve {
  return (response, range) => {
    const [start, end] = range ?? [0, body.length];
    response.writeHead(range ? 206 : 200, { 'content-length': end - start, 'accept-ranges': 'bytes' });
    if (end <= upTo) return void response.end(body.subarray(start, end));
    response.write(body.subarray(start, upTo));
    void held?.then(() => response.end(body.subarray(Math.max(start, upTo), end)));
  };
}

afterEach(() => vi.unstubAllEnvs());

/** A hub that redirects to its file, as the real one does. A test can replace `hub.serve` as it goes. */
async function setUp(serve = sending(content), overrides: Partial<CatalogueModel> = {}) {
  const hub = { serve, starts: [] as number[], requests: 0, open: new Set<ServerResponse>() };
  const server = createServer((request, response) => {
    hub.requests++;
    if (request.url?.startsWith('/maker/tiny/resolve/abc/tiny.gguf')) {
      return void response.writeHead(302, { location: '/blob' }).end();
    }
    hub.open.add(response.on('close', () => hub.open.delete(response)));
    const [start, last] = request.headers.range?.match(/\d+/g)?.map(Number) ?? [];
    if (start !== undefined) hub.starts.push(start);
    hub.serve(response, start === undefined ? undefined : [start, last + 1]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  const model = { name: 'tiny', label: 'Tiny', repository: 'maker/tiny', revision: 'abc', file: 'tiny.gguf' };
  const catalogue = [{ ...model, bytes: content.length, sha256, ...overrides }];
  return { models: new LocalModels({ folder: scratchFolder(), catalogue }), hub, close };
}

function expectOnlyTheModel(models: LocalModels) {
  expect(readdirSync(models.folder)).toEqual(['tiny.gguf']);
  expect(readFileSync(models.pathOf('tiny')).equals(content)).toBe(true);
}

async function expectUserError(download: Promise<unknown>, message: RegExp) {
  await expect(download).rejects.toThrow(message);
  await expect(download).rejects.toBeInstanceOf(UserError);
}

test('downloads once, with progress, and loads no library into this thread', async () => {
  const { models, hub } = await setUp();
  const onProgress = vi.fn();
  const signalHandlers = process.listenerCount('SIGHUP');
  expect(await models.isDownloaded('tiny')).toBe(false);
  expect(await models.download('tiny', { onProgress })).toBe(join(models.folder, 'tiny.gguf'));
  const { requests } = hub;
  await models.download('tiny');
  expect(await models.isDownloaded('tiny')).toBe(true);
  expect(onProgress).toHaveBeenLastCalledWith(content.length, content.length);
  expect([hub.requests, process.listenerCount('SIGHUP')]).toEqual([requests, signalHandlers]);
  expectOnlyTheModel(models);
});

test('a cancelled download leaves no model and no connection, and goes on from where it stopped', async () => {
  const { models, hub } = await setUp(sending(content, half));
  const controller = new AbortController();
  const cancelled = models.download('tiny', { signal: controller.signal });
  // The library writes its progress after the end of the file.
  const unfinished = `${models.pathOf('tiny')}.part.ipull`;
  await vi.waitFor(() => expect(statSync(unfinished).size).toBeGreaterThan(content.length), { timeout: 30_000 });
  controller.abort();
  await expect(cancelled).rejects.toMatchObject({ name: 'AbortError' });
  expect(await models.isDownloaded('tiny')).toBe(false);
  await vi.waitFor(() => expect(hub.open.size).toBe(0), { timeout: 30_000 });
  Object.assign(hub, { serve: sending(content), starts: [] });
  await models.download('tiny');
  expect(Math.min(...hub.starts)).toBe(5 * 2 ** 20);
  expectOnlyTheModel(models);
});

test('a download that stalls has reported all that arrived', async () => {
  const { models } = await setUp(sending(content, 1e6));
  const controller = new AbortController();
  const onProgress = (received: number) => received === 1e6 && controller.abort();
  const stalled = models.download('tiny', { signal: controller.signal, onProgress });
  await expect(stalled).rejects.toMatchObject({ name: 'AbortError' });
});

test('a dropped connection is taken up again', async () => {
  const { models, hub } = await setUp(sending(content, half));
  const onProgress = vi.fn().mockImplementationOnce(() => {
    hub.serve = sending(content);
    for (const response of hub.open) response.destroy();
  });
  await models.download('tiny', { onProgress });
  expectOnlyTheModel(models);
});

test('a server that takes no ranges sends the whole file', async () => {
  const { models } = await setUp((response) => response.end(content));
  await models.download('tiny');
  expectOnlyTheModel(models);
});

test("a dead process's lock is taken over", async () => {
  const { models } = await setUp();
  const lock = `${models.pathOf('tiny')}.lock`;
  writeFileSync(lock, '100');
  utimesSync(lock, 0, 0);
  await models.download('tiny');
  expectOnlyTheModel(models);
});

test('a second download waits for the first, and shows its progress', async () => {
  const rest = new AbortController();
  const { models, hub } = await setUp(sending(content, 1e6, once(rest.signal, 'abort')));
  const first = models.download('tiny');
  await vi.waitFor(() => expect(hub.starts).toContain(0), { timeout: 30_000 });
  const onProgress = (received: number) => received === 1e6 && rest.abort();
  await Promise.all([first, models.download('tiny', { onProgress })]);
  expect(hub.starts.filter((start) => start === 0)).toEqual([0]);
  expectOnlyTheModel(models);
});

test('downloads that start together all get the file', async () => {
  const { models } = await setUp();
  await Promise.all(Array.from({ length: 5 }, () => models.download('tiny')));
  expectOnlyTheModel(models);
});

test('processes that start together all get the file', async () => {
  const { models } = await setUp();
  const contents = `import { LocalModels } from './models'; new LocalModels(${JSON.stringify(models)}).download('tiny');`;
  const outfile = join(dist, 'download-program.js');
  buildSync({ stdin: { contents, resolveDir: 'src/providers/local' }, bundle: true, platform: 'node', outfile });
  await Promise.all(Array.from({ length: 3 }, () => promisify(execFile)(process.execPath, [outfile])));
  expectOnlyTheModel(models);
});

test.each<[string, Serve, RegExp]>([
  ['a refusal', (response) => response.writeHead(403).end(), /refused to send Tiny \(HTTP 403\)\. Set HF_ENDPOINT/],
  ['a busy server', (response) => response.writeHead(503).end(), /HTTP 503\)\. Try again later/],
  ['a login page', (response) => response.end('<html>'), /size is wrong/],
  ['too many bytes', (response) => response.write(content, () => response.end(content)), /size is wrong/],
  ['other bytes', sending(Buffer.alloc(content.length)), /SHA-256 is wrong/],
])('%s leaves nothing behind, and the next download works', async (_name, serve, message) => {
  const { models, hub } = await setUp(serve);
  await expectUserError(models.download('tiny'), message);
  expect(readdirSync(models.folder)).toEqual([]);
  hub.serve = sending(content);
  await models.download('tiny');
  expectOnlyTheModel(models);
});

test('a silent server is given up on', async () => {
  const { models } = await setUp(() => undefined);
  await expectUserError(models.download('tiny', { idleSeconds: 0.05 }), /no data for 0.05 s/);
});

test('a server that falls silent in the middle is given up on', async () => {
  const { models } = await setUp(sending(content, half));
  await expectUserError(models.download('tiny', { idleSeconds: 3 }), /no data for 3 s/);
});

test('being offline says so', async () => {
  const { models, close } = await setUp();
  close();
  await expectUserError(models.download('tiny'), /ECONNREFUSED.*Check the network/);
});

test('a disk without room says so before anything is requested', async () => {
  const { models, hub } = await setUp(undefined, { bytes: Number.MAX_SAFE_INTEGER });
  await expectUserError(models.download('tiny'), /disk is too full/);
  expect(hub.requests).toBe(0);
});

test('a folder that cannot be made, and an unknown name, say so', async () => {
  const { models } = await setUp();
  const folder = join(models.folder, 'a file');
  writeFileSync(folder, '');
  await expectUserError(new LocalModels({ ...models, folder }).download('tiny'), /cannot be saved in .*SPOTTER_MODELS/);
  await expectUserError(models.download('huge'), /no local model named "huge"/);
});

test.each([
  ['linux', {}, ['home', '.cache', 'spotter', 'models']],
  ['linux', { XDG_CACHE_HOME: 'cache' }, ['cache', 'spotter', 'models']],
  ['darwin', {}, ['home', 'Library', 'Caches', 'spotter', 'models']],
  ['win32', { LOCALAPPDATA: 'local' }, ['local', 'spotter', 'models']],
  ['win32', { SPOTTER_MODELS: '~/gguf' }, ['home', 'gguf']],
] as const)('the folder on %s with %j', (platform, environment, parts) => {
  expect(modelsFolder(platform, environment, 'home')).toBe(join(...parts));
});
