import { expect, test } from 'vitest';
import { secretColumns } from '../../../src/data/secret-columns';
import { scratchFolder } from '../../support/files';
import { spotter, writePostgresAgent } from '../support/agents';
import { database, run } from '../support/engine';
import { share } from './shared-database';

const { state, live, source, url, readerUrl } = await share(`
  CREATE TYPE plan AS ENUM ('free', 'o''pro');
  CREATE TABLE account (id int PRIMARY KEY, email text, password_hash text, plan plan);
  INSERT INTO account VALUES (1, 'ida@example.com', 'HASH-OF-IDA', 'free');
  CREATE SCHEMA old;
  CREATE TABLE old.account (id int, "apiToken" text);
  INSERT INTO old.account VALUES (1, 'TOKEN-OF-IDA');
  CREATE TABLE login (id int, token text) PARTITION BY RANGE (id);
  CREATE TABLE login_1 PARTITION OF login DEFAULT;
  INSERT INTO login VALUES (1, 'TOKEN-OF-IDA');
  CREATE TABLE setting (key text);
  CREATE TABLE api_token () INHERITS (setting);
  INSERT INTO api_token VALUES ('KEY-OF-IDA');
  CREATE TABLE post (id int, title text);
  INSERT INTO post VALUES (1, 'Hello');
  CREATE VIEW proof AS SELECT email, password_hash AS proof FROM public.account;
  CREATE VIEW loud AS SELECT upper(proof) FROM proof;
  CREATE VIEW renamed AS SELECT c FROM account a(a, b, c);
  CREATE VIEW whole AS SELECT id, to_jsonb(a) AS row FROM account a;
  CREATE VIEW emails AS SELECT a.email, count(*) FROM account a GROUP BY a.id;
  CREATE MATERIALIZED VIEW kept AS SELECT * FROM proof;
  CREATE MATERIALIZED VIEW counted AS SELECT count(id) FROM account;
  CREATE FUNCTION hash_of(int) RETURNS text LANGUAGE sql AS $$ SELECT password_hash FROM public.account WHERE id = $1 $$;
  CREATE FUNCTION owner_hash(post) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN hash_of($1.id); END $$;
  CREATE FUNCTION evaluate(sql text, OUT result text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE sql INTO result; END $$;
  CREATE FUNCTION title_of(int) RETURNS text LANGUAGE sql AS $$ SELECT title FROM post WHERE id = $1 $$;
  CREATE FUNCTION email_of(int) RETURNS text LANGUAGE sql AS $$ SELECT email FROM public.account WHERE id = $1 $$;
  CREATE FUNCTION row_of(int) RETURNS text LANGUAGE sql AS $$ SELECT a::text FROM public.account a WHERE id = $1 $$;
  CREATE FUNCTION reload() RETURNS bool LANGUAGE sql AS $$ SELECT pg_reload_conf() $$;
  CREATE OPERATOR @@@ (FUNCTION = hash_of, RIGHTARG = int);
  CREATE AGGREGATE last_hash(int) (SFUNC = int4larger, STYPE = int, FINALFUNC = hash_of);
  CREATE VIEW called AS SELECT hash_of(1);
  CREATE MATERIALIZED VIEW kept_call AS SELECT hash_of(1);
  CREATE VIEW sessions AS SELECT query FROM pg_stat_activity`);
const hidden = secretColumns((await database.inspect(source, [])).tables);
const ask = (sql: string, on = live) => run(on, sql, { readOnly: true, isFromModel: true, hidden });
const masked = [1, 'ida@example.com', '[hidden]', 'free'];

test.each([
  ['SELECT * FROM account', [masked]],
  ['TABLE public.account;', [masked]],
  ['SELECT * FROM "public" . /* */ ACCOUNT AS a ORDER BY 1 -- end', [masked]],
  ['SELECT * FROM U&"\\0061ccount"', [masked]],
  ['SELECT public.account.password_hash, account.id FROM public.account', [['[hidden]', 1]]],
  ['SELECT o."apiToken", account.email FROM old.account o JOIN account USING (id)', [['[hidden]', 'ida@example.com']]],
  ["SELECT id FROM account WHERE password_hash LIKE 'HASH%'", []],
  ["SELECT to_jsonb(a) ->> 'password_hash', a::text LIKE '%HASH%' FROM account a", [['[hidden]', false]]],
  ['WITH account AS (SELECT * FROM account) SELECT a.password_hash FROM account, public.account a', [['[hidden]']]],
  ['SELECT * FROM proof', [['ida@example.com', '[hidden]']]],
  ['SELECT * FROM loud, renamed', [['[HIDDEN]', '[hidden]']]],
  ["SELECT row ->> 'password_hash' FROM whole", [['[hidden]']]],
  ['SELECT login.token, login_1.token FROM login, login_1', [['[hidden]', '[hidden]']]],
  ['SELECT * FROM setting', [['[hidden]']]],
  ['SELECT * FROM emails, counted', [['ida@example.com', 1, 1]]],
  ['SELECT title_of(1), random() < 2, now() IS NULL, pg_typeof(1)', [['Hello', true, false, 'integer']]],
  ["SELECT count(*) FROM information_schema.columns WHERE table_name = 'post'", [[2]]],
])('%s shows no hidden value', async (sql, rows) => {
  for (const on of [live, state]) expect(await ask(sql, on)).toMatchObject({ rows: { rows } });
});

test.each([
  'SELECT a.email, count(*) FROM account a JOIN post USING (id) GROUP BY a.id',
  'SELECT email, count(*) AS account FROM post, public.account GROUP BY account.id',
  'WITH n AS (SELECT a.email, count(*) * 1 FROM account AS a GROUP BY a.id) SELECT * FROM n',
  'SELECT a.email, count(*) FROM account a WHERE id IN (SELECT a.id FROM account a) GROUP BY id',
  'SELECT email_of(1), count(*) FROM account TABLESAMPLE SYSTEM (100)',
  "SELECT email_of(1), count(current_setting('TimeZone')) FROM pg_stat_user_tables WHERE relname = 'post'",
])('%s needs no mask, and runs', async (sql) => {
  expect(await ask(sql)).toMatchObject({ rows: { rows: [['ida@example.com', 1]] } });
});

test.each([
  'SELECT account FROM account',
  'SELECT 1, account a FROM post, account',
  'SELECT public.account.* FROM public.account',
  'SELECT a.to_json FROM account a',
  'SELECT DISTINCT ON (id) * FROM account',
  'SELECT c FROM account a(a, b, c)',
  'SELECT c FROM account AS account(a, b, c)',
  'SELECT j FROM (post JOIN account USING (id)) j',
  'SELECT a FROM ONLY (account) a',
  'SELECT trim(FROM account::text) FROM account',
  'SELECT joın FROM account joın',
  'WITH ſelect AS (SELECT) SELECT j FROM (ſelect JOIN account ON true) j',
  'SELECT t FROM (SELECT 1, * FROM account) t',
])('%s is masked, though it names no hidden column', async (sql) => {
  expect(JSON.stringify(await ask(sql))).toMatch(/^\{"kind":"done".*\[hidden\]/);
});

test.each([
  ['SELECT password_hash::int FROM account', /"\[hidden\]"/],
  ['SELECT hash_of(1)', /hash_of is not allowed.*tables themselves/],
  ['SELECT p.owner_hash FROM post p', /owner_hash is not allowed/],
  ['SELECT @@@ 1', /hash_of is not allowed/],
  ['SELECT last_hash(1)', /last_hash is not allowed/],
  ['SELECT row_of(1)', /row_of is not allowed/],
  ['SELECT a.*, count(*) FROM account a GROUP BY id', /in place of \*/],
  ['SELECT * FROM called', /hash_of is not allowed/],
  ['SELECT * FROM kept', /materialized view kept is not allowed/],
  ['SELECT * FROM kept_call', /materialized view kept_call is not allowed/],
  ['SELECT * FROM ONLY setting', /Leave it out/],
  ['SELECT * FROM account) a, (SELECT 1', /brackets/],
  [`SELECT * FROM U&"!0061ccount" UESCAPE '!'`, /UESCAPE/],
])('%s is refused for the sake of hidden columns', async (sql, message) => {
  const outcome = await ask(sql);
  expect(outcome).toMatchObject({ kind: 'error', message: expect.stringMatching(message) });
  expect(JSON.stringify(outcome)).not.toContain('OF-IDA');
});

test.each([
  ['SELECT pg_terminate_backend(0)', 'pg_terminate_backend'],
  ['SELECT (0).pg_cancel_backend', 'pg_cancel_backend'],
  ["SELECT set_config('app.user', 'boss', true)", 'set_config'],
  ["SELECT current_setting('app.key')", 'current_setting'],
  ["SELECT dblink_exec('')", 'dblink_exec'],
  ['SELECT pg_catalog."pg_advisory_xact_lock"(1)', 'pg_advisory_xact_lock'],
  ["SELECT pg_read_file('PG_VERSION')", 'pg_read_file'],
  ["SELECT * FROM pg_ls_dir('.')", 'pg_ls_dir'],
  ['SELECT lo_get(1)', 'lo_get'],
  ["SELECT pg_logical_emit_message(false, 'a', 'b')", 'pg_logical_emit_message'],
  ["SELECT query_to_xml('TABLE account', true, true, '')", 'query_to_xml'],
  ["SELECT table_to_xml('account', true, true, '')", 'table_to_xml'],
  ["SELECT ts_stat('SELECT 1')", 'ts_stat'],
  ["SELECT evaluate('SELECT 1')", 'evaluate'],
  ['SELECT reload()', 'pg_reload_conf'],
  ['SELECT * FROM pg_stat_get_activity(NULL)', 'pg_stat_get_activity'],
  ...['pg_authid', 'pg_shadow', 'pg_user_mappings', 'pg_stats', 'pg_stat_activity', 'pg_settings'].map((name) => [
    `TABLE ${name}`,
    name,
  ]),
  ['TABLE information_schema.user_mapping_options', 'user_mapping_options'],
  ['TABLE sessions', 'pg_stat_activity'],
  ['TABLE _spotter.position', '_spotter'],
  ['EXPLAIN SELECT 1', 'EXPLAIN'],
  ['DO $$ BEGIN END $$', 'DO'],
])('the model may not run %s', async (sql, name) => {
  expect(await run(live, sql, { readOnly: true, isFromModel: true })).toMatchObject({
    kind: 'error',
    message: expect.stringMatching(`${name} (is not allowed|cannot be read)`),
  });
});

test('an agent describes and guards its PostgreSQL tables, and check warns of a role that can write', async () => {
  const folder = scratchFolder();
  const tools = [{ builtin: 'schema' }, { builtin: 'query' }];
  const file = writePostgresAgent(folder, { database: { urlEnv: 'DATABASE_URL' }, tools });
  const as = (DATABASE_URL: string, ...parameters: string[]) =>
    spotter(folder, parameters, { ...process.env, DATABASE_URL });
  const [schema, query, owner, reader] = await Promise.all([
    as(readerUrl, 'call', file, 'schema', '--json'),
    as(readerUrl, 'call', file, 'query', '{"sql": "SELECT * FROM old.account"}', '--json'),
    as(url, 'check', file),
    as(readerUrl, 'check', file),
  ]);
  expect(schema.json.text).toContain(`"plan" plan ENUM ('free', 'o''pro')`);
  expect(schema.json.text).toContain('TABLE "old"."account" (');
  expect(query.json.text).toBe('[{"id":1,"apiToken":"[hidden]"}]');
  expect(owner.stdout + owner.stderr).toMatch(
    /a role that can write.*GRANT SELECT ON ALL TABLES IN SCHEMA old, public/s,
  );
  expect(reader.stdout + reader.stderr).not.toContain('can write');
});
