import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import type { DataState } from '../../../src/core/log/data-state';
import { plainly } from '../support/databases';
import { adopt, database, scratch, select, startWith, write } from '../support/engine';

const shop = `
  CREATE TABLE note (id serial PRIMARY KEY, body text);
  CREATE TABLE part (day int) PARTITION BY RANGE (day);
  CREATE TABLE part_all PARTITION OF part DEFAULT;
  INSERT INTO note (body) VALUES ('first');
  CREATE MATERIALIZED VIEW total AS SELECT 1 AS id, count(*) FROM note;
  CREATE UNIQUE INDEX ON total (id);
  CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'`;
const add = (body: string) => `INSERT INTO note (body) VALUES ('${body}') RETURNING id`;
const { signal } = new AbortController();

async function checkOut(state: DataState) {
  const checkout = database.checkout();
  onTestFinished(() => checkout.release());
  await checkout.restore(state);
  return {
    checkout,
    sql: (sql: string) => plainly(checkout.address, sql),
    look: async (since: DataState) =>
      adopt(since, { kind: 'done', changed: 0, changes: await checkout.changes(since, signal) }),
    async connect() {
      const client = new pg.Client(checkout.address).on('error', () => undefined);
      await client.connect();
      onTestFinished(() => client.end());
      return client;
    },
  };
}

const added = ({ writes }: DataState) => writes.map(({ changes }) => changes.tables[0].rows.map(({ after }) => after));

test('each look gives what was committed since, and a rewind under a connection gives the same ids', async () => {
  const { state: start, user } = await startWith(shop);
  const state = await write(start, add('by SQL'));
  const { checkout, look, connect, sql } = await checkOut(state);
  const [client, slow] = [await connect(), await connect()];
  expect(await checkout.changes(state, signal)).toBeUndefined();

  await slow.query(`BEGIN; ${add('slow')}`);
  await client.query(add('quick'));
  const one = await look(state);
  expect(await checkout.hasOpenTransaction([])).toBe(true);
  await checkout.restoreInPlace(one, '');
  await expect(checkout.restoreInPlace(state, '')).rejects.toThrow('has a transaction open');
  await slow.query('COMMIT');
  const two = await look(one);
  expect(added(two)).toEqual([[[2, 'by SQL']], [[4, 'quick']], [[3, 'slow']]]);
  expect([await checkout.hasOpenTransaction([]), await checkout.holds(two), await checkout.holds(one)]).toEqual([
    false,
    true,
    false,
  ]);
  expect(await select(two, 'SELECT count(*) FROM note')).toEqual([[4]]);
  expect(added(await look(state))[1]).toHaveLength(2);

  await checkout.restoreInPlace(start, '');
  expect((await client.query(add('again'))).rows).toEqual([{ id: 2 }]);
  await checkout.restoreInPlace(two, '');
  expect(await sql('SELECT body FROM note ORDER BY id')).toEqual([['first'], ['by SQL'], ['slow'], ['quick']]);
  expect(await sql(add('next'))).toEqual([['5']]);
  expect(await user.sql('SELECT count(*) FROM note')).toEqual([['1']]);
});

test('restore ends what a lost call left, and a released clone is the next one', async () => {
  const { state } = await startWith(shop);
  const { checkout, connect, sql } = await checkOut(state);
  const oidQuery = 'SELECT oid FROM pg_database WHERE datname = current_database()';
  const [{ address }, oid] = [checkout, await sql(oidQuery)];
  await sql(add('committed'));
  await (await connect()).query(`BEGIN; ${add('open')}; LOCK note`);
  await checkout.restore(state);
  expect([checkout.address, await sql(add('new'))]).toEqual([address, [['2']]]);

  await connect();
  await checkout.release();
  expect((await scratch.databases()).filter((name) => address.includes(name))).toEqual([]);
  const next = await checkOut(state);
  expect([await next.sql(oidQuery), await next.sql(add('newer'))]).toEqual([oid, [['2']]]);
});

test('what the log would miss is refused by name, and the clone is then made anew at the same address', async () => {
  const { state } = await startWith(shop);
  const { checkout, sql, look } = await checkOut(state);
  const { address } = checkout;
  await sql(`CREATE TABLE IF NOT EXISTS note (id int); ALTER TABLE note ADD COLUMN IF NOT EXISTS body text;
    CREATE OR REPLACE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'; ANALYZE;
    CREATE TEMP TABLE passing AS SELECT * FROM note; TRUNCATE note RESTART IDENTITY`);
  expect((await look(state)).writes[0].changes.tables[0].rows).toEqual([{ key: [1], before: [1, 'first'] }]);
  for (const each of [add('unseen'), 'INSERT INTO part VALUES (1)', 'TRUNCATE part_all'])
    await expect(sql(`SET session_replication_role = replica; ${each}`)).rejects.toThrow('session_replication_role');

  await checkout.restore(state);
  await sql(`CREATE TABLE extra (id int); REFRESH MATERIALIZED VIEW CONCURRENTLY total; SELECT lo_create(77);
    ALTER TABLE note DISABLE TRIGGER USER; ${add('unseen')}; ALTER TABLE note ENABLE TRIGGER USER; DROP FUNCTION one`);
  await expect(look(state)).rejects.toThrow(
    '(function one, large object 77, materialized view total, table extra, triggers of note)',
  );
  await checkout.restore(state);
  expect([checkout.address, await sql('SELECT body, one() FROM note')]).toEqual([address, [['first', '1']]]);
});

test('a clone holds the time of a case, also for a connection that is open', async () => {
  const { state } = await startWith('CREATE TABLE visit (day date DEFAULT CURRENT_DATE)');
  const { checkout, connect, look } = await checkOut({ ...state, now: '2020-03-01T09:00:00Z' });
  const client = await connect();
  const later = { ...state, now: '2021-04-02T09:00:00Z' };
  const visit = async () => (await client.query('INSERT INTO visit DEFAULT VALUES RETURNING day::text')).rows[0].day;
  expect(await visit()).toBe('2020-03-01');
  await checkout.restoreInPlace(later, '');
  expect([await visit(), added(await look(later))]).toEqual(['2021-04-02', [[['2021-04-02']]]]);
});
