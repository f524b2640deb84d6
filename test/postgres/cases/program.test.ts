import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { chat, passed, programProject } from '../../cases/program-support';
import { onScratch, useDatabase } from '../support/agents';
import { shop } from './shop';

const selling = `tools.add = async ({ body }) => {
  if (!process.env.DATABASE_URL) throw new Error('DATABASE_URL is not set.');
  const client = new (require(${JSON.stringify(createRequire(import.meta.url).resolve('pg'))}).Client)(process.env.DATABASE_URL);
  await client.connect();
  const sql = 'INSERT INTO sale (price) VALUES ($1) RETURNING id, at::text, now()::text';
  return JSON.stringify((await client.query(sql, [body]).finally(() => client.end())).rows);
};`;

test("a program's run is saved, and replays at its time where there is no source", async () => {
  const { user, scratch } = await useDatabase(shop);
  const project = await programProject(selling + chat, {}, { database: onScratch });
  const saved = await project.save(['add:7']);
  expect(saved.result).toMatchObject(passed);
  expect(saved.case.expect.changes.sale.inserted).toMatchObject([{ id: '9007199254740993', price: 7 }]);
  expect(project.read(saved.case.data)).not.toContain('hunter2');
  const kept = await scratch.databases();
  expect(await project.testInClone({ DATABASE_URL: undefined })).toMatchObject([{ ...passed, replayed: true }]);

  const database = [{ sql: 'SELECT at, day FROM sale, books.entry', rows: [['2020-03-01T12:00:00Z', '2020-03-01']] }];
  project.writeCases({
    ask: 'add:7',
    now: '2020-03-01T12:00:00Z',
    expect: { database, said: { contains: ['"now":"2020-03-01'] } },
  });
  expect(await project.test('--live')).toMatchObject([passed]);
  expect([await scratch.databases(), await user.sql('SELECT count(*) FROM sale')]).toEqual([kept, [['0']]]);
});
