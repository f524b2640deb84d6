import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import { scratchFolder } from '../support/files';
import { meddle, needsNodeSqlite, stateOf, withFile } from './live-support';
import { runPlainly } from './plain-database';
import { bytesOf, checkedOut, database, select, sourceWith, startWith, userError, within, write } from './support';

const schema = "CREATE TABLE t(a); INSERT INTO t VALUES ('x'), (1)";

async function saved(state: DataState) {
  const { path, changes } = await checkedOut(state);
  return {
    path,
    edit: (...statements: string[]) => writeFileSync(path, runPlainly(readFileSync(path), statements) ?? ''),
    changes,
  };
}

test('saveAs writes the branch, which goes on working, and leaves no draft', async () => {
  const state = await write(await startWith(schema), 'DELETE FROM t WHERE a = 1');
  const path = join(scratchFolder(), 'copy.db');
  await database.saveAs(state, path);
  expect(await select(await write(state, 'INSERT INTO t VALUES (2)'), 'SELECT * FROM t')).toEqual([['x'], [2]]);
  expect(await select(await stateOf({ path, foreignKeys: true }), 'SELECT * FROM t')).toEqual([['x']]);
  expect(readdirSync(dirname(path))).toEqual(['copy.db']);
});

test.for(['', '-wal', '-journal'])('saveAs refuses a path where "%s" is taken', async (suffix) => {
  const folder = scratchFolder();
  const path = join(folder, 'new.db');
  writeFileSync(path + suffix, 'theirs');
  await expect(database.saveAs(await startWith(schema), path)).rejects.toEqual(userError(/Choose another name/));
  expect(readdirSync(folder)).toEqual([`new.db${suffix}`]);
  expect(readFileSync(path + suffix, 'utf8')).toBe('theirs');
});

test('an agent with no database gets an empty one', async () => {
  const file = await saved({ snapshot: null, writes: [] });
  expect(await file.changes()).toBeUndefined();
  file.edit('CREATE TABLE made(a)');
  expect(await file.changes()).toMatchObject({ snapshot: expect.any(String), schema: [{ name: 'made' }] });
});

test('a checkout gives net changes, and sees a change of type or of case alone', async () => {
  const file = await saved(await startWith(schema.replace('(a)', '(a COLLATE NOCASE)')));
  file.edit('INSERT INTO t VALUES (3)', 'DELETE FROM t WHERE a = 3');
  expect(await file.changes()).toBeUndefined();
  file.edit("UPDATE t SET a = iif(a = 1, 1.0, 'X')");
  const rows = [
    { key: [1], before: ['x'], after: ['X'] },
    { key: [2], before: [1], after: [{ real: '1' }] },
  ];
  expect(await file.changes()).toEqual({ tables: [{ table: 't', columns: ['a'], rows }] });
});

test.for([
  'PRAGMA user_version = 2',
  'ANALYZE',
  "INSERT INTO search VALUES ('word')",
  'INSERT INTO odd VALUES (1, 2, 3)',
])('%s needs a snapshot', async (sql) => {
  const file = await saved(
    await startWith(`${schema}; CREATE VIRTUAL TABLE search USING fts4; CREATE TABLE odd(rowid, _rowid_, oid)`),
  );
  file.edit(sql);
  expect(await file.changes()).toMatchObject({ tables: [], snapshot: expect.any(String) });
});

test('a deleted or damaged file is reported', async () => {
  const { path, changes } = await saved(await startWith(schema));
  writeFileSync(path, readFileSync(path).fill(7, 4096));
  await expect(changes()).rejects.toEqual(userError(/corrupt/));
  truncateSync(path, 5000);
  await expect(changes()).rejects.toEqual(userError(/truncated/));
  rmSync(path);
  await expect(changes()).rejects.toEqual(userError(/was deleted/));
});

test('a log that is empty or holds no commit is no obstacle', async () => {
  const { path, changes } = await saved(await startWith(schema));
  writeFileSync(path, bytesOf(`${schema}, (2)`).fill(2, 18, 20));
  writeFileSync(`${path}-wal`, '');
  expect((await changes())?.tables[0]?.rows).toEqual([{ key: [3], after: [2] }]);
  writeFileSync(`${path}-wal`, 'pages');
  expect((await changes())?.tables[0]?.rows).toEqual([{ key: [3], after: [2] }]);
});

test('hasChanged follows the data, and not the files that a reader leaves', async () => {
  const source = sourceWith(schema);
  const snapshot = await database.takeSnapshot(source);
  writeFileSync(`${source.path}-wal`, '');
  writeFileSync(`${source.path}-shm`, 'index');
  expect(await database.hasChanged(source, snapshot)).toBe(false);
  writeFileSync(source.path, bytesOf(`${schema}; DELETE FROM t`));
  expect(await database.hasChanged(source, snapshot)).toBe(true);
  rmSync(source.path);
  expect(await database.hasChanged(source, snapshot)).toBe(true);
});

test('takeSnapshot reports rising progress, up to 1, unless the file is small', async () => {
  const fractions: number[] = [];
  await database.takeSnapshot(sourceWith(schema), { onProgress: (fraction) => fractions.push(fraction) });
  expect(fractions).toEqual([]);
  await database.takeSnapshot(sourceWith('CREATE TABLE t AS SELECT zeroblob(20e6)'), {
    onProgress: (fraction) => fractions.push(fraction),
  });
  expect(fractions.length).toBeGreaterThan(4);
  expect(fractions).toEqual([...new Set(fractions)].sort((a, b) => a - b));
  expect(fractions.at(-1)).toBe(1);
});

describe('with node:sqlite', () => {
  needsNodeSqlite();

  test.for([
    ['-wal', 'PRAGMA journal_mode = WAL; INSERT INTO t VALUES (2)'],
    [
      '-journal',
      'INSERT INTO t VALUES (2); PRAGMA cache_size = 1; BEGIN; DELETE FROM t; INSERT INTO t VALUES (zeroblob(5e5))',
    ],
  ] as const)('of a program that crashed and left a %s, the committed rows count', async ([suffix, sql]) => {
    const state = await startWith(schema);
    const [running, crashed] = [await saved(state), await saved(state)];
    withFile(running, (file) => {
      file.exec(sql);
      for (const ending of ['', suffix]) copyFileSync(running.path + ending, crashed.path + ending);
    });
    expect((await crashed.changes())?.tables[0]?.rows).toEqual([{ key: [3], after: [2] }]);
  });

  test.for(['CREATE TABLE t(a); CREATE INDEX i ON t(mine(a))', 'CREATE TABLE t(a, b AS (mine(a)) STORED)'])(
    "rows that need the program's own function are kept as a snapshot: %s",
    async (script) => {
      const asOwner = (target: { path: string }, sql: string) =>
        withFile(target, (file) => {
          file.function('mine', { deterministic: true }, (value) => value);
          file.exec(sql);
        });
      const source = sourceWith('CREATE TABLE other(a)');
      asOwner(source, script);
      const file = await saved(await stateOf(source));
      asOwner(file, 'INSERT INTO t(a) VALUES (7)');
      const snapshot = (await file.changes())?.snapshot ?? null;
      expect(await select({ snapshot, writes: [] }, 'SELECT a FROM t')).toEqual([[7]]);
    },
  );

  test('a file with FTS4 gives rows for its other tables, and a snapshot once the index is written', async () => {
    const source = sourceWith(schema);
    meddle(source, 'CREATE VIRTUAL TABLE search USING fts4(a)');
    const file = await saved(await stateOf(source));
    meddle(file, 'INSERT INTO t VALUES (2)');
    expect(await file.changes()).toEqual({ tables: [expect.objectContaining({ table: 't' })] });
    meddle(file, "INSERT INTO search VALUES ('word')");
    expect(await file.changes()).toEqual({
      tables: [expect.objectContaining({ table: 't' })],
      snapshot: expect.any(String),
      unlisted: ['search'],
    });
  });
});

test('a write shows that is made the moment the copy appears', async () => {
  const state = await startWith(schema);
  const edited = runPlainly(bytesOf(schema), ['DELETE FROM t WHERE a = 1']);
  const checkout = database.checkout('copy.db');
  onTestFinished(() => checkout.release());
  const restored = checkout.restore(state);
  while (!existsSync(checkout.address)) await setImmediate();
  writeFileSync(checkout.address, edited);
  await restored;
  expect(await checkout.holds(state)).toBe(false);
  expect(await checkout.changes(state, within(30).signal)).toMatchObject({ tables: [{ rows: [{ before: [1] }] }] });
});
