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
  expect((await spotter(folder, 'prune', file, '--keep', '0', '--json')).json).toMatchObject({
    conversations: 2,
    snapshots: 1,
  });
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
