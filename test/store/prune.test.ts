import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FolderStore } from '../../src/store/folder-store';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { askR002, copyGym } from '../support/gym';

/** With no PostgreSQL to be found. */
const spotter = (cwd: string, ...parameters: string[]) =>
  start(process.execPath, [join(dist, 'cli.js'), ...parameters], { cwd, env: { SPOTTER_POSTGRES: cwd } }).result;
const id = (digit: string) => digit.repeat(64);

function put(images: string, files: Record<string, string>, time = 0) {
  mkdirSync(images, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(images, name), text);
    utimesSync(join(images, name), time, time);
  }
}

test('prune frees what nothing needs, and keeps the newest conversations and one that is in use', async () => {
  const folder = scratchFolder();
  const [file, images] = [copyGym(folder), join(folder, '.spotter', 'images')];
  const branches = [];
  while (branches.length < 3)
    branches.push((await spotter(folder, 'run', file, askR002, '--model', 'script', '--json')).json.branch);
  const [needed] = readdirSync(images);
  put(images, { [`${id('1')}.sqlite`]: 'x'.repeat(5000), 'killed.tmp': 'x'.repeat(2000) });
  put(images, { [`${id('2')}.sqlite`]: '', 'busy.tmp': '' }, Date.now() / 1000 + 3600);

  // As if this process were starting a conversation.
  await new FolderStore(file).prepare();
  const plain = await spotter(folder, 'prune', file);
  expect([plain.status, plain.stdout]).toEqual([0, expect.stringMatching(/^Freed .*: 1 snapshot, 1 unfinished file/)]);
  expect(plain.stderr).toContain('Kept 1 snapshot');
  expect(readdirSync(images).sort()).toEqual([needed, `${id('2')}.sqlite`, 'busy.tmp'].sort());

  const store = new FolderStore(file);
  const release = await (await store.open(branches[0])).lock();
  const busy = await spotter(folder, 'prune', file, '--keep', '1', '--json');
  expect([busy.status, busy.json.conversations]).toEqual([1, 1]);
  expect(busy.stderr).toContain(`The conversation ${branches[0]} was kept.`);
  expect((await store.ids()).sort()).toEqual([branches[0], branches[2]].sort());
  release();
  // The last conversation on the data goes just as another is starting on it.
  await store.prepare();
  const last = await spotter(folder, 'prune', file, '--keep', '0', '--json');
  expect([last.json.conversations, readdirSync(images)]).toEqual([2, expect.arrayContaining([needed])]);
});

test('a new snapshot goes at once when the process that took it has ended', async () => {
  const folder = scratchFolder();
  const [file, root] = [copyGym(folder), join(folder, '.spotter')];
  await spotter(folder, 'call', file, 'consultar_rutina', '{"rutina_id":"R002"}');
  expect(readdirSync(join(root, 'images'))).toHaveLength(1);
  expect((await spotter(folder, 'prune', file, '--json')).json).toMatchObject({ snapshots: 1, tooNew: 0 });
  expect(readdirSync(root).sort()).toEqual(['.gitignore', 'conversations', 'images']);
});

test('a snapshot stays for as long as the turn that may have taken it runs', async () => {
  const store = new FolderStore(copyGym(scratchFolder()));
  const log = await store.create();
  const release = await log.lock();
  utimesSync(`${log.file}.lock`, 1000, 1000);
  put(store.snapshotFolder, { [`${id('1')}.sqlite`]: '' }, 999);
  put(store.snapshotFolder, { [`${id('2')}.sqlite`]: '' }, 900);
  await store.tidyAfter(id('f'));
  expect(await store.prune()).toMatchObject({ snapshots: 0, tooNew: 1 });
  release();
  expect(await store.prune()).toMatchObject({ snapshots: 1, tooNew: 0 });
});

test('a wrong number or path is refused, and an agent with nothing stored gets no folder', async () => {
  const folder = scratchFolder();
  const file = copyGym(folder);
  for (const wrong of [[file, '--keep', '-1'], [file, '--keep', ''], ['other.agent.yaml']])
    expect((await spotter(folder, 'prune', ...wrong)).status).toBe(2);
  expect((await spotter(folder, 'prune', file)).status).toBe(0);
  expect(existsSync(join(folder, '.spotter'))).toBe(false);
});

test("all of a snapshot's files go together, and one that another is built on stays", async () => {
  const store = new FolderStore(copyGym(scratchFolder()));
  const images = store.snapshotFolder;
  writeFileSync((await store.create()).file, id('a'));
  const kept = {
    [`${id('a')}.postgres.json`]: id('b'),
    [`${id('b')}.postgres.json`]: id('c'),
    [`${id('c')}.postgres.json`]: '',
  };
  put(images, { ...kept, [`${id('d')}.postgres.json`]: '', [`${id('d')}.sql`]: '', [`${id('e')}.sqlite`]: '' });
  await store.tidyAfter(id('f'), 'sqlite');
  expect(readdirSync(images)).toHaveLength(5);
  await store.tidyAfter(id('f'), 'postgres');
  expect(readdirSync(images).sort()).toEqual(Object.keys(kept));
});
