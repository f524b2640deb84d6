import { expect, test } from 'vitest';
import { dialectOf } from '../../../src/data/dialects';
import { explainSqlError } from '../../../src/data/sql/sql-errors';
import { database, run, select, succeed } from '../support/engine';
import { share } from './shared-database';

const { state, live, source } = await share(`
  CREATE TYPE level AS ENUM ('low', 'high');
  CREATE TABLE item (id int PRIMARY KEY, code text, level level, price numeric, weight real, flag smallint, day date,
    at timestamp, tags text[], data jsonb, big bigint);
  INSERT INTO item VALUES
    (1, '7', 'low', 1.10, 0.1, 1, '2026-01-01', '2026-01-01 08:00', '{a,b,c}', '{"a": [5, 6]}', 9007199254740993),
    (2, 'x', 'high', 2.50, 0.2, 0, '2026-01-05', '2026-01-05 20:00', '{}', '{}', 9007199254740992);
  CREATE SCHEMA sales;
  CREATE TABLE sales."Order" (id int PRIMARY KEY, item int REFERENCES item, "placedAt" date);
  CREATE TABLE "Customer" (last int REFERENCES sales."Order", "placedAt" date)`);
const dialect = dialectOf('postgres');
const list = (...items: unknown[]) => dialect.toCell(items as never);
const ids = (where: string) => `SELECT id FROM item WHERE ${where} ORDER BY id`;

const cases: [sql: string, x: unknown, rows: unknown[][]][] = [
  ["SELECT ':y', $$:y $z$$, $a$ $$ :y $a$, :x::int", '3', [[':y', ':y $z', ' $$ :y ', 3]]],
  [String.raw`SELECT E'\':y', '\', U&'\0041:y' AS U&"b:y", :x`, 'v', [["':y", '\\', 'A:y', 'v']]],
  ["SELECT E'a' -- :y\n  '\\':y', :x", 'v', [["a':y", 'v']]],
  ['SELECT /* /* :y */ :y */ :x -- :y', 'v', [['v']]],
  ['SELECT 1 AS a$y, make_interval(days := :x), 1.e1', 2, [[1, '2 days', 10]]],
  [
    'SELECT tags[id:id], tags[id :id], tags[:x], tags[1: :x], ARRAY[:x] FROM item WHERE id = 1',
    2,
    [['{a}', '{a}', 'b', '{a,b}', '{2}']],
  ],
  [ids("data ? :x AND data ?| ARRAY[:x] AND data @? '$.a'"), 'a', [[1]]],
  [ids(':x IS NULL OR level = :x'), null, [[1], [2]]],
  [ids('(:x IS NULL OR level = :x)'), 'high', [[2]]],
  [ids('id = coalesce(:x, id)'), null, [[1], [2]]],
  ['SELECT :x', 5, [[5]]],
  ['SELECT :x::bytea', "x'0001'", [[{ blob: 'AAE=' }]]],
  ['SELECT :x', true, [[true]]],
  ['SELECT :x', null, [[null]]],
  ['SELECT :x', { blob: 'AAE=' }, [[{ blob: 'AAE=' }]]],
  ["SELECT concat(:x, '-', :x), format('%s', :x), :x || 'a'", 5, [['5-5', '5', '5a']]],
  ['SELECT :x + 1.5, :x + :x, -:x, :x * :x', 100000, [[{ real: '100001.5' }, 200000, -100000, 1e10]]],
  ['SELECT :x + 1', 0.5, [[{ real: '1.5' }]]],
  ['SELECT to_jsonb(:x), jsonb_build_object(:x, :x)', 'a', [[{ json: '"a"' }, { json: '{"a": "a"}' }]]],
  ['SELECT * FROM generate_series(:x, :x)', 3, [[3]]],
  [ids('id > :x'), 1.5, [[2]]],
  [ids('id < :x'), 3e9, [[1], [2]]],
  [ids('code = :x'), 7, [[1]]],
  [ids('code = :x OR id = :x'), 2, [[2]]],
  [ids('weight = :x'), 0.1, [[1]]],
  [ids('flag = :x'), true, [[1]]],
  [ids('big = :x'), { integer: '9007199254740993' }, [[1]]],
  [ids("day - :x > '2026-01-01'::date AND day + :x > day"), 2, [[2]]],
  [ids('day = :x::date AND at < :x'), '2026-01-01 09:00', [[1]]],
  ["SELECT data -> 'a' -> :x FROM item WHERE id = 1", 1, [[{ json: '6' }]]],
  [
    'SELECT price + :x FROM item WHERE id = 1',
    { real: '0.00000000000000000001' },
    [[{ real: '1.10000000000000000001' }]],
  ],
  ['SELECT id FROM item ORDER BY id LIMIT:x OFFSET :x', 1, [[2]]],
  [
    'SELECT date_trunc(:x, at), count(*) FROM item WHERE :x IS NOT NULL GROUP BY date_trunc(:x, at)',
    'year',
    [['2026-01-01 00:00:00', 2]],
  ],
  [ids('id = ANY(:x)'), list(2, 3), [[2]]],
  [ids('id = ANY(:x)'), list(), []],
  [ids('big = ANY(:x)'), { json: '[9007199254740993]' }, [[1]]],
  [ids('tags @> :x'), list('a', 'c'), [[1]]],
  ['SELECT unnest(:x)', list('a"b\\', null, 'NULL', { k: [1] }), [['a"b\\'], [null], ['NULL'], ['{"k":[1]}']]],
  ['SELECT * FROM jsonb_array_elements_text(:x)', list('a'), [['a']]],
  ["SELECT :x ->> 'k'", { json: '{"k": 1}' }, [['1']]],
  ['SELECT :x', "'); DROP TABLE item; --", [["'); DROP TABLE item; --"]]],
];

test.each(cases)('%s with %j', async (sql, x, rows) => {
  expect(new Set(dialect.parametersOf(sql).map(({ text }) => text))).toEqual(new Set([':x']));
  const parameters = { ':x': x } as never;
  // The second run has its types from the first.
  expect([await select(live, sql, { parameters }), await select(live, sql, { parameters })]).toEqual([rows, rows]);
});

test('what runs also checks clean, with the same columns', async () => {
  const { facts } = await database.inspect(source, [cases.map(([sql]) => sql)]);
  const ran = [];
  for (const [sql, x] of cases) {
    const { rows } = await succeed(live, sql, { readOnly: true, parameters: { ':x': x } as never });
    ran.push({ columns: rows.columns, writes: false });
  }
  expect(facts[0]).toMatchObject(ran);
});

test('a value that cannot be bound is an error that names it', async () => {
  const failure = async (sql: string, parameters = {}) => (await run(state, sql, { parameters })).message;
  expect(await failure('SELECT $user')).toMatch(/\$user has no value/);
  expect(await failure('SELECT :x', { ':x': 'a\0b' })).toMatch(/:x holds a NUL/);
  expect(await failure('SELECT :x::text[]', { ':x': list('a\0b') })).toMatch(/:x holds a NUL/);
  expect(await failure('UPDATE item SET flag = :x', { ':x': 1.5 })).toMatch(/invalid input syntax for type smallint/);
  expect(await failure('SELECT concat(:x), nothing', { ':x': 1 })).toMatch(/"nothing" does not exist/);
});

test('a whole number keeps its fraction in a division', () => {
  expect(dialect.realParameters('SELECT :a / 2, :b')).toEqual([':a']);
});

test.each([
  ['SELECT * FROM itme', /Did you mean "item"\? The tables are: .*sales\.Order/],
  ['SELECT * FROM Customer', /Write it as "Customer", with the quotes/],
  ['SELECT i.cod FROM item i', /Did you mean "code"\? item has: id, code/],
  ['UPDATE item SET cod = 1', /Did you mean "code"/],
  ['SELECT placedAt FROM sales."Order"', /Write it as "placedAt"/],
  ['SELECT placedAt FROM "Customer"', /Write it as "placedAt"/],
  ['SELECT count(`id`) FROM `item`', /double quotes.*not in backticks/],
  ['SELECT [id] FROM [item]', /double quotes.*or brackets/],
  ['SELECT id FROM item WHERE code = "x"', /Text goes in single quotes/],
  ['SELECT "placedAt" FROM item', /JOIN "sales"."Order" ON "sales"."Order".item = item.id/],
])('%s gets help', async (sql, help) => {
  const { tables, facts } = await database.inspect(source, [[sql]]);
  expect(explainSqlError(dialect, 'SQL', facts[0][0].error, sql, tables).message).toMatch(help);
});
