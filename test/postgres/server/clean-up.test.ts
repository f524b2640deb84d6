import { chmodSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { scratchFolder } from '../../support/files';
import { askCancel } from '../../support/gym';
import { copyPostgresGym, gymScript, onScratch, openOnPostgres, spotter, useDatabase } from '../support/agents';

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
