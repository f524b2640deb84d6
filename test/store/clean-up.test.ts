import { cpSync, existsSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fold } from '../../src/core/log/fold';
import { FolderStore } from '../../src/store/folder-store';
import { open, openWith } from '../support/agent';
import { scratchFolder } from '../support/files';
import { copyGym } from '../support/gym';

/** Runs both kinds of clean-up, as another agent of the folder, once every snapshot is old enough to be taken. */
async function cleanUp(folder: string) {
  const images = join(folder, '.spotter', 'images');
  const unused = join(images, `${'0'.repeat(64)}.sqlite`);
  const store = new FolderStore(join(folder, 'other.agent.yaml'));
  const deleteConversation = async () => store.delete((await store.create()).tree.id);
  for (const run of [() => store.tidyAfter('1'.repeat(64)), deleteConversation]) {
    writeFileSync(unused, '');
    for (const name of readdirSync(images)) utimesSync(join(images, name), 0, 0);
    await run();
    expect(existsSync(unused)).toBe(false);
  }
  return readdirSync(images);
}

/** The rows after each event of each conversation, read by a process that has nothing loaded. */
async function everyState(file: string) {
  const { controller } = open(file);
  const found = {};
  for (const { log } of await controller.list()) {
    for (const branch of log.tree.branches) {
      for (const event of log.tree.path(branch)) {
        const { data } = fold(log.tree.pathTo(event));
        const tables = await controller.data.tables(data);
        found[event.id] = await Promise.all(tables.map(({ name }) => controller.data.page(data, name, 0, 100)));
      }
    }
  }
  expect(Object.keys(found).length).toBeGreaterThan(5);
  return found;
}

const fixtures = {
  'format-1': copyGym,
  'format-1-authors': (folder: string) => join(folder, 'notes.agent.yaml'),
  'format-1-refusals': (folder: string) => join(folder, 'notes.agent.yaml'),
};

test.for(Object.keys(fixtures))('every state of %s survives clean-up', async (name) => {
  const folder = scratchFolder();
  cpSync(join('test', 'fixtures', name), folder, { recursive: true });
  renameSync(join(folder, 'store'), join(folder, '.spotter'));
  const file = fixtures[name](folder);
  const before = await everyState(file);
  await cleanUp(folder);
  expect(await everyState(file)).toEqual(before);
});

/** Three snapshots: the start, a step that changed the schema, and the preview of a step that is held. */
async function withThreeSnapshots() {
  const tools = ['one', 'two'].map((name) => ({ name, description: name, sql: `CREATE TABLE ${name} AS SELECT 1` }));
  const agent = await openWith({ tools });
  agent.server.reply({ calls: tools.map(({ name }) => ({ name, input: {} })) }, { text: 'Done.' });
  const { branch } = await agent.ask('Make two tables');
  await agent.answer(branch, { action: 'approve' });
  return { ...agent, branch, log: (await agent.controller.open(branch)).file };
}

test("every state of today's format survives clean-up, a held preview's too", async () => {
  const { file, folder, branch } = await withThreeSnapshots();
  const before = await everyState(file);
  expect(await cleanUp(folder)).toHaveLength(3);
  expect(await everyState(file)).toEqual(before);
  const { answer, rows } = open(file);
  await answer(branch, { action: 'approve' });
  expect(await rows(branch, 'two')).toEqual(['1']);
});

test.for([
  [
    'a newer format that names them otherwise',
    (text) => text.replace(/:\d+,/, ':99,').replaceAll('"snapshot"', '"id"'),
  ],
  ['damaged lines', (text) => text.replaceAll('}\n', '\n')],
  ['spaces after its colons', (text) => text.replaceAll('":', '": ')],
])('a log with %s keeps its snapshots', async ([, rewrite]) => {
  const { folder, log } = await withThreeSnapshots();
  writeFileSync(log, rewrite(readFileSync(log, 'utf8')));
  expect(await cleanUp(folder)).toHaveLength(3);
});
