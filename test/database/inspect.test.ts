import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/files';
import { bytesOf, database, sourceWith } from './support';

test('gives result columns, whether a statement writes, and errors', async () => {
  const source = sourceWith(
    'CREATE TABLE t(a PRIMARY KEY, b UNIQUE) WITHOUT ROWID; CREATE VIRTUAL TABLE s USING fts4(x)',
  );
  const { tables, facts } = await database.inspect(source, [
    ['SELECT a AS first, * FROM t WHERE a = :a', 'WITH x AS (SELECT 1) DELETE FROM t RETURNING b'],
    ['SELECT c FROM t', 'SELECT x FROM s WHERE x MATCH :q', 'INSERT INTO s VALUES (:x)', 'DROP TABLE IF EXISTS u'],
  ]);
  expect(tables.map(({ name, kind, columns }) => [name, kind, columns.length])).toEqual([
    ['s', 'virtual', 1],
    ['t', 'table', 2],
  ]);
  expect(facts).toEqual([
    [
      { columns: ['first', 'a', 'b'], writes: false, reached: ['t'], written: [] },
      { columns: ['b'], writes: true, reached: ['t'], written: ['t'] },
    ],
    [
      { error: 'no such column: c' },
      { columns: ['x'], writes: false, reached: ['s'], written: [] },
      { columns: [], writes: true, reached: ['s'], written: [] },
      { columns: [], writes: true, reached: [], written: [] },
    ],
  ]);
});

test('later statements see the DDL of their own list only', async () => {
  const source = sourceWith('CREATE TABLE t(a UNIQUE)');
  const lists = [
    ['ALTER TABLE t ADD b', 'CREATE TABLE u AS SELECT * FROM t', 'DROP TABLE t', 'SELECT * FROM u'],
    ['SELECT * FROM t'],
    ['SELECT * FROM u'],
  ];
  for (const _ of ['first', 'cached']) {
    expect((await database.inspect(source, lists)).facts.map((list) => list.at(-1))).toEqual([
      { columns: ['a', 'b'], writes: false, reached: ['u'], written: [] },
      { columns: ['a'], writes: false, reached: ['t'], written: [] },
      { error: 'no such table: u' },
    ]);
  }
});

test('follows the setup script until the file exists, then the file, and writes nothing', async () => {
  const folder = scratchFolder();
  const source = { path: join(folder, 'data.db'), setup: join(folder, 'setup.sql'), foreignKeys: true };
  const names = async () => (await database.inspect(source, [])).tables.map(({ name }) => name);
  writeFileSync(source.setup, 'CREATE TABLE one(a)');
  expect(await names()).toEqual(['one']);
  writeFileSync(source.setup, 'CREATE TABLE second(a)');
  expect(await names()).toEqual(['second']);
  expect(readdirSync(folder)).toEqual(['setup.sql']);
  writeFileSync(source.path, bytesOf('CREATE TABLE third(a)'));
  expect(await names()).toEqual(['third']);
  writeFileSync(source.path, bytesOf('CREATE TABLE third(a); CREATE TABLE fourth(a)'));
  expect(await names()).toEqual(['fourth', 'third']);
});

test("a collation that only the file's own program has does not spoil the rest", async () => {
  const source = sourceWith(`
    CREATE TABLE t(a COLLATE NOCASE UNIQUE); CREATE TABLE u(b); INSERT INTO t VALUES ('x'), ('y');
    PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'spanish')`);
  expect((await database.inspect(source, [['SELECT b FROM u', 'SELECT a FROM t ORDER BY a']])).facts).toEqual([
    [{ columns: ['b'], writes: false, reached: ['u'], written: [] }, { error: 'no such collation sequence: spanish' }],
  ]);
  expect(await database.takeSnapshot(source)).toMatchObject({ bytes: 4 * 4096 });
});
