import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { scratchFolder } from '../../support/files';
import { password } from '../support/databases';
import { database, select, sourceAt, startWith, write } from '../support/engine';
import { programs, startServer } from '../support/server';
import { loaded, scriptOf } from './support';

const shop = String.raw`
  CREATE EXTENSION pgcrypto;
  CREATE SCHEMA "Año";
  CREATE TYPE mood AS ENUM ('sad', 'fine');
  CREATE TABLE "Año".item (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL, price numeric(30, 2), mood mood, tags text[],
    facts json, photo bytea, at timestamptz, shout text GENERATED ALWAYS AS (upper(name)) STORED);
  COMMENT ON TABLE "Año".item IS 'For sale';
  CREATE TABLE note (text text);
  CREATE TABLE old_note (why text) INHERITS (note);
  CREATE TABLE sale (id serial, item int REFERENCES "Año".item, day date) PARTITION BY RANGE (day);
  CREATE TABLE sale_rest PARTITION OF sale DEFAULT;
  CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO note VALUES ('sold'); RETURN NULL; END $$;
  CREATE TRIGGER noted AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION note_sale();
  INSERT INTO "Año".item (name, price, mood, tags, facts, photo, at) VALUES
    (E'it''s\r\n\\.\n:name ñ😀', 1234567890123456789012.10, 'fine', '[2:3]={"a,b",NULL}', '{"b": 1.0,  "a": null}', '\x00ff',
      '2026-03-01 09:00:00.123456Z'), ('', NULL, NULL, NULL, 'null', '', NULL);
  INSERT INTO note VALUES ('b'), ('a'), ('a'), (NULL);
  INSERT INTO old_note VALUES ('c', 'late');
  INSERT INTO sale (item, day) VALUES (1, '2026-01-01');
  CREATE MATERIALIZED VIEW names AS SELECT name FROM "Año".item;
  DO $$ BEGIN
    EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Europe/Madrid''', current_database());
    EXECUTE format('ALTER DATABASE %I SET search_path = public, "Año"', current_database());
  END $$`;

const everything = `SET TimeZone = 'UTC'; SELECT i::text FROM "Año".item i UNION ALL SELECT n::text FROM ONLY note n
  UNION ALL SELECT o::text FROM old_note o UNION ALL SELECT s::text FROM sale s UNION ALL SELECT m::text FROM names m ORDER BY 1`;
const sell = `INSERT INTO sale (item, day) VALUES (2, '2026-02-02') RETURNING id`;

test("a state loads with psql, in 15 and in 18, with its rows, sequences and settings and nothing of Spotter's", async () => {
  const { user, state } = await startWith(shop);
  const script = await scriptOf(await write(state, sell));
  await user.sql(sell);
  expect(script).not.toMatch(/spotter|restrict|owner|scratch_|127\.0\.0\.1|version|\r/i);
  for (const secret of [user.name, password]) expect(script).not.toContain(secret);

  const bins = ['/usr/lib/postgresql/15/bin', resolve('.cache/postgres-18/bin')].filter((bin) => existsSync(bin));
  const expected = await user.sql(everything);
  for (const bin of new Set([programs, ...bins])) {
    const other = bin === programs ? undefined : await startServer({ bin });
    if (other) onTestFinished(other.remove);
    const again = await loaded(script, other?.adminUrl, bin);
    expect(await again.sql(everything)).toEqual(expected);
    expect(await again.sql(sell)).toEqual([['3']]);
    expect(
      await again.sql(
        `SELECT current_setting('TimeZone'), obj_description('item'::regclass), count(*) FROM note WHERE text = 'sold'`,
      ),
    ).toEqual([['Europe/Madrid', 'For sale', '3']]);
  }
});

test('the same data gives the same bytes, however its rows came about', async () => {
  const tables = 'CREATE TABLE k (id int PRIMARY KEY, v text); CREATE TABLE bag (v json);';
  const one = await startWith(
    `${tables} INSERT INTO k SELECT n, 'v' FROM generate_series(1, 1200) n; INSERT INTO bag VALUES ('1'), ('2')`,
  );
  const other = await startWith(
    `${tables} INSERT INTO k SELECT n, 'w' FROM generate_series(1200, 1, -1) n; INSERT INTO bag VALUES ('2')`,
  );
  const script = await scriptOf(one.state);
  expect(await scriptOf(await write(other.state, [`UPDATE k SET v = 'v'`, `INSERT INTO bag VALUES ('1')`]))).toBe(
    script,
  );
  const exported = await database.exportSnapshot(one.state);
  expect(readFileSync(exported, 'utf8')).toBe(script);
  const source = { ...sourceAt(undefined), setup: exported };
  expect(await scriptOf(dataOn(await database.takeSnapshot(source)))).toBe(script);
});

test("the file is its owner's alone, replaces none, and leaves a live snapshot live", async () => {
  const { user, state } = await startWith('CREATE TABLE t AS SELECT 1 AS n', 'reading');
  const folder = scratchFolder();
  const [path, taken] = [join(folder, 'new.sql'), join(folder, 'taken.sql')];
  writeFileSync(taken, 'mine');
  await database.saveAs(state, path);
  await expect(database.saveAs(state, taken)).rejects.toThrow(/already exists/);
  await expect(database.saveAs(state, join(taken, 'below.sql'))).rejects.toThrow(/cannot be written/);
  expect([statSync(path).mode & 0o777, readFileSync(taken, 'utf8')]).toEqual([0o600, 'mine']);
  expect(readdirSync(folder).sort()).toEqual(['new.sql', 'taken.sql']);
  await user.sql('UPDATE t SET n = 2');
  expect(await select(state, 'SELECT n FROM t')).toEqual([[2]]);
});

test('secret columns get stand-ins that meet their types and constraints, and leave no trace', async () => {
  const { state } = await startWith(String.raw`
    CREATE DOMAIN digest AS text CHECK (VALUE ~ '^\$2b\$[a-z0-9]{8}$');
    CREATE TABLE account (
      id int PRIMARY KEY, token text UNIQUE, hash digest, pin char(4) UNIQUE CHECK (pin ~ '^\d+$'), code int CHECK (code > 0),
      api_key text CHECK (api_key LIKE 'sk\_%' AND length(api_key) > 9), session uuid NOT NULL UNIQUE, salt bytea, more jsonb,
      spare text[], has_password boolean, hint text GENERATED ALWAYS AS (left(token, 6)) STORED);
    CREATE TABLE visit (bearer text REFERENCES account (token));
    INSERT INTO account SELECT n, 'zebra' || n, '$2b$zebrazz' || n, '735' || n, 86420 + n, 'sk_zebrazebra' || n,
      ('abcdefab-abcd-abcd-abcd-abcdefabcde' || n)::uuid, '\xabcdef', '{"k": "zebra"}', '{zebra}', true FROM generate_series(1, 3) n;
    INSERT INTO account (id, token, session) VALUES (4, 'given', gen_random_uuid()), (5, '', gen_random_uuid());
    INSERT INTO visit VALUES ('zebra3'), ('given');
    CREATE MATERIALIZED VIEW tokens AS SELECT token FROM account;
    CREATE TABLE odd (secret text NOT NULL CHECK (md5(secret) = '69c459dd76c6198f72f0c20ddd3c9447'));
    INSERT INTO odd VALUES ('zebra')`);
  const account = ['token', 'hash', 'pin', 'code', 'api_key', 'session', 'salt', 'more', 'spare', 'has_password'];
  const known = '{"token":"given"} zebra12';
  const script = await scriptOf(await write(state, 'DELETE FROM odd'), { hidden: { account }, known });
  expect(script).not.toMatch(/zebra|735|8642|abcdef/);
  const again = await loaded(script);
  expect(await again.sql('SELECT id, token FROM account JOIN visit ON bearer = token ORDER BY 1')).toEqual([
    ['3', '[hidden] -3'],
    ['4', 'given'],
  ]);
  expect(await again.sql('SELECT hash, pin, code, api_key, more, has_password FROM account WHERE id = 1')).toEqual([
    ['$2b$00000001', '0001', '1', 'sk_00000000001', '"[hidden] -1"', 't'],
  ]);
  expect(await again.sql(`SELECT count(DISTINCT token), min(token COLLATE "C") FROM tokens`)).toEqual([['5', '']]);
  await expect(scriptOf(state, { hidden: { odd: ['secret'] }, known })).rejects.toThrow(/odd\.secret .* no stand-in/);
});

test('tables out of reach are emptied, and the keys that refer to them hold for new rows', async () => {
  const { state } = await startWith(`
    CREATE TABLE person (id int PRIMARY KEY, name text);
    CREATE TABLE post (id int PRIMARY KEY, author int REFERENCES person);
    CREATE TABLE hit (who int REFERENCES person) PARTITION BY HASH (who);
    CREATE TABLE hit_all PARTITION OF hit FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    INSERT INTO person VALUES (1, 'zebra'); INSERT INTO post VALUES (1, 1); INSERT INTO hit VALUES (1);
    CREATE MATERIALIZED VIEW hits AS SELECT count(*) FROM hit;
    CREATE MATERIALIZED VIEW names AS SELECT name FROM person`);
  const script = await scriptOf(state, { statements: ['SELECT * FROM post, hits'], hidden: {}, known: '' });
  expect(script).not.toContain('zebra');
  const again = await loaded(script);
  expect(await again.sql('SELECT *, (SELECT count(*) FROM names) FROM post, hits')).toEqual([['1', '1', '1', '0']]);
  await expect(again.sql('INSERT INTO post VALUES (2, 1)')).rejects.toThrow(/foreign key/);
});

test('a saved script sorts as its source did, and has one copy for every time', async () => {
  const { state } = await startWith(
    `CREATE TABLE word (text text, at date DEFAULT now()); INSERT INTO word VALUES ('Z'), ('á')`,
  );
  const icu = { encoding: 'UTF8', collate: 'C', ctype: 'C', provider: 'icu', name: 'es' };
  const setup = join(scratchFolder(), 'data.sql');
  writeFileSync(setup, (await scriptOf(state)).replace(/(?<=^-- Locale: ).*/m, JSON.stringify(icu)));
  const at = (now: string) => database.takeSnapshot({ ...sourceAt(undefined), setup, now });
  const [first, second] = [await at('2020-01-01T00:00:00Z'), await at('2021-01-01T00:00:00Z')];
  expect(second.snapshot).toBe(first.snapshot);
  expect(await select(dataOn(first), 'SELECT text FROM word ORDER BY 1')).toEqual([['á'], ['Z']]);
  expect(await scriptOf(dataOn(first))).toMatch(/^-- Locale: .*"provider":"icu","name":"es"/m);
});
