import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { type CatalogueModel, LocalModels, modelsFolder } from '../../../src/providers/local/models';
import { scratchFolder } from '../../support/files';

const content = randomBytes(20_000);
const sha256 = createHash('sha256').update(content).digest('hex');
const half = content.length / 2;

type Serve = (response: ServerResponse, start: number) => void;

function sending(body: Buffer, upTo = body.length, then?: (response: ServerResponse) => void): Serve {
  return (response, start) => {
    response.writeHead(start ? 206 : 200, { 'content-length': body.length - start });
    if (upTo === body.length) response.end(body.subarray(start));
    else response.write(body.subarray(start, upTo), () => then?.(response));
  };
}

afterEach(() => vi.unstubAllEnvs());

/** A hub that redirects to its file, as the real one does. It answers in turn, and in full after that. */
async function setUp(answers: Serve[] = [], overrides: Partial<CatalogueModel> = {}) {
  const starts: number[] = [];
  const server = createServer((request, response) => {
    if (request.url === '/maker/tiny/resolve/abc/tiny.gguf') {
      response.writeHead(302, { location: '/blob', 'x-linked-etag': `"${sha256}"` }).end();
    } else {
      const start = Number(request.headers.range?.match(/\d+/)?.[0] ?? 0);
      (answers[starts.push(start) - 1] ?? sending(content))(response, start);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  const model = { name: 'tiny', label: 'Tiny', repository: 'maker/tiny', revision: 'abc', file: 'tiny.gguf' };
  const catalogue = [{ ...model, bytes: content.length, sha256, ...overrides }];
  return { models: new LocalModels({ folder: scratchFolder(), catalogue }), starts, close };
}

function expectOnlyTheModel(models: LocalModels) {
  expect(readdirSync(models.folder)).toEqual(['tiny.gguf']);
  expect(readFileSync(models.pathOf('tiny')).equals(content)).toBe(true);
}

async function expectUserError(download: Promise<unknown>, message: RegExp) {
  await expect(download).rejects.toThrow(message);
  await expect(download).rejects.toBeInstanceOf(UserError);
}

test('downloads once, with progress', async () => {
  const { models, starts } = await setUp();
  const onProgress = vi.fn();
  expect(await models.isDownloaded('tiny')).toBe(false);
  expect(await models.download('tiny', { onProgress })).toBe(join(models.folder, 'tiny.gguf'));
  await models.download('tiny');
  expect(await models.isDownloaded('tiny')).toBe(true);
  expect(onProgress).toHaveBeenLastCalledWith(content.length, content.length);
  expect(starts).toEqual([0]);
  expectOnlyTheModel(models);
});

test('a cancelled download leaves no model, and goes on from where it stopped', async () => {
  const { models, starts } = await setUp([sending(content, half)]);
  const controller = new AbortController();
  const cancelled = models.download('tiny', { signal: controller.signal, onProgress: () => controller.abort() });
  await expect(cancelled).rejects.toMatchObject({ name: 'AbortError' });
  expect(await models.isDownloaded('tiny')).toBe(false);
  await models.download('tiny');
  expect(starts).toEqual([0, expect.toSatisfy((start: number) => start > 0)]);
  expectOnlyTheModel(models);
});

test('a download that stalls has reported all that arrived', async () => {
  const large = Buffer.alloc(2e6);
  const { models } = await setUp([sending(large, 1e6)], { bytes: large.length });
  const controller = new AbortController();
  const onProgress = (received: number) => received === 1e6 && controller.abort();
  const stalled = models.download('tiny', { signal: controller.signal, onProgress });
  await expect(stalled).rejects.toMatchObject({ name: 'AbortError' });
});

test('a dropped connection is taken up again', async () => {
  let open: ServerResponse;
  const { models, starts } = await setUp([
    (response, start) => {
      open = response;
      sending(content, half)(response, start);
    },
  ]);
  await models.download('tiny', { onProgress: () => open.destroy() });
  expect(starts).toEqual([0, expect.toSatisfy((start: number) => start > 0)]);
  expectOnlyTheModel(models);
});

test.each<[string, Serve, number]>([
  ['sends the rest', sending(content), half],
  ['ignores the range', (response) => response.end(content), half],
])("a dead process's part is taken over, from a server that %s", async (_name, serve, start) => {
  const { models, starts } = await setUp([serve]);
  writeFileSync(join(models.folder, 'tiny.gguf.2147483646-ab.part'), content.subarray(0, half));
  await models.download('tiny');
  expect(starts).toEqual([start]);
  expectOnlyTheModel(models);
});

test('a second download waits for the first, and shows its progress', async () => {
  let open: ServerResponse;
  const { models, starts } = await setUp([
    (response, start) => {
      open = response;
      sending(content, half)(response, start);
    },
  ]);
  const first = models.download('tiny');
  await vi.waitFor(() => expect(starts).toEqual([0]), { timeout: 30_000 });
  const onProgress = (received: number) => received === half && !open.writableEnded && open.end(content.subarray(half));
  await Promise.all([first, models.download('tiny', { onProgress })]);
  expect(starts).toEqual([0]);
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
  const outfile = join(scratchFolder(), 'program.js');
  buildSync({ stdin: { contents, resolveDir: 'src/providers/local' }, bundle: true, platform: 'node', outfile });
  await Promise.all(Array.from({ length: 3 }, () => promisify(execFile)(process.execPath, [outfile])));
  expectOnlyTheModel(models);
});

test.each<[string, Serve, Partial<CatalogueModel>, RegExp]>([
  ['a refusal', (response) => response.writeHead(403).end(), {}, /refused to send Tiny \(HTTP 403\)\. Set HF_ENDPOINT/],
  ['a busy server', (response) => response.writeHead(503).end(), {}, /HTTP 503\)\. Try again later/],
  ['a login page', (response) => response.end('<html>'), {}, /size is wrong/],
  ['too many bytes', (response) => response.write(content, () => response.end(content)), {}, /size is wrong/],
  ['other bytes', sending(Buffer.alloc(content.length)), {}, /SHA-256 is wrong/],
  ["other bytes than the hub's hash", sending(Buffer.alloc(content.length)), { sha256: undefined }, /SHA-256 is wrong/],
])('%s leaves nothing behind, and the next download works', async (_name, serve, overrides, message) => {
  const { models } = await setUp([serve], overrides);
  await expectUserError(models.download('tiny'), message);
  expect(readdirSync(models.folder)).toEqual([]);
  await models.download('tiny');
  expectOnlyTheModel(models);
});

test('a silent server is given up on', async () => {
  const { models } = await setUp([() => undefined]);
  await expectUserError(models.download('tiny', { idleSeconds: 0.05 }), /no data for 0.05 s/);
});

test('being offline says so', async () => {
  const { models, close } = await setUp();
  close();
  await expectUserError(models.download('tiny'), /ECONNREFUSED.*Check the network/);
});

test('a disk without room says so before anything is requested', async () => {
  const { models, starts } = await setUp([], { bytes: Number.MAX_SAFE_INTEGER });
  await expectUserError(models.download('tiny'), /disk is too full/);
  expect(starts).toEqual([]);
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
