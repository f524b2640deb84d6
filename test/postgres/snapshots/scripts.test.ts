import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import type { ServerSource } from '../../../src/core/ports/database-source';
import { parseAddress } from '../../../src/data/postgres/connection/address';
import { runScript } from '../../../src/data/postgres/snapshots/script/run-script';
import { scratchFolder } from '../../support/files';
import { createDatabase, plainly } from '../support/databases';
import { database, scratch, select, snapshotFolder, sourceAt, write } from '../support/engine';
import { programs } from '../support/server';
import { copiesOf, dropCopyOf, otherEngine } from './support';

function saved(content: string | Buffer) {
  const path = join(scratchFolder(), 'setup.sql');
  writeFileSync(path, content);
  return path;
}

const scripted = (content: string | Buffer): ServerSource => ({ ...sourceAt(undefined), setup: saved(content) });
const psql = join(programs, 'psql');

test("pg_dump's output runs, with rows, grants and policies for roles that the copy lacks", async () => {
  const user = await createDatabase(String.raw`
    CREATE SCHEMA shop; CREATE EXTENSION citext;
    CREATE TABLE shop.note (id serial PRIMARY KEY, body citext);
    INSERT INTO shop.note (body) VALUES (E'it''s; \\! a\ttab\r\n\\.'), (NULL), ('ñ /* --');
    CREATE FUNCTION shop.sign(a int, b int) RETURNS text BEGIN ATOMIC SELECT 1; SELECT CASE WHEN a > b THEN '+' END; END;
    CREATE TABLE tag (n int); CREATE FUNCTION tags() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM tag';
    CREATE TABLE totals (tags int CHECK (tags = tags())); INSERT INTO totals VALUES (0);
    ALTER TABLE shop.note ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON shop.note TO CURRENT_USER USING (true);
    GRANT SELECT ON shop.note TO admin; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO admin`);
  await plainly(user.adminUrl, 'CREATE EXTENSION moddatetime SCHEMA shop; CREATE EXTENSION dblink');
  const dump = execFileSync(join(programs, 'pg_dump'), ['--clean', '--if-exists', user.adminUrl], { encoding: 'utf8' });
  const absent = dump.replaceAll(user.name, 'nobody_here');
  const state = dataOn(await database.takeSnapshot({ ...scripted(absent), scratchUrlEnv: 'ADMIN_SCRATCH_URL' }));
  const rows = 'SELECT body, shop.sign(id, 0), tags::text FROM shop.note, totals ORDER BY id';
  expect(await select(state, rows)).toEqual(await user.sql(rows));
  const extras = `SELECT extname FROM pg_extension UNION SELECT nspname FROM pg_namespace WHERE nspname ~ 'setup' ORDER BY 1`;
  expect(await select(state, extras)).toEqual([['citext'], ['moddatetime'], ['plpgsql']]);
  await expect(database.takeSnapshot(scripted(`${absent}--`))).rejects.toThrow(
    'may not create the extension moddatetime',
  );
});

test('a byte order mark, CRLF and UTF-16 give one snapshot, which two processes make once', async () => {
  const text =
    "CREATE TABLE word (word text);\nCOPY word FROM stdin;\naño\n\\.\nINSERT INTO word VALUES ('end') -- done";
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const before = await scratch.databases();
  const [plain, marked, wide] = await Promise.all([
    database.takeSnapshot(scripted(text)),
    otherEngine().takeSnapshot(scripted(windows)),
    otherEngine().takeSnapshot(scripted(Buffer.from(windows, 'utf16le'))),
  ]);
  expect([marked, wide]).toEqual([plain, plain]);
  expect(await scratch.databases()).toHaveLength(before.length + 1);
  expect(await select(dataOn(plain), 'TABLE word')).toEqual([['año'], ['end']]);
  const stored = join(snapshotFolder, `${plain.snapshot}.sql`);
  expect([readFileSync(stored, 'utf8'), statSync(stored).mode & 0o777]).toEqual([text, 0o600]);
});

test.for([
  [
    'CREATE TABLE a (n int);\n  SELECT 1; INSERT INTO\n b VALUES (1); SELECT 2',
    ':2:13: relation "b" does not exist. Correct',
  ],
  ['CREATE TABLE a (n int);\nCOPY a FROM stdin;\n1\nx\n\\.\n', /:2:1: invalid input.*COPY a, line 2/],
  ["CREATE TABLE a (n text);\nINSERT INTO a VALUES ('open);\n", ':2:1: unterminated quoted string'],
  ['BEGIN;\nCREATE TABLE a ();', ':2:19: The setup script ends inside a transaction'],
  ['COPY a FROM stdin; SELECT 1;\n', ':1:19: Only rows may follow'],
  ['SELECT 1;', ':1:10: The setup script creates no table'],
  ['CREATE TABLE a (); ALTER TABLE a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', 'hides rows of public.a'],
  ['CREATE EXTENSION no_such_thing', 'needs the extension no_such_thing'],
] as const)('a bad script is reported, and leaves no database: %j', async ([text, message]) => {
  const before = await scratch.databases();
  await expect(database.takeSnapshot(scripted(text))).rejects.toThrow(message);
  expect(await scratch.databases()).toEqual(before);
});

test('a script cannot reach outside its database', async () => {
  const [user, file] = [await createDatabase(''), join(scratchFolder(), 'made')];
  const run = (line: string) => runScript(psql, parseAddress(user.url), saved(`CREATE TABLE a ();\n${line}\n`));
  for (const line of [
    '\\connect postgres',
    `\\! touch '${file}'`,
    `SELECT 1 \\g '${file}'`,
    `\\copy a TO PROGRAM 'touch "${file}"'`,
    `\\o '${file}'`,
    `\\echo \\o '${file}'`,
  ])
    await expect(run(line), line).rejects.toThrow(/:2:\d+: \\\S+ is a command of psql/);
  for (const line of [`COPY a TO '${file}'`, `/* x */ drop database ${user.name}`])
    await expect(run(line), line).rejects.toThrow(/:2:\d+: This statement reaches outside/);
  expect([existsSync(file), await user.sql("SELECT to_regclass('a')")]).toEqual([false, [[null]]]);
});

test('as a single transaction a script is run whole or not at all, and grants only to roles that exist', async () => {
  const user = await createDatabase('');
  const run = (text: string) => runScript(psql, parseAddress(user.url), saved(text), { singleTransaction: true });
  const start = 'BEGIN; CREATE TABLE a (); COMMIT; GRANT INSERT ON a TO nobody_here; GRANT INSERT ON a TO pg_monitor;';
  await expect(run(`${start}\nSELECT 1 / 0`)).rejects.toThrow(':2:1: division by zero');
  expect(await user.sql("SELECT to_regclass('a')")).toEqual([[null]]);
  await run(start);
  expect(await user.sql("SELECT has_table_privilege('pg_monitor', 'a', 'INSERT')")).toEqual([['t']]);
});

test('setup runs on a copy of a source with no tables, and is ignored once it has some', async () => {
  const user = await createDatabase(`CREATE SCHEMA AUTHORIZATION CURRENT_USER; CREATE TYPE mood AS ENUM ('calm')`);
  const source = {
    ...sourceAt(user.url),
    setup: saved(`CREATE TABLE pet (mood mood); INSERT INTO pet VALUES ('calm')`),
  };
  const names = async () => (await database.inspect(source, [])).tables.map(({ name }) => name);
  const taken = await database.takeSnapshot(source, { need: 'reading' });
  expect(await select(dataOn(taken), `TABLE ${user.name}.pet`)).toEqual([['calm']]);
  expect([await names(), await database.hasChanged(source, taken)]).toEqual([['pet'], false]);
  expect(await user.sql("SELECT to_regclass('pet')")).toEqual([[null]]);
  expect(JSON.parse(readFileSync(join(snapshotFolder, `${taken.snapshot}.postgres.json`), 'utf8'))).toMatchObject({
    kind: 'setup',
    source: { name: expect.stringContaining(user.name), searchPath: `"${user.name}", public` },
  });
  await user.sql('CREATE TABLE own ()');
  expect([await names(), await database.hasChanged(source, taken)]).toEqual([['own'], true]);
  expect((await database.takeSnapshot(source, { need: 'reading' })).isLive).toBe(true);
});

test('a script runs on the start of another snapshot, and both are made again when their copies are lost', async () => {
  const first = await database.takeSnapshot(scripted('CREATE TABLE n (id serial); INSERT INTO n DEFAULT VALUES'));
  const moved = await write(dataOn(first), 'INSERT INTO n VALUES (DEFAULT), (DEFAULT)');
  expect(await select(moved, 'SELECT count(*) FROM n')).toEqual([[3]]);
  const migration = scripted("ALTER TABLE n ADD tag text; INSERT INTO n (tag) VALUES ('new')");
  const second = await database.takeSnapshot({ ...migration, from: first.snapshot });
  const rows = [
    [1, null],
    [2, 'new'],
  ];
  expect(await select(dataOn(second), 'TABLE n')).toEqual(rows);
  await dropCopyOf(first);
  await dropCopyOf(second);
  expect(await select(dataOn(second), 'TABLE n')).toEqual(rows);
  expect(await select(await write(moved, 'DELETE FROM n WHERE id < 3'), 'TABLE n')).toEqual([[3]]);
});

test('an imported snapshot keeps its id, and gets a copy when it is first needed', async () => {
  const name = { engine: 'postgres', snapshot: 'ab'.repeat(32) } as const;
  await database.fingerprint(scripted('SELECT 1'));
  await database.importSnapshot(name, { exportSnapshot: async () => saved('CREATE TABLE n AS SELECT 7 AS n') });
  await database.importSnapshot(name, { exportSnapshot: () => expect.fail('It has this one.') });
  expect(await copiesOf(name)).toEqual([]);
  expect(await select(dataOn(name), 'TABLE n')).toEqual([[7]]);
});
