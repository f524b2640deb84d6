import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import initSqlJs from 'sql.js';
import { expect, test } from 'vitest';
import { FolderStore } from '../../src/store/folder-store';
import { filesIn, logFolder, scripted, spotter } from '../faults/support';
import { open, resultTexts } from '../support/agent';
import { scratchFolder } from '../support/files';

const sqlJs = await initSqlJs();
const sizeOf = (folder: string) => Object.values(filesIn(folder)).join('').length;

/** Four conversations, oldest first, after each of which another program has added a row. */
async function withFourStates(padding: number) {
  const folder = scratchFolder();
  const setup = `CREATE TABLE notes (body); CREATE TABLE photo AS SELECT randomblob(${padding})`;
  const tools = [{ name: 'count', sql: 'SELECT count(*) AS n FROM notes', result: '{n}' }];
  const file = scripted([{ calls: [{ tool: 'count' }] }, { text: 'Done.' }], { tools }, folder, setup);
  const [agent, path] = [open(file), join(folder, 'test.db')];
  const reports = [];
  while (reports.length < 4) {
    reports.push(await agent.ask(`Question ${reports.length}`));
    writeFileSync(path, new sqlJs.Database(readFileSync(path)).run("INSERT INTO notes VALUES ('new')").export());
  }
  return { ...agent, reports, images: join(folder, '.spotter', 'images'), fileBytes: statSync(path).size };
}

async function countOnRerun(file: string, { steps }) {
  return resultTexts(await open(file).run({ kind: 'rerun', step: steps[1].id }))[0];
}

test.for([1, 2e6])(
  'four states cost one image and little more, until the last goes (%i bytes of padding)',
  async (padding) => {
    const { file, reports, images, fileBytes, prune } = await withFourStates(padding);
    expect(sizeOf(images) - fileBytes).toBeLessThan(1500);
    expect(await countOnRerun(file, reports[1])).toBe('1');
    expect(await prune(1)).toMatchObject({ conversations: 3, snapshots: 2 });
    expect(await countOnRerun(file, reports[1])).toBe('1');
    await prune(0);
    expect(readdirSync(images)).toEqual([]);
  },
);

test('list counts shared data once, in the order that prune keeps, whatever the agent file holds', async () => {
  const { file, reports, images, fileBytes, run } = await withFourStates(2e5);
  const ids = reports.map(({ branch }) => branch).reverse();
  const fork = await run({ kind: 'rerun', step: reports[3].steps[1].id });
  writeFileSync(file, 'spotter: 1\ntools: [');
  // As a copy of the folder would, this gives the files' times another order.
  for (const [at, id] of ids.entries()) utimesSync(join(logFolder(file), `${id}.jsonl`), at, at);

  const { conversations, bytes } = (await spotter(file, 'list', '--json')).json;
  expect(conversations.map(({ id }) => id)).toEqual(ids);
  expect(conversations[0]).toMatchObject({
    title: 'Question 3',
    branches: [ids[0], fork.branch],
    sharedBytes: fileBytes,
  });
  expect(bytes).toBe(sizeOf(images) + sizeOf(logFolder(file)));
  const { stdout } = await spotter(file, 'list');
  expect(stdout).toMatch(new RegExp(`^${ids[0]} .* kB shared +Question 3\n  branches: ${ids[0]}, ${fork.branch}\n`));
  expect(stdout).toMatch(/4 conversations, \d+ kB in all\.\n$/);

  const pruned = (await spotter(file, 'prune', '--keep', '2', '--json')).json;
  expect((await new FolderStore(file).ids()).sort()).toEqual(ids.slice(0, 2).sort());
  expect(pruned.bytes).toBeGreaterThanOrEqual(conversations[2].bytes + conversations[3].bytes);
});

test('an unreadable conversation is listed, and one that a kill left empty takes no kept place', async () => {
  const file = scripted([{ text: 'Done.' }]);
  const { branch } = await open(file).ask('Go');
  const store = new FolderStore(file);
  const newer = (await store.create()).file;
  writeFileSync(newer, '{"spotter":99}\n');
  utimesSync(newer, 0, 0);
  await store.create();
  expect((await new FolderStore(file).inventory()).conversations).toMatchObject([
    { id: branch, error: null },
    { branches: [], error: expect.stringContaining('format 99') },
  ]);
  expect((await store.prune(1)).conversations).toBe(1);
  expect(await store.ids()).toContain(branch);
  await expect(new FolderStore(join(dirname(file), 'other.agent.yaml')).inventory()).rejects.toThrow('does not exist');
});
