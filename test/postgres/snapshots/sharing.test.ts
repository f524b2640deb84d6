import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { parseAddress } from '../../../src/data/postgres/connection/address';
import { createDatabase, plainly } from '../support/databases';
import { database, jobOf, select, snapshotFolder, sourceAt, within } from '../support/engine';
import { copiesOf, dropCopyOf, otherEngine } from './support';

const small = 'CREATE TABLE n (id serial, v int); INSERT INTO n (v) VALUES (1), (2)';
const large = `${small}; CREATE TABLE big (pad text); ALTER TABLE big ALTER pad SET STORAGE EXTERNAL;
  INSERT INTO big SELECT repeat('x', 1000000) FROM generate_series(1, 22)`;

test("a small database's fingerprint moves with each change of its own, and with nothing else", async () => {
  const [user, other] = [
    await createDatabase(`${small}; CREATE TYPE mood AS ENUM ('calm')`),
    await createDatabase(small),
  ];
  const fingerprint = () => database.fingerprint(sourceAt(user.readerUrl));
  const seen = new Set([await fingerprint()]);
  await other.sql('UPDATE n SET v = 0; CREATE TABLE more ()');
  await user.sql('CREATE TEMP TABLE passing (id int PRIMARY KEY); BEGIN; DELETE FROM n; ROLLBACK');
  await user.sql('VACUUM (FREEZE, ANALYZE) n');
  expect(seen).toContain(await fingerprint());
  for (const change of [
    'UPDATE n SET v = 3 - v',
    'DELETE FROM n WHERE id = 1',
    "SELECT nextval('n_id_seq')",
    "SELECT setval('n_id_seq', 3, false)",
    'TRUNCATE n',
    'ALTER TABLE n ADD note text',
    'ALTER TABLE n ALTER v SET DEFAULT 1',
    'CREATE INDEX ON n (v)',
    'CREATE VIEW one AS SELECT 1 AS n',
    'CREATE OR REPLACE VIEW one AS SELECT 2 AS n',
    "ALTER TYPE mood ADD VALUE 'wild'",
    'CREATE FUNCTION f() RETURNS int RETURN 1',
    'CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 2',
    'CREATE MATERIALIZED VIEW later AS SELECT 1 WITH NO DATA',
    'REFRESH MATERIALIZED VIEW later',
  ]) {
    await user.sql(change);
    const now = await fingerprint();
    expect(seen, change).not.toContain(now);
    seen.add(now);
  }
});

test('a role that can read one table has a fingerprint and a live snapshot', async () => {
  const user = await createDatabase(`${small}; CREATE SCHEMA hidden; CREATE TABLE hidden.pay (id serial);
    CREATE TABLE own AS SELECT 1 AS id; ALTER TABLE own ENABLE ROW LEVEL SECURITY;
    CREATE POLICY tenant ON own USING (id = current_setting('app.unset')::int); GRANT SELECT ON n, own TO PUBLIC`);
  await plainly(user.adminUrl, `REVOKE pg_read_all_data FROM ${user.name}_reader`);
  const source = sourceAt(user.readerUrl);
  const taken = await database.takeSnapshot(source, { need: 'reading' });
  await user.sql('UPDATE n SET v = 5');
  expect(await database.hasChanged(source, taken)).toBe(true);
  expect(await select(dataOn(taken), 'SELECT sum(v) FROM n')).toEqual([[10]]);
});

test('a small database is copied again once it changes, and the older snapshot keeps its rows', async () => {
  const user = await createDatabase(small);
  const source = sourceAt(user.url);
  const [first, second] = await Promise.all([database.takeSnapshot(source), otherEngine().takeSnapshot(source)]);
  expect(second).toEqual(first);
  expect(await database.hasChanged(source, first)).toBe(false);
  expect((await database.takeSnapshot(sourceAt(user.readerUrl))).snapshot).not.toBe(first.snapshot);
  const fresh = await database.takeSnapshot(source, { need: 'fresh' });
  expect(fresh.snapshot).not.toBe(first.snapshot);
  expect(await database.takeSnapshot(source)).toEqual(fresh);
  await user.sql('DELETE FROM n');
  expect(await select(dataOn(await database.takeSnapshot(source)), 'SELECT count(*) FROM n')).toEqual([[0]]);
  expect(await select(dataOn(first), 'SELECT count(*) FROM n')).toEqual([[2]]);
});

test('the copy of a large database is shared until an apply or a change of schema', async () => {
  const user = await createDatabase(large);
  const source = sourceAt(user.url);
  const first = await database.takeSnapshot(source);
  await user.sql('TRUNCATE n');
  expect([await database.takeSnapshot(source), await database.hasChanged(source, first)]).toEqual([first, true]);
  await otherEngine().snapshots.noteApplied(parseAddress(user.readerUrl));
  const second = await database.takeSnapshot(source);
  expect(await select(dataOn(second), 'SELECT count(*) FROM n')).toEqual([[0]]);
  await user.sql("INSERT INTO big VALUES ('')");
  await expect.poll(() => database.hasChanged(source, second), { timeout: 60_000 }).toBe(true);
  expect(await database.takeSnapshot(source)).toEqual(second);
  await user.sql('ALTER TABLE n ADD note text');
  expect((await database.takeSnapshot(source)).snapshot).not.toBe(second.snapshot);
});

test('a live snapshot gets a copy at its first write, which another process notices', async () => {
  const user = await createDatabase(small);
  const [source, other] = [sourceAt(user.url), otherEngine()];
  const taken = await database.takeSnapshot(source, { need: 'reading' });
  expect((await other.takeSnapshot(source, { need: 'reading' })).snapshot).not.toBe(taken.snapshot);
  await user.sql('DELETE FROM n WHERE id = 1');
  expect([await select(dataOn(taken), 'SELECT id FROM n'), await copiesOf(taken)]).toEqual([[[2]], []]);
  expect(await other.run(dataOn(taken), jobOf('DELETE FROM n'), within(60))).toMatchObject({ changed: 1 });
  await user.sql('UPDATE n SET id = 9');
  expect(await select(dataOn(taken), 'SELECT id FROM n')).toEqual([[2]]);
});

test('a lost copy, and a manifest that cannot be used, each say what to do', async () => {
  const source = sourceAt((await createDatabase(small)).url);
  const taken = await database.takeSnapshot(source);
  const tables = (snapshot = taken.snapshot) => database.tables(dataOn({ ...taken, snapshot }));
  await tables();
  await dropCopyOf(taken);
  await expect(tables()).rejects.toThrow(/no longer on the server for copies.*Start a new conversation/);
  expect((await database.takeSnapshot(source)).snapshot).not.toBe(taken.snapshot);
  const path = join(snapshotFolder, `${taken.snapshot}.postgres.json`);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  writeFileSync(path, readFileSync(path, 'utf8').replace('"spotter":1', '"spotter":22'));
  await expect(tables()).rejects.toThrow('newer Spotter');
  writeFileSync(path, '{"spotter":1}');
  await expect(tables()).rejects.toThrow('is damaged');
  await expect(tables('0'.repeat(64))).rejects.toThrow('is missing');
  await expect(tables('../elsewhere')).rejects.toThrow('is no snapshot');
});
