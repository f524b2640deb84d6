import { describe, expect, test } from 'vitest';
import type { Cell } from '../../src/core/log/rows';
import { run, select, startWith, succeed, write } from './support';

const numbers = 'CREATE TABLE t(a UNIQUE); INSERT INTO t VALUES (1), (2), (3)';
const noDatabase = { snapshot: null, writes: [] };

describe('results', () => {
  test('no rows still have column names', async () => {
    expect(await run(await startWith(numbers), 'SELECT a AS n FROM t WHERE 0')).toStrictEqual({
      kind: 'done',
      changed: 0,
      rows: { columns: ['n'], rows: [], more: false },
    });
  });

  test.each([
    [{ maxRows: 2 }, [[1], [2]], true],
    [{ maxRows: 3 }, [[1], [2], [3]], false],
    [{ maxBytes: 0 }, [[1]], true],
    [{ maxBytes: 4 }, [[1], [2]], true],
  ])('are cut by %j', async (limits, rows, more) => {
    const outcome = await succeed(await startWith(numbers), 'SELECT a FROM t', limits);
    expect(outcome.rows).toEqual({ columns: ['a'], rows, more });
  });

  test('a cut ends an endless query', async () => {
    const sql = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';
    expect(await select(noDatabase, sql, { maxRows: 2 })).toEqual([[1], [2]]);
  });

  test('a cut RETURNING still writes every row', async () => {
    const outcome = await succeed(await startWith(numbers), 'DELETE FROM t RETURNING a', { maxRows: 1 });
    expect(outcome).toMatchObject({ changed: 3, rows: { rows: [[1]], more: true } });
    expect(outcome.changes?.tables[0]?.rows).toHaveLength(3);
  });

  test('whenEmpty runs only when no row was found or changed', async () => {
    const start = await startWith(numbers);
    const fallback = async (sql: string) =>
      (await succeed(start, sql, { whenEmpty: 'SELECT max(a) FROM t' })).emptyRows?.rows;
    expect(await fallback('SELECT a FROM t WHERE a = 9')).toEqual([[3]]);
    expect(await fallback('DELETE FROM t WHERE a = 9')).toEqual([[3]]);
    expect(await fallback('SELECT a FROM t')).toBeUndefined();
    expect(await fallback('DELETE FROM t WHERE a = 1')).toBeUndefined();
  });

  test("a write to a view counts the view's rows, unless its trigger did nothing", async () => {
    const start = await startWith(`${numbers};
      CREATE TABLE child(a REFERENCES t(a) ON DELETE CASCADE); INSERT INTO child VALUES (1), (1), (2);
      CREATE VIEW "the view" AS SELECT a FROM t;
      CREATE TRIGGER d INSTEAD OF DELETE ON "the view" WHEN OLD.a < 3 BEGIN DELETE FROM t WHERE a = OLD.a; END`);
    const outcome = await succeed(start, 'WITH low(a) AS (VALUES (1), (2)) DELETE FROM main.[The View] WHERE a IN low');
    expect(outcome.changed).toBe(2);
    expect(outcome.changes?.tables.map(({ table, rows }) => `${table} ${rows.length}`)).toEqual(['t 2', 'child 3']);
    expect(await run(start, 'DELETE FROM "the view" WHERE a = 3')).toEqual({ kind: 'done', changed: 0 });
  });

  test("log() is SQLite's own, to base 10", async () => {
    expect(await select(noDatabase, 'SELECT log(100)')).toEqual([[{ real: '2' }]]);
  });
});

describe('parameters', () => {
  test.each<[Cell, string]>([
    [null, 'null'],
    [3_000_000_000, 'integer'],
    [{ integer: '-9223372036854775808' }, 'integer'],
    [0.1, 'real'],
    [{ real: '2' }, 'real'],
    [{ real: '-0' }, 'real'],
    [{ real: '1e+300' }, 'real'],
    [{ real: '-Infinity' }, 'real'],
    ['\ufeffa long text with a mark, a \0 and 😀', 'text'],
    [{ text: '/2E=' }, 'text'],
    [{ blob: '' }, 'blob'],
    [{ blob: 'AP8=' }, 'blob'],
  ])('%j comes back as it went in', async (cell, type) => {
    const { rows } = await succeed(noDatabase, "SELECT :v, typeof(:v), ':v'", { parameters: { ':v': cell } });
    expect(rows).toEqual({ columns: [':v', 'typeof(:v)', "':v'"], rows: [[cell, type, ':v']], more: false });
  });

  test('half a surrogate pair costs no other character', async () => {
    const parameters = { $user: '\ud83d€€' };
    expect(await select(noDatabase, 'SELECT $user', { parameters })).toEqual([['\ufffd€€']]);
  });

  test.each([':id', '?', '@id', '#id', '?2'])('%s with no value is an error, not NULL', async (name) => {
    expect(await run(noDatabase, `SELECT ${name}`, { parameters: { $id: 1 } })).toMatchObject({
      kind: 'error',
      message: expect.stringContaining(`The parameter ${name} has no value`),
    });
  });
});

test("last_insert_rowid() and changes() see the job's statements and nothing else", async () => {
  const start = await startWith(`${numbers}; CREATE TABLE other(id, count)`);
  const next = await write(start, [
    'INSERT INTO t VALUES (7), (8)',
    'INSERT INTO other VALUES (last_insert_rowid(), changes())',
  ]);
  expect(await select(next, 'SELECT *, last_insert_rowid(), changes() FROM other')).toEqual([[5, 2, 0, 0]]);
});

describe('a failed job leaves nothing behind', () => {
  const schema = `${numbers};
    CREATE TABLE child(a REFERENCES t(a));
    CREATE TRIGGER guard BEFORE INSERT ON t WHEN NEW.a = 13 BEGIN SELECT RAISE(ROLLBACK, 'unlucky'); END`;

  test.each([
    ['INSERT INTO t VALUES (2)', 'UNIQUE constraint failed: t.a'],
    ['INSERT OR FAIL INTO t VALUES (8), (2)', 'UNIQUE constraint failed: t.a'],
    ['INSERT OR ROLLBACK INTO t VALUES (2)', 'UNIQUE constraint failed: t.a'],
    ['INSERT INTO t VALUES (13)', 'unlucky'],
    ['INSERT INTO child VALUES (2), (9) RETURNING a', 'FOREIGN KEY constraint failed'],
    ['SELECT b FROM t', 'no such column: b'],
  ])('%s', async (sql, message) => {
    const start = await startWith(schema);
    const outcome = await run(start, ['DELETE FROM t WHERE a = 1', sql], { maxRows: 1 });
    expect(outcome).toEqual({ kind: 'error', message, statement: 1 });
    expect(await select(start, 'SELECT a FROM t')).toEqual([[1], [2], [3]]);
  });
});

test('foreign keys can be off for one job', async () => {
  const start = await startWith(`${numbers}; CREATE TABLE child(a REFERENCES t(a))`);
  expect(await run(start, 'INSERT INTO child VALUES (9)', { foreignKeys: false })).toMatchObject({ changed: 1 });
  expect(await run(start, 'INSERT INTO child VALUES (9)')).toMatchObject({ kind: 'error' });
});

test.each([
  'DELETE FROM t',
  'WITH x AS (SELECT 1) INSERT INTO t SELECT 9 FROM x',
  'DROP TABLE t',
  'ANALYZE',
  'REINDEX',
])('a read-only job refuses %s', async (sql) => {
  expect(await run(await startWith(numbers), sql, { readOnly: true })).toMatchObject({
    kind: 'error',
    message: expect.stringContaining('only reading is allowed'),
  });
});
