import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ApplyInDoubt } from '../../../src/base/errors';
import { dataOn } from '../../../src/core/log/data-state';
import { createDatabase, plainly } from '../support/databases';
import { database, newEngine, scratch, sourceAt } from '../support/engine';
import { startServer } from '../support/server';
import { startProxy } from './proxy';
import { open, planOf } from './support';
import { trigger } from './trigger';

const script = `
  CREATE TABLE seat (id serial PRIMARY KEY, who text, at timestamptz DEFAULT now());
  CREATE TABLE outbox (who text);
  CREATE TABLE stock (id int PRIMARY KEY, amount int);
  INSERT INTO stock VALUES (1, 5);
  ${trigger('mail', 'AFTER INSERT ON seat FOR EACH ROW', 'PERFORM pg_advisory_xact_lock_shared(7); INSERT INTO outbox VALUES (NEW.who)')}`;
const book = "INSERT INTO seat (who) VALUES ('Ida')";
const contents = 'SELECT id, seat.who, (SELECT count(*) FROM outbox) FROM seat';
const once = [['1', 'Ida', '1']];

/** The user's app, in the middle of a transaction. */
async function begin(url: string, sql: string) {
  const client = new pg.Client({ connectionString: url }).on('error', () => undefined);
  onTestFinished(() => client.end());
  await client.connect();
  await client.query(`BEGIN; ${sql}`);
  return client;
}

const waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
const untilWaiting = (url: string) =>
  vi.waitUntil(async () => (await plainly(url, waiting)).length, { timeout: 30_000, interval: 10 });

async function throughProxy(server?: string) {
  const user = await createDatabase(script, server);
  const proxy = await startProxy(user.url);
  const source = sourceAt(proxy.url);
  const plan = await planOf(dataOn(await database.takeSnapshot(source)), book);
  const held = async () => {
    const [commit, outcome] = [proxy.nextCommit(), database.apply(source, plan).catch((error) => error)];
    return { ...(await commit), outcome };
  };
  return { user, held, apply: () => database.apply(source, plan) };
}

test('a commit that arrived is not written again, even when the app has used its rows up', async () => {
  const { user, held, apply } = await throughProxy();
  const { pass, cut, outcome } = await held();
  await pass();
  cut();
  expect(await outcome).toBeInstanceOf(ApplyInDoubt);
  expect(await user.sql(contents)).toEqual(once);
  await user.sql('DELETE FROM seat; DELETE FROM outbox');
  expect(await apply()).toEqual({ kind: 'applied', rows: 0 });
  expect(await user.sql(contents)).toEqual([]);
});

test('a commit that was lost is made up for with the same ids, and one that is on its way is waited for', async () => {
  const { user, held, apply } = await throughProxy();
  const lost = await held();
  lost.cut();
  expect(await lost.outcome).toBeInstanceOf(ApplyInDoubt);
  const slow = await held();
  slow.cut('client');
  expect(await slow.outcome).toBeInstanceOf(ApplyInDoubt);
  const outcome = apply();
  await untilWaiting(user.url);
  await slow.pass();
  expect(await outcome).toEqual({ kind: 'applied', rows: 0 });
  expect(await user.sql(contents)).toEqual(once);
});

test('a server that dies leaves nothing, and its reuse of the transaction id is not taken for a commit', async () => {
  const server = await startServer();
  onTestFinished(server.remove);
  const { user, held, apply } = await throughProxy(server.adminUrl);
  await begin(user.url, 'SELECT pg_advisory_xact_lock(7)');
  const inStep = apply().catch((error) => error);
  await untilWaiting(user.url);
  await server.stop();
  expect((await inStep).message).toMatch(/connection to .* was lost/);
  expect(await inStep).not.toBeInstanceOf(ApplyInDoubt);
  await server.start();
  expect(await user.sql(contents)).toEqual([]);

  // A crash may move a sequence on.
  await user.sql('ALTER SEQUENCE seat_id_seq RESTART');
  const atCommit = await held();
  await server.stop();
  expect(await atCommit.outcome).toBeInstanceOf(ApplyInDoubt);
  await server.start();
  await user.sql('ALTER SEQUENCE seat_id_seq RESTART');
  await user.sql('DO $$ BEGIN FOR i IN 1..30 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$');
  // Which it is depends on how much of its log the server had written.
  const after = await apply().catch((error) => error.message);
  if (typeof after === 'string') expect(after).toContain('Its rows are not there now');
  else expect(after).toEqual({ kind: 'applied', rows: 2 });
  expect(await user.sql(contents)).toEqual(typeof after === 'string' ? [] : once);
});

test('a lock that stays is reported, and one that lifts is waited for, even by dispose', async () => {
  const { user, source, plan, apply } = await open(script);
  const planned = await plan(book, 'UPDATE stock SET amount = amount - 1');
  const app = await begin(user.url, 'SELECT FROM stock FOR UPDATE');
  await expect(apply(planned)).rejects.toThrow('another program has kept it locked for 5 seconds');
  await app.query('ROLLBACK; BEGIN; SELECT pg_advisory_xact_lock(7)');
  const engine = newEngine();
  const outcome = engine.apply(source, planned);
  const disposed = engine.dispose();
  await untilWaiting(user.url);
  await app.query('COMMIT');
  await disposed;
  expect(await user.sql(contents)).toEqual(once);
  expect(await outcome).toEqual({ kind: 'applied', rows: 3 });
});

test.for([
  { sql: "INSERT INTO seat SELECT 9, 'Ida' WHERE NOT EXISTS (TABLE seat)" },
  { sql: "INSERT INTO seat VALUES (9, 'Ida')", authorize: 'SELECT 1 WHERE NOT EXISTS (TABLE seat)' },
  { sql: 'UPDATE stock SET amount = 4', authorize: 'SELECT 1 WHERE NOT EXISTS (SELECT FROM seat WHERE id = 8)' },
])('a rule that was read holds against a write that is not committed yet: $sql', async (call) => {
  const { user, plan, apply } = await open(script);
  const planned = await plan(call);
  const app = await begin(user.url, "INSERT INTO seat VALUES (8, 'Max')");
  const outcome = apply(planned);
  await untilWaiting(user.url);
  await app.query('COMMIT');
  expect(await outcome).toMatch(/would no longer be added|no longer authorized/);
  expect(await user.sql('SELECT who FROM seat')).toEqual([['Max']]);
});

test('a row that was read by its key holds against a write that is not committed yet', async () => {
  const { user, plan, apply } = await open(script);
  const planned = await plan({ sql: book, authorize: 'SELECT 1 FROM stock WHERE id = 1 AND amount > 0' });
  const app = await begin(user.url, 'UPDATE stock SET amount = 0');
  const outcome = apply(planned);
  await untilWaiting(user.url);
  await app.query('COMMIT');
  expect(await outcome).toContain('no longer authorized');
});

test('an open transaction on other rows does not hold up steps that read nothing, or read by key', async () => {
  const { user, plan, apply } = await open(script);
  const planned = await plan(
    book,
    'UPDATE stock SET amount = amount - 1 WHERE id = 1',
    { sql: "UPDATE seat SET who = 'Zoe' WHERE id = 1", authorize: 'SELECT 1 FROM stock WHERE id = 1' },
    { kind: 'code', sql: ['SELECT who FROM seat WHERE id = 1', 'DELETE FROM seat WHERE id = 1'] },
    'INSERT INTO stock SELECT 3, 3 WHERE NOT EXISTS (SELECT FROM stock WHERE id = 3)',
  );
  await begin(user.url, "INSERT INTO seat VALUES (8, 'Max'); INSERT INTO stock VALUES (2, 2)");
  expect(await apply(planned)).toBe('applied');
});

test('a branch whose copy is lost is applied by its rows', async () => {
  const { user, plan, apply, refuses } = await open(script);
  const planned = await plan(book);
  await scratch.dropAll();
  await refuses(planned, 'its copy of the database is lost');
  expect(await apply(planned, { rowsOnly: true })).toBe('applied');
  expect(await user.sql(contents)).toEqual(once);
});
