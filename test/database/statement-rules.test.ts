import { expect, test } from 'vitest';
import { database, run, select, sourceWith, startWith } from './support';

const schema = 'CREATE TABLE t(a)';

test.each([
  ['PRAGMA recursive_triggers = ON', 'PRAGMA is not allowed'],
  ['; /* first */ pragma recursive_triggers = ON', 'PRAGMA is not allowed'],
  ['EXPLAIN QUERY PLAN PRAGMA recursive_triggers = ON', 'PRAGMA is not allowed'],
  ["ATTACH ':memory:' AS other", 'ATTACH is not allowed'],
  ['VACUUM', 'VACUUM is not allowed'],
  ['BEGIN', 'already run as one transaction'],
  ['END', 'already run as one transaction'],
  ['SAVEPOINT a', 'already run as one transaction'],
  ['CREATE TEMP TABLE x(a)', 'temporary table'],
  ['CREATE TABLE "temp".x AS SELECT 1', 'temporary table'],
  ['CREATE TEMPORARY VIEW x AS SELECT 1', 'temporary table'],
  ['CREATE VIRTUAL TABLE temp.x USING fts4(a)', 'temporary table'],
  ['CREATE TRIGGER temp.x AFTER INSERT ON t BEGIN SELECT 1; END', 'temporary table'],
  ['SELECT 1; DELETE FROM t', 'holds 2 statements'],
  ['CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT 1; END; COMMIT', 'holds 2 statements'],
  ['DELETE FROM t\0 WHERE a = 1', 'NUL character'],
  [' -- nothing\n;', 'is empty'],
  ['SELECT total_changes()', 'Use changes()'],
  ['SELECT * FROM pragma_optimize', 'Use ANALYZE'],
])('%j is refused by run and by inspect', async (sql, reason) => {
  const start = await startWith(schema);
  const message = expect.stringContaining(reason);
  expect(await run(start, sql)).toEqual({ kind: 'error', message, statement: 0 });
  expect((await database.inspect(sourceWith(schema), [[sql]])).facts).toEqual([[{ error: message }]]);
  expect(await select(start, 'SELECT * FROM pragma_recursive_triggers')).toEqual([[0]]);
});

test.each([
  "SELECT name FROM pragma_table_info('t')",
  "SELECT ';', 'PRAGMA', 1 AS total_changes; -- done",
  'EXPLAIN QUERY PLAN SELECT * FROM t',
  'CREATE TABLE temp(a)',
  'CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT CASE 1 WHEN 1 THEN 2 END; SELECT 2; END;',
])('%j is allowed', async (sql) => {
  expect(await run(await startWith(schema), sql)).toMatchObject({ kind: 'done' });
});
