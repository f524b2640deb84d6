import { expect, test } from 'vitest';
import { adopt, database, run, select, startWith, succeed, write } from './support';

const aSnapshot = expect.stringMatching(/^[0-9a-f]{64}$/);

test('a schema change stores a snapshot, and still reports its schema and rows', async () => {
  const start = await write(await startWith('CREATE TABLE t(a, b, c)'), 'INSERT INTO t VALUES (1, 2, 3)');
  const outcome = await succeed(start, [
    'UPDATE t SET a = 5',
    'ALTER TABLE t DROP COLUMN b',
    'ALTER TABLE t RENAME COLUMN a TO z',
    'CREATE TABLE u(x)',
    'INSERT INTO u VALUES (9)',
  ]);
  expect(outcome).toEqual({
    kind: 'done',
    changed: 2,
    changes: {
      snapshot: aSnapshot,
      schema: [
        { type: 'table', name: 't', before: 'CREATE TABLE t(a, b, c)', after: 'CREATE TABLE t(z, c)' },
        { type: 'table', name: 'u', after: 'CREATE TABLE u(x)' },
      ],
      tables: [
        { table: 't', columns: ['z', 'c'], rows: [{ key: [1], before: [1, 3], after: [5, 3] }] },
        { table: 'u', columns: ['x'], rows: [{ key: [1], after: [9] }] },
      ],
    },
  });
  const later = await write(adopt(start, outcome), 'UPDATE t SET c = 4');
  expect(await select(start, 'SELECT * FROM t')).toEqual([[1, 2, 3]]);
  expect(await select(later, 'SELECT * FROM t, u')).toEqual([[5, 4, 9]]);
});

test('a dropped table reports the rows that went with it by cascade', async () => {
  const start = await startWith(`
    CREATE TABLE parent(id INTEGER PRIMARY KEY); CREATE TABLE child(id REFERENCES parent ON DELETE CASCADE);
    INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)`);
  expect((await succeed(start, 'DROP TABLE parent')).changes).toEqual({
    snapshot: aSnapshot,
    schema: [{ type: 'table', name: 'parent', before: 'CREATE TABLE parent(id INTEGER PRIMARY KEY)' }],
    tables: [{ table: 'child', columns: ['id'], rows: [{ key: [1], before: [1] }] }],
  });
});

test('rows written before a table is renamed are reported under its new name', async () => {
  const start = await startWith('CREATE TABLE t(a); INSERT INTO t VALUES (1), (2)');
  const outcome = await succeed(start, [
    'DELETE FROM t WHERE a = 1',
    'ALTER TABLE t RENAME TO u',
    'UPDATE u SET a = 3',
  ]);
  expect(outcome.changes?.tables).toEqual([
    {
      table: 'u',
      columns: ['a'],
      rows: [
        { key: [1], before: [1] },
        { key: [2], before: [2], after: [3] },
      ],
    },
  ]);
});

test('DDL that does nothing stores nothing', async () => {
  const start = await startWith('CREATE TABLE t(a)');
  const statements = ['CREATE TABLE IF NOT EXISTS t(a)', 'DROP TABLE IF EXISTS u'];
  expect(await run(start, statements)).toStrictEqual({ kind: 'done', changed: 0 });
});

test('an agent with no database can make tables', async () => {
  const empty = { snapshot: null, writes: [] };
  const made = await write(empty, 'CREATE TABLE t AS SELECT 1 AS a');
  expect(await select(made, 'SELECT a FROM t')).toEqual([[1]]);
  expect(await database.tables(empty)).toEqual([]);
});

test('ANALYZE belongs to its branch', async () => {
  const start = await startWith('CREATE TABLE t(a UNIQUE); INSERT INTO t VALUES (1); ANALYZE');
  const analyzed = await write(start, ['INSERT INTO t VALUES (2)', 'ANALYZE']);
  expect(await select(analyzed, 'SELECT stat FROM sqlite_stat1')).toEqual([['2 1']]);
  expect(await select(start, 'SELECT stat FROM sqlite_stat1')).toEqual([['1 1']]);
});

test('a virtual table written through a trigger goes back too', async () => {
  const start = await startWith(`
    CREATE TABLE note(body); CREATE VIRTUAL TABLE search USING fts4(body);
    CREATE TRIGGER i AFTER INSERT ON note BEGIN INSERT INTO search VALUES (NEW.body); END`);
  const outcome = await succeed(start, "INSERT INTO note VALUES ('heavy squat')");
  expect(outcome.changes).toEqual({
    snapshot: aSnapshot,
    unlisted: ['search'],
    tables: [{ table: 'note', columns: ['body'], rows: [{ key: [1], after: ['heavy squat'] }] }],
  });
  const find = "SELECT body FROM search WHERE body MATCH 'squat'";
  const next = adopt(start, outcome);
  expect(await select(next, find, { readOnly: true })).toEqual([['heavy squat']]);
  expect(await select(start, find)).toEqual([]);
  expect(await select(await write(next, 'DELETE FROM search'), find)).toEqual([]);
  expect(await run(start, 'DELETE FROM search')).toStrictEqual({ kind: 'done', changed: 0 });
});

test('a table whose module is missing says so, and the other tables work', async () => {
  const start = await startWith(`
    CREATE TABLE t(a); PRAGMA writable_schema = ON;
    INSERT INTO sqlite_schema VALUES ('table', 'search', 'search', 0, 'CREATE VIRTUAL TABLE search USING vec0(a)')`);
  expect(await run(start, 'SELECT * FROM search')).toMatchObject({ message: expect.stringContaining('has no vec0') });
  await expect(database.page(start, 'search', 0, 1)).rejects.toThrow('has no vec0');
  expect((await database.tables(start)).map(({ name, kind }) => `${kind} ${name}`)).toEqual([
    'virtual search',
    'table t',
  ]);
  expect(await select(await write(start, 'INSERT INTO t VALUES (1)'), 'SELECT a FROM t')).toEqual([[1]]);
});
