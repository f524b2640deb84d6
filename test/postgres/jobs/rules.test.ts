import { expect, test } from 'vitest';
import { parseAddress } from '../../../src/data/postgres/connection/address';
import { Session } from '../../../src/data/postgres/connection/session';
import { runStatement } from '../../../src/data/postgres/jobs/run-statement';
import { plainly } from '../support/databases';
import { database, jobOf, run, select, succeed, within, write } from '../support/engine';
import { share } from './shared-database';

const { state, live, url } = await share(`
  CREATE TABLE item (id serial PRIMARY KEY, name text UNIQUE, token text, stock int CHECK (stock >= 0));
  CREATE TABLE note (item int REFERENCES item ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED, text text);
  INSERT INTO item (name, token, stock) VALUES ('a', 'TOKEN-A', 1), ('b', 'TOKEN-B', 2);
  INSERT INTO note VALUES (1, 'x'), (1, 'y');
  CREATE MATERIALIZED VIEW total AS SELECT sum(stock) FROM item;
  CREATE FUNCTION add_note(n int) RETURNS int LANGUAGE sql AS $$ INSERT INTO note VALUES (1, n) RETURNING n $$;
  CREATE FUNCTION perform(sql text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE sql; END $$;
  CREATE FUNCTION quietly() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    SET LOCAL session_replication_role = replica; DELETE FROM note; SET LOCAL session_replication_role = origin; END $$;
  CREATE PROCEDURE restock() LANGUAGE sql AS $$ UPDATE item SET stock = 9 $$;
  CREATE PROCEDURE commits() LANGUAGE plpgsql AS $$ BEGIN DELETE FROM note; COMMIT; END $$`);
const everything = 'SELECT (SELECT json_agg(item ORDER BY id) FROM item)::text, (SELECT count(*) FROM note)';
const asItWas = await select(state, everything);
const failure = (message: RegExp) => ({ kind: 'error', message: expect.stringMatching(message) });

test.each([
  ['SELECT 1; DELETE FROM note', /holds 2 statements/],
  ['/* nothing */ ;', /is empty/],
  ['SELECT \0', /NUL/],
  ['SELEC 1', /syntax error at or near "SELEC"/],
  ['commit', /COMMIT is not allowed.*one transaction/],
  ['START TRANSACTION', /one transaction/],
  ['SAVEPOINT a', /one transaction/],
  ["PREPARE TRANSACTION 'a'", /PREPARE TRANSACTION is not allowed/],
  ['SET TRANSACTION READ WRITE', /one transaction/],
  ['SET work_mem = 100', /SET is not allowed.*SET LOCAL/],
  ['SET LOCAL statement_timeout = 0', /statement_timeout is not allowed/],
  ['SET LOCAL ROLE NONE', /role is not allowed/],
  ["SELECT set_config('transaction_read_only', NULL, true)", /transaction_read_only is not allowed/],
  ['SET LOCAL session_replication_role = replica', /could not rewind/],
  ['PREPARE a AS SELECT 1', /outlast/],
  ['LISTEN a', /outlast/],
  ['DECLARE a CURSOR WITH HOLD FOR SELECT 1', /outlast/],
  ['CREATE TEMP TABLE a ()', /Use WITH/],
  ['SELECT 1 INTO TEMP a', /SELECT INTO is not allowed/],
  ['ALTER TABLE item ADD x int', /ALTER is not allowed.*migration/],
  ['EXPLAIN (ANALYZE) CREATE TABLE a AS SELECT 1', /CREATE is not allowed/],
  ['CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; END', /CREATE is not allowed/],
  ['REFRESH MATERIALIZED VIEW total', /REFRESH is not allowed/],
  ['COPY item TO STDOUT', /Use INSERT or SELECT/],
  ['SELECT lo_create(0)', /bytea/],
  ['SELECT pg_advisory_unlock_all()', /pg_advisory_xact_lock/],
  ['DELETE FROM _spotter.log', /_spotter is not allowed/],
  [`INSERT INTO U&"\\005fspotter".log (cause) VALUES ('')`, /_spotter is not allowed/],
  ['DO $$ BEGIN CREATE TABLE a (); END $$', /changed the schema.*migration/],
  ["SELECT perform('ALTER TABLE note DISABLE TRIGGER USER')", /changed the schema/],
  ["SELECT perform('ALTER TABLE note ENABLE ROW LEVEL SECURITY')", /changed the schema/],
  ["SELECT perform('CREATE TEMP TABLE a (x int)')", /Use WITH/],
  ["SELECT perform('REFRESH MATERIALIZED VIEW total')", /REFRESH MATERIALIZED VIEW is not allowed/],
  ["SELECT perform('SELECT lo_create(0)')", /bytea/],
  ["SELECT perform('PREPARE a AS SELECT 1')", /PREPARE is not allowed/],
  ["SELECT perform('DELETE FROM _spotter.log')", /_spotter is not allowed/],
  ["SELECT perform('SET DateStyle = German')", /DateStyle is not allowed/],
  ['SELECT quietly()', /session_replication_role is not allowed/],
  ['CALL commits()', /cannot commit/],
])('%s is refused, and leaves nothing', async (sql, message) => {
  const outcome = await run(state, ["UPDATE item SET name = name || '!'", sql]);
  expect(outcome).toMatchObject({ ...failure(message), statement: 1 });
  expect(await select(state, everything)).toEqual(asItWas);
});

test('settings of the call, locks and TRUNCATE are allowed', async () => {
  const { rows, changed } = await succeed(state, [
    "SET LOCAL app.name = 'ana'",
    "SELECT set_config('app.role', 'boss', true), pg_advisory_xact_lock(1)",
    'SET CONSTRAINTS ALL DEFERRED',
    'LOCK item',
    'TRUNCATE item, note RESTART IDENTITY',
    "SELECT current_setting('app.name'), current_setting('app.role')",
  ]);
  expect([rows.rows, changed]).toEqual([[['ana', 'boss']], 4]);
  expect(await select(state, "SELECT coalesce(current_setting('app.name', true), '')")).toEqual([['']]);
});

test.each([
  ['DELETE FROM item WHERE id = 1', 1],
  ['WITH gone AS (DELETE FROM item WHERE id = 1 RETURNING id) SELECT count(*) FROM gone', 1],
  ["WITH a AS (UPDATE item SET stock = 5) INSERT INTO note VALUES (1, 'z')", 3],
  ['SELECT add_note(n) FROM generate_series(1, 300) n', 300],
  ['CALL restock()', 2],
  ['INSERT INTO note SELECT 1, n FROM generate_series(1, 300) n RETURNING *', 300],
  ['UPDATE item SET stock = 0 WHERE false', 0],
])('%s changes %i rows, however few are read', async (sql, changed) => {
  expect(await succeed(state, sql, { maxRows: 2 })).toMatchObject({ changed });
});

test('currval holds between the statements of a job, and not beyond it', async () => {
  const add = "INSERT INTO item (name) VALUES ('c')";
  expect((await succeed(state, [add, "SELECT currval('item_id_seq'), lastval()"])).rows.rows).toEqual([[3, 3]]);
  const added = await write(state, add);
  for (const sql of ['SELECT lastval()', "SELECT currval('item_id_seq')"])
    for (const readOnly of [true, false])
      expect(await run(added, sql, { readOnly })).toMatchObject(failure(/RETURNING/));
});

test('an error has no value of a row, and a deferred one names no statement', async () => {
  const refused = await run(state, 'UPDATE item SET stock = -1');
  expect(refused).toMatchObject(failure(/item_stock_check/));
  expect(JSON.stringify(refused)).not.toContain('TOKEN');
  expect(await run(state, "INSERT INTO note VALUES (7, '')")).toEqual(failure(/foreign key/));
  expect(await run(state, 'SELECT lower(1)')).toMatchObject(failure(/explicit type casts/));
});

test('a job that times out leaves nothing', async () => {
  const slow = jobOf(['DELETE FROM item', 'SELECT pg_sleep(60)']);
  expect(await database.run(state, slow, within(0.2))).toEqual({ kind: 'timeout' });
  expect(await select(state, everything)).toEqual(asItWas);
});

const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';

test.each([
  ['source', live],
  ['copy', state],
])('a read on the %s keeps to its limits, and cannot write', async (_, on) => {
  const read = (sql: string, options = {}) => run(on, sql, { readOnly: true, ...options });
  expect(await read(endless, { maxRows: 2 })).toMatchObject({ rows: { rows: [[1], [2]], more: true } });
  expect(await read(`${endless} LIMIT 300`, { maxRows: 300 })).toMatchObject({ rows: { more: false } });
  const { rows } = await read(endless, { maxRows: Number.MAX_SAFE_INTEGER, maxBytes: 5000 });
  expect([rows.more, rows.rows.length]).toEqual([true, 1018]);
  expect(await select(on, 'SHOW statement_timeout')).toEqual([['1min']]);
  expect(await select(on, 'SELECT id FROM item i WHERE id = 1 FOR NO KEY UPDATE OF i NOWAIT')).toEqual([[1]]);
  expect(await read('WITH a AS (DELETE FROM note) SELECT 1')).toMatchObject(failure(/Use a SELECT/));
  expect(await read(endless, { maxRows: 0, whenEmpty: 'SELECT 1' })).not.toHaveProperty('emptyRows');
  expect(await read('SELECT 1 WHERE false', { whenEmpty: 'SELECT 2' })).toMatchObject({ emptyRows: { rows: [[2]] } });
  expect(await read('LOCK item')).toMatchObject(failure(/Use a SELECT/));
  expect(await read("SELECT perform('DELETE FROM note')")).toMatchObject(failure(/read-only.*LOCK table_name/));
  await read("SELECT perform('SELECT pg_advisory_lock(7)')", { maxRows: 1 });
  expect(await select(on, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 7")).toEqual([[0]]);
  expect(await select(on, everything)).toEqual(asItWas);
});

test('a row too large to hold is an error, and the next read works', async () => {
  expect(await run(live, "SELECT repeat(repeat('x', 1000), 140000)", { readOnly: true })).toEqual(failure(/128 MB/));
  expect(await select(live, 'SELECT 1')).toEqual([[1]]);
});

test('an endless query is cut in a job that may write', async () => {
  expect(await run(state, endless, { maxRows: 1 })).toMatchObject({ rows: { rows: [[1]], more: true } });
});

test("a statement obeys the rules in another's transaction on the source", async () => {
  const session = await Session.open(parseAddress(url));
  const inTransaction = async (...statements: [string, boolean][]) => {
    await session.batch('BEGIN');
    try {
      const results = [];
      for (const [sql, readOnly] of statements) results.push(await runStatement(session, sql, jobOf([], { readOnly })));
      return results;
    } finally {
      await session.batch('ROLLBACK');
    }
  };
  try {
    expect(await inTransaction(['SELECT 1 FROM item FOR UPDATE', true], ['SELECT add_note(1)', false])).toMatchObject([
      { changed: 0 },
      { changed: 1 },
    ]);
    await expect(inTransaction(['SELECT add_note(1)', true])).rejects.toThrow(/read-only/);
    await expect(inTransaction(['DELETE FROM note', false], ['COMMIT', false])).rejects.toThrow(/one transaction/);
    await expect(inTransaction(["SELECT perform('DROP TABLE note')", false])).rejects.toThrow(/changed the schema/);
  } finally {
    await session.close();
  }
  expect(await plainly(url, 'SELECT count(*) FROM note')).toEqual([['2']]);
});
