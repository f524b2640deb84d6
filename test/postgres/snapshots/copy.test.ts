import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { requireRoom } from '../../../src/data/postgres/snapshots/source/preflight';
import { adminUrl, createDatabase, password, plainly, urlWith } from '../support/databases';
import { database, run, scratch, select, snapshotFolder, sourceAt, write } from '../support/engine';
import { programs, startServer } from '../support/server';
import { copiesOf, otherEngine } from './support';

const onAdmin = (url: string) => ({ ...sourceAt(url), scratchUrlEnv: 'ADMIN_SCRATCH_URL' });
const errorOf = async (state, sql: string) => (await run(state, sql)).message;

test('a role with SELECT alone gets a copy that behaves as the source does for it', async () => {
  const user = await createDatabase(`
    CREATE SCHEMA "Odd ""schema""; x"; CREATE EXTENSION pg_trgm;
    CREATE TYPE mood AS ENUM ('calm', 'wild'); CREATE DOMAIN price AS numeric CHECK (VALUE >= 0);
    CREATE TYPE span AS RANGE (subtype = float8); CREATE AGGREGATE total (int) (sfunc = int4pl, stype = int);
    CREATE TABLE "Odd ""schema""; x"."a.b
c" (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mood mood, price price, twice numeric GENERATED ALWAYS AS (price * 2) STORED, span span);
    INSERT INTO "Odd ""schema""; x"."a.b
c" (mood, price, span) VALUES ('wild', 1.50, '[1,2)');
    CREATE TABLE event (day date, at timestamptz, note text) PARTITION BY RANGE (day);
    CREATE TABLE old PARTITION OF event FOR VALUES FROM (MINVALUE) TO ('2020-01-01'); CREATE TABLE new PARTITION OF event DEFAULT;
    INSERT INTO event SELECT '2019-12-01'::date + n, '2020-01-01 00:00Z', n FROM generate_series(1, 500) n;
    CREATE INDEX ON event USING gin (note gin_trgm_ops); COMMENT ON TABLE event IS 'What happened';
    CREATE MATERIALIZED VIEW z AS SELECT total(1) FROM event; CREATE MATERIALIZED VIEW a AS SELECT * FROM z`);
  const reader = `${user.name}_reader`;
  await plainly(
    user.adminUrl,
    `CREATE SCHEMA ${reader}; CREATE TABLE ${reader}.mine AS SELECT 1;
    ALTER ROLE ${reader} SET search_path = "$user", "Odd ""schema""; x", public; ALTER ROLE ${reader} SET DateStyle = 'ISO, DMY';
    ALTER DATABASE ${user.name} SET TimeZone = 'Asia/Kathmandu'; ALTER DATABASE ${user.name} SET app.tenant = 'acme'`,
  );
  const fractions = [];
  const taken = await database.takeSnapshot(onAdmin(user.readerUrl), { onProgress: (each) => fractions.push(each) });
  const state = await write(dataOn(taken), `INSERT INTO "a.b\nc" (price) VALUES (2)`);
  expect(await select(state, 'SELECT t::text FROM "a.b\nc" t')).toEqual([
    ['(1,wild,1.50,3.00,"[1,2)")'],
    ['(2,,2,4,)'],
  ]);
  const behaviour = `SELECT ROW((TABLE mine), (TABLE a), (SELECT count(*) FROM old), (SELECT max(at) FROM event), '01/02/2020'::date,
    current_setting('app.tenant'), obj_description('event'::regclass), similarity('cat', 'cart'))::text`;
  expect(await select(state, behaviour)).toEqual(await plainly(user.readerUrl, behaviour));
  expect(await select(state, `SELECT reltuples::int FROM pg_class WHERE relname = 'new'`)).toEqual([[470]]);
  expect([fractions[0], fractions.at(-1), fractions]).toEqual([0, 1, fractions.toSorted()]);
});

test('a copy has the encoding and the sort order of its source', async () => {
  const name = `sorted_${process.pid}`;
  await plainly(
    adminUrl,
    `CREATE DATABASE ${name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C' LOCALE_PROVIDER icu ICU_LOCALE es`,
  );
  onTestFinished(() => plainly(adminUrl, `DROP DATABASE ${name} WITH (FORCE)`));
  const url = urlWith(adminUrl, { pathname: name });
  await plainly(
    url,
    `SET client_encoding = UTF8; CREATE TABLE word AS SELECT unnest(ARRAY['Z', 'o', chr(241), 'a']) AS word`,
  );
  const state = dataOn(await database.takeSnapshot(sourceAt(url)));
  expect(await select(state, `SELECT string_agg(word, '' ORDER BY word), sum(octet_length(word)) FROM word`)).toEqual([
    ['añoZ', 4],
  ]);
});

test('functions that name no schema work in checks and indexes, and stay as they were', async () => {
  const user = await createDatabase(`
    CREATE FUNCTION inner_key(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
    CREATE FUNCTION key_of(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN inner_key($1); END';
    CREATE TABLE word (word text CHECK (key_of(word) <> '')); CREATE UNIQUE INDEX ON word (key_of(word));
    INSERT INTO word VALUES ('Ab')`);
  const state = dataOn(await database.takeSnapshot(sourceAt(user.readerUrl)));
  expect(await errorOf(state, "INSERT INTO word VALUES ('aB')")).toContain('duplicate key');
  expect(await select(state, "SELECT proconfig FROM pg_proc WHERE proname = 'key_of'")).toEqual([[null]]);
});

test('missing grants are printed, and are all that it takes', async () => {
  const user = await createDatabase('CREATE SCHEMA "Shop"; CREATE TABLE "Shop".item (id serial); CREATE TABLE open ()');
  await plainly(user.adminUrl, `REVOKE pg_read_all_data FROM ${user.name}_reader; GRANT SELECT ON open TO PUBLIC`);
  const { message } = await database.takeSnapshot(sourceAt(user.readerUrl)).catch((error) => error);
  const [first, ...grants] = message.split('\n');
  expect(first).toContain('cannot read "Shop".item, "Shop".item_id_seq.');
  expect(grants).toHaveLength(3);
  await user.sql(grants.join(''));
  expect(await select(dataOn(await database.takeSnapshot(sourceAt(user.readerUrl))), 'TABLE "Shop".item')).toEqual([]);
});

test('row-level security is refused where it hides rows, and left out where it does not', async () => {
  const user = await createDatabase(`CREATE TABLE pay AS SELECT 1 AS n; ALTER TABLE pay ENABLE ROW LEVEL SECURITY;
    CREATE POLICY none ON pay TO pg_monitor USING (false); COMMENT ON POLICY none ON pay IS 'Nobody'`);
  await expect(database.takeSnapshot(sourceAt(user.readerUrl))).rejects.toThrow('hides rows of public.pay');
  const state = dataOn(await database.takeSnapshot(sourceAt(user.url)));
  expect(await select(state, 'SELECT n, (SELECT count(*) FROM pg_policy) FROM pay')).toEqual([[1, 0]]);
});

test('a database past the limit is refused, and can still be read', async () => {
  const user = await createDatabase('CREATE TABLE big AS SELECT generate_series(1, 60000)');
  const source = { ...sourceAt(user.url), maxCopyGB: 1 / 1024 };
  await expect(database.takeSnapshot(source)).rejects.toThrow(
    /has 2\.\d+ MB, and the limit is 1 MB.*database\.maxCopyGB/,
  );
  expect((await database.takeSnapshot(source, { need: 'reading' })).isLive).toBe(true);
});

test('a copy that would not fit on the disk is refused, with both sizes', async () => {
  const { snapshot } = await database.takeSnapshot(onAdmin((await createDatabase('CREATE TABLE a ()')).url));
  const copy = await database.snapshots.copyOf(snapshot);
  await requireRoom(copy, 1);
  await expect(requireRoom(copy, 2 ** 60)).rejects.toThrow(
    /needs [\d,]+ GB, and the disk of .+ has [\d,.]+ [GM]B free/,
  );
});

test('nothing in a copy reaches the outside, and what needed to fails by name', async () => {
  const secret = 'dummy-mapping-secret';
  const user = await createDatabase('CREATE TABLE plain (id int, at timestamp); CREATE TABLE hooked (id int)');
  await plainly(
    user.adminUrl,
    `CREATE EXTENSION postgres_fdw; CREATE EXTENSION dblink; CREATE EXTENSION pg_buffercache; CREATE EXTENSION earthdistance CASCADE;
    CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '${new URL(adminUrl).port}');
    COMMENT ON SERVER far IS 'Elsewhere'; CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (password '${secret}');
    CREATE FOREIGN TABLE remote (id serial, CHECK (id > 0)) SERVER far; COMMENT ON COLUMN remote.id IS 'Theirs';
    CREATE VIEW joined AS SELECT id FROM plain JOIN remote USING (id); CREATE VIEW above AS SELECT * FROM joined;
    CREATE MATERIALIZED VIEW kept AS SELECT * FROM remote WITH NO DATA; CREATE UNIQUE INDEX ON kept (id);
    CREATE VIEW linked AS SELECT * FROM dblink('password=${secret}', 'SELECT 1') AS found(n int);
    CREATE FUNCTION calls_out() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM dblink_exec('far', 'SELECT 1'); END $$;
    CREATE TRIGGER hook AFTER INSERT ON hooked FOR EACH ROW EXECUTE FUNCTION calls_out();
    CREATE FUNCTION native(int) RETURNS int LANGUAGE internal AS 'int4abs'; CREATE TABLE uses (n int DEFAULT native(1));
    CREATE PUBLICATION everything FOR ALL TABLES;
    CREATE FUNCTION on_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
    CREATE EVENT TRIGGER on_ddl ON ddl_command_end EXECUTE FUNCTION on_ddl()`,
  );
  const taken = await database.takeSnapshot(onAdmin(user.adminUrl));
  const state = await write(dataOn(taken), 'INSERT INTO plain VALUES (1)');
  expect(await select(state, 'SELECT earth()::int, id FROM plain')).toEqual([[6378168, 1]]);
  expect(await errorOf(state, 'TABLE above')).toMatch(/public\.above cannot be used.*leaves out the/);
  expect(await errorOf(state, 'TABLE remote')).toContain('public.remote cannot be used');
  expect(await errorOf(state, 'TABLE linked')).toContain('the extension dblink');
  expect(await errorOf(state, 'INSERT INTO hooked VALUES (1)')).toContain('the extension dblink');
  expect(await errorOf(state, 'INSERT INTO uses DEFAULT VALUES')).toContain('the function public.native');

  const [copy] = await copiesOf(taken);
  const dump = execFileSync(join(programs, 'pg_dump'), [urlWith(adminUrl, { pathname: copy })], { encoding: 'utf8' });
  expect(dump).not.toMatch(/CREATE (SERVER|FOREIGN|USER MAPPING|PUBLICATION|EVENT)|EXISTS (dblink|postgres_fdw)/);
  const files = readdirSync(snapshotFolder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join();
  for (const each of [secret, password, encodeURIComponent(password), new URL(adminUrl).password])
    expect(dump + stored).not.toContain(each);

  const before = await scratch.databases();
  await expect(database.takeSnapshot(sourceAt(user.adminUrl))).rejects.toThrow(
    'may not create the extension earthdistance',
  );
  expect(await scratch.databases()).toEqual(before);
  await plainly(user.adminUrl, 'ALTER TABLE plain ADD result dblink_pkey_results');
  await expect(database.takeSnapshot(onAdmin(user.adminUrl))).rejects.toThrow('public.plain is built on dblink');
  await plainly(user.adminUrl, 'CREATE FOREIGN TABLE part () INHERITS (hooked) SERVER far');
  await expect(database.takeSnapshot(onAdmin(user.adminUrl))).rejects.toThrow('on another server (public.part)');
});

const newer = resolve('.cache', 'postgres-18', 'bin');

test.skipIf(!existsSync(newer))(
  'a source is copied to a private server of version 18, if that is installed',
  async () => {
    const server = await startServer({ bin: newer });
    onTestFinished(() => server.remove());
    vi.stubEnv('SPOTTER_POSTGRES', newer);
    onTestFinished(() => void vi.unstubAllEnvs());
    const engine = otherEngine();
    for (const host of [adminUrl, server.adminUrl]) {
      const user = await createDatabase(`CREATE TABLE n (id serial PRIMARY KEY); INSERT INTO n DEFAULT VALUES`, host);
      const taken = await engine.takeSnapshot({ ...sourceAt(user.readerUrl), scratchUrlEnv: undefined });
      expect((await engine.page(dataOn(taken), 'n', 0, 10)).rows).toEqual([[1]]);
      const manifest = JSON.parse(readFileSync(join(snapshotFolder, `${taken.snapshot}.postgres.json`), 'utf8'));
      expect(manifest.place).toEqual({ major: 18 });
    }
  },
);
