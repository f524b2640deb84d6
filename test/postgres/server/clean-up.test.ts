import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { askCancel } from '../../support/gym';
import {
  copyPostgresGym,
  gymScript,
  onScratch,
  openOnPostgres,
  spotter,
  useDatabase,
  writePostgresAgent,
} from '../support/agents';
import { soon } from './support';

test('a copy outlasts a live snapshot, and goes with a newer copy or its last conversation', async () => {
  const tools = [{ name: 'empty', description: 'Deletes all.', sql: 'DELETE FROM note' }];
  const { controller, scratch, folder, server, ask } = await openOnPostgres({ tools }, 'CREATE TABLE note (n int)');
  const agent = await controller.agent();
  const images = join(folder, '.spotter', 'images');
  const take = async (need?: string) => {
    const taken = await controller.takeSnapshot(agent, { need });
    for (const name of readdirSync(images)) utimesSync(join(images, name), 0, 0);
    return taken.snapshot;
  };
  const first = await take();
  await take('reading');
  expect(await take()).toBe(first);
  const second = await take('fresh');
  expect(await scratch.databases()).toEqual([expect.stringContaining(second.slice(0, 12))]);

  server.reply({ text: 'Hello.' });
  await controller.delete((await ask('Hello')).branch);
  expect(await scratch.databases()).toEqual([]);
});

test('list counts a shared copy once, and needs neither server', async () => {
  const tools = [{ name: 'empty', description: 'Deletes all.', sql: 'DELETE FROM note' }];
  const rows = 'CREATE TABLE note AS SELECT generate_series(1, 50000) AS n';
  const { file, folder, server, ask } = await openOnPostgres({ tools }, rows);
  server.reply({ text: 'One.' }, { text: 'Two.' });
  const [first, second] = [await ask('First'), await ask('Second')];
  writeFileSync(file, 'spotter: 1\ndatabase: { urlEnv: NOT_SET }\n');
  const { conversations, bytes } = (await spotter(folder, ['list', file, '--json'])).json;
  expect(conversations.map(({ id }) => id)).toEqual([second.branch, first.branch]);
  const [one, other] = conversations;
  expect(one.sharedBytes).toBeGreaterThan(1e6);
  expect(bytes).toBe(one.bytes + other.bytes + one.sharedBytes);
});

const notes = 'CREATE TABLE note (n int)';
const toolFor = (sql: string | string[]) => ({ name: 'use', description: 'Uses the notes.', sql });

test('calls that only read leave no more snapshots each time, and keep the copy that writing agents share', async () => {
  const [folder, { scratch }] = [scratchFolder(), await useDatabase(notes)];
  const filesAfter = async (sql: string) => {
    await spotter(folder, ['call', writePostgresAgent(folder, { tools: [toolFor(sql)] }), 'use', '--approve']);
    return readdirSync(join(folder, '.spotter', 'images'));
  };
  const [copied, once] = [await filesAfter('DELETE FROM note'), await filesAfter('TABLE note')];
  const twice = await filesAfter('TABLE note');
  expect([twice.length, twice]).toEqual([once.length, expect.arrayContaining(copied)]);
  expect(await scratch.databases()).toHaveLength(1);
});

test('prune drops the copies of a .spotter that was deleted, and not those of a project that was moved', async () => {
  const [root, { scratch }] = [scratchFolder(), await useDatabase(notes)];
  const folder = join(root, 'project');
  const copyInNewProject = async () => {
    mkdirSync(folder);
    const file = writePostgresAgent(folder, { tools: [toolFor('DELETE FROM note')] });
    await spotter(folder, ['call', file, 'use', '--approve']);
    return file;
  };
  await copyInNewProject();
  renameSync(folder, join(root, 'moved'));
  const moved = await scratch.databases();
  const file = await copyInNewProject();
  rmSync(join(folder, '.spotter'), { recursive: true });
  expect((await spotter(folder, ['prune', file, '--json'])).json).toMatchObject({ databases: 1, warnings: [] });
  expect([moved.length, await scratch.databases()]).toEqual([1, moved]);
});

test('prune frees the folder and the server of cases that were killed, and not of ones that run', async () => {
  const [folder, temporary] = [scratchFolder(), scratchFolder()];
  const tools = [toolFor(['DELETE FROM note', 'SELECT pg_sleep(600)'])];
  const entry = { tools, model: { provider: 'script' }, database: { urlEnv: 'NONE' }, limits: { toolSeconds: 600 } };
  const agent = writePostgresAgent(folder, entry);
  const files = {
    'notes.sql': notes,
    'test.script.yaml': stringify({ spotter: 1, turns: [{ replies: [{ calls: [{ tool: 'use', input: {} }] }] }] }),
    'own.cases.yaml': stringify({
      spotter: 1,
      agent,
      cases: [{ name: 'hangs', data: 'notes.sql', ask: 'Go', approve: true, expect: { calls: [] } }],
    }),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  chmodSync(temporary, 0o1777);
  const env = { TMPDIR: temporary };
  const prune = async () => (await spotter(folder, ['prune', agent, '--json'], env)).json.folders;
  const { child, result } = start(process.execPath, [join(dist, 'cli.js'), 'test', '--live'], { cwd: folder, env });
  const isCopied = (cases: string) => readdirSync(join(temporary, cases)).some((name) => name.endsWith('.json'));
  await expect.poll(() => readdirSync(temporary).some((name) => /cases/.test(name) && isCopied(name)), soon).toBe(true);
  expect(await prune()).toBe(0);
  child.kill('SIGKILL');
  await result;
  expect(await prune()).toBe(1);
  await expect.poll(() => readdirSync(temporary), soon).toEqual([]);
});

test("a crash cannot empty a copy's unlogged tables", async () => {
  const script = `CREATE UNLOGGED TABLE child (parent int); CREATE UNLOGGED TABLE parent (id int PRIMARY KEY);
    ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES parent`;
  const sql = ['DELETE FROM child', `SELECT count(*) AS n FROM pg_class WHERE relpersistence = 'u'`];
  const { file, folder, user } = await openOnPostgres(
    { tools: [{ name: 'count', description: 'Counts.', sql }] },
    script,
  );
  const call = async () => (await spotter(folder, ['call', file, 'count', '--approve', '--json'])).stdout;
  expect(JSON.parse(JSON.parse(await call()).text)).toEqual([{ n: 0 }]);
  await user.sql(
    'ALTER TABLE child ADD UNIQUE (parent); ALTER TABLE parent ADD FOREIGN KEY (id) REFERENCES child (parent)',
  );
  expect(await call()).toContain('refer to each other in a circle');
});

test.for([
  ['a scratch server', onScratch],
  ['a private server', { urlEnv: 'DATABASE_URL' }],
])('cases on %s leave nothing behind', async ([, database]) => {
  const [folder, temporary, { scratch }] = [scratchFolder(), scratchFolder(), await useDatabase(gymScript)];
  const agent = copyPostgresGym(folder, database);
  const cases = [
    { name: 'baja', ask: askCancel, approve: true, expect: { calls: [{ tool: 'cancelar_inscripcion' }] } },
  ];
  writeFileSync(join(folder, 'own.cases.yaml'), stringify({ spotter: 1, agent, cases }));
  chmodSync(temporary, 0o1777);
  const { stdout, stderr, status } = await spotter(folder, ['test', 'own.cases.yaml', '--live', '--model', 'script'], {
    TMPDIR: temporary,
  });
  expect(status, stdout + stderr).toBe(0);
  expect([readdirSync(temporary), await scratch.databases()]).toEqual([[], []]);
});
