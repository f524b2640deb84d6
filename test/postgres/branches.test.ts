import { expect, test } from 'vitest';
import { adminUrl, plainly } from './support/databases';
import { run, select, startWith, write } from './support/engine';

const [[version]] = await plainly(adminUrl, 'SHOW server_version_num');

test('row changes hold each value exactly, whatever the time zone of the database', async () => {
  const { state } = await startWith(`
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = %L', current_database(), 'America/Lima'); END $$;
    CREATE TYPE mood AS ENUM ('fine');
    CREATE DOMAIN cents AS bigint;
    CREATE TABLE exact (id uuid, n numeric, big cents, at timestamptz, j json, list int[], mood mood, bytes bytea, yes boolean, f real)`);
  const after = await write(
    state,
    String.raw`INSERT INTO exact VALUES ('00000000-0000-4000-8000-000000000001', 0.10000000000000000001, 9007199254740993,
      '2026-03-01 09:00:00.000001', '{"n":  1.10}', '[0:1]={1,NULL}', 'fine', '\x00ff', false, 0.1)`,
  );
  const row = (at: string) => [
    ...[
      '00000000-0000-4000-8000-000000000001',
      { real: '0.10000000000000000001' },
      { integer: '9007199254740993' },
      at,
    ],
    ...[{ json: '{"n":  1.10}' }, '[0:1]={1,NULL}', 'fine', { blob: 'AP8=' }, false, 0.1],
  ];
  expect(after.writes[0].changes.tables[0].rows[0].after).toEqual(row('2026-03-01 14:00:00.000001+00'));
  expect(await select(after, 'SELECT * FROM exact')).toEqual([row('2026-03-01 09:00:00.000001-05')]);
  expect(await select(state, 'SELECT * FROM exact')).toEqual([]);
});

test('a sequence with a cache gives the same ids on a rerun', async () => {
  const { state } = await startWith(
    'CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (CACHE 20 INCREMENT 5 START 10) PRIMARY KEY)',
  );
  const add = 'INSERT INTO t DEFAULT VALUES';
  const twice = async () => select(await write(await write(state, add), add), 'SELECT id FROM t ORDER BY 1');
  expect([await twice(), await twice()]).toEqual(Array(2).fill([[10], [15]]));
});

test.skipIf(Number(version) < 180_000)('a virtual column, from PostgreSQL 18, has its value in the rows', async () => {
  const { state } = await startWith(
    'CREATE TABLE t (n int, twice numeric(5, 1) GENERATED ALWAYS AS (n * 2)); INSERT INTO t VALUES (1)',
  );
  const after = await write(state, 'UPDATE t SET n = 2');
  expect(after.writes[0].changes.tables[0].rows).toMatchObject([
    { before: [1, { real: '2.0' }] },
    { after: [2, { real: '4.0' }] },
  ]);
  expect(await select(after, 'SELECT n FROM t')).toEqual([[2]]);
  expect(await select(state, 'SELECT n FROM t')).toEqual([[1]]);
});

test('a step that is too large to record is refused', async () => {
  const { state } = await startWith('CREATE TABLE t (body text)');
  expect(await run(state, "INSERT INTO t SELECT repeat('x', 1 << 20) FROM generate_series(1, 65)")).toMatchObject({
    kind: 'error',
    message: expect.stringMatching(/over 64 MB.*fewer rows/),
  });
});
