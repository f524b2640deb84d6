import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { copyPostgresGym, gymScript, onScratch, useDatabase, writePostgresAgent } from '../postgres/support/agents';
import { password } from '../postgres/support/databases';
import { open } from '../support/agent';
import { scratchFolder } from '../support/files';
import { cancelLuis, enrol, lookUp, textR002 } from '../support/gym';
import {
  calls,
  done,
  expectClean,
  expectSame,
  folderWith,
  formats,
  invalid,
  loaded,
  project,
  python,
  spotter,
} from './support';

function textIn(folder: string) {
  const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
  return entries
    .filter(({ name }) => name !== '__pycache__')
    .map((entry) =>
      entry.isFile() ? readFileSync(join(folder, entry.name), 'utf8') : textIn(join(folder, entry.name)),
    )
    .join('\n');
}

function expectNoSource(folder: string, { name, url }) {
  for (const mark of ['w0rd', name, new URL(url).host]) expect.soft(textIn(folder).includes(mark), mark).toBe(false);
}

const tool = (name: string, sql: unknown, properties = {}, rest = {}) => ({
  name,
  description: name,
  input: { type: 'object', properties },
  sql,
  ...rest,
});
const [text, integer, number] = [{ type: 'string' }, { type: 'integer' }, { type: 'number' }];

test('the gym gives the same results on its own database, and needs AGENT_DB to have one', async () => {
  const { user } = await useDatabase(gymScript);
  const folder = scratchFolder();
  const file = copyPostgresGym(folder);
  const before = await user.sql('SELECT * FROM inscripciones');
  const { texts, projects, report } = await expectSame(
    file,
    [
      { calls: [lookUp('R002'), lookUp('R999'), lookUp(2)] },
      calls(['buscar_rutinas'], ['buscar_socios', { nombre: 'nadie' }]),
      { calls: [enrol('S001', 'R003'), enrol('S001', 'R003'), cancelLuis, cancelLuis] },
      calls(['buscar_socios', { nombre: 'a' }]),
      done,
    ],
    { errors: invalid(), envFor: loaded },
  );
  expect(texts[0]).toBe(`success: ${textR002}`);
  for (const each of projects) {
    const unset = await each.launch(['Hola']);
    expect([unset.status, unset.stderr]).toEqual([1, expect.stringContaining('Set AGENT_DB')]);
    expect(statSync(join(each.folder, 'data.sql')).mode & 0o077).toBe(0);
    expect(readFileSync(join(each.folder, '.gitignore'), 'utf8')).toContain('/data.sql\n');
    expectNoSource(each.folder, user);
    await expectClean(each, { types: false });
  }
  expect(await user.sql('SELECT * FROM inscripciones')).toEqual(before);
  for (const format of ['messages', 'otlp']) {
    const exported = await spotter(
      folder,
      'export',
      file,
      '--format',
      format,
      '--branch',
      report.branch,
      '--out',
      format,
    );
    expect(exported.status, exported.stderr).toBe(0);
    expect(readFileSync(join(folder, format), 'utf8')).toContain('R002');
    expect(readFileSync(join(folder, format), 'utf8')).not.toContain('w0rd');
  }
});

test('values, parameters, limits and transactions are as in Spotter', async () => {
  await useDatabase(`CREATE TABLE item (id bigint PRIMARY KEY, price numeric(30, 10), at timestamp, tags text[], doc jsonb,
      ok boolean, ratio float8, bytes bytea, owner text, stock int CHECK (stock >= 0));
    INSERT INTO item VALUES (9007199254740993, 12345678901234567890.10, '2026-03-01 09:00:00.123456', '{a,"b c"}',
      '{"n": 9007199254740993, "x": 1.10}', true, 0.1, '\\x00ff', 'ana', 1),
      (2, 'NaN', 'infinity', '{}', '"text"', false, 1e21, '', 'luis', 5), (3, NULL, NULL, NULL, NULL, NULL, 1e-7, NULL, '', 0);
    CREATE TABLE account (id int, password text, pin int); INSERT INTO account VALUES (1, 'dummy "a", }', 1234), (2, NULL, 0);
    CREATE FUNCTION restock() RETURNS void LANGUAGE sql AS 'UPDATE item SET stock = stock + 1'`);
  const file = writePostgresAgent(scratchFolder(), {
    context: { user: 'ana' },
    limits: { rows: 3, toolSeconds: 2 },
    tools: [
      tool('all', 'SELECT * FROM item ORDER BY id'),
      tool(
        'line',
        'SELECT * FROM item ORDER BY id',
        {},
        { result: '{id} {price} {at} {tags} {doc} {ok} {ratio} {bytes}' },
      ),
      tool(
        'signs',
        `/* :no */ SELECT :a::int % 4 AS rest, $q$:b $user 100%$q$ AS quoted, $user AS who, '%' || :b || '%s' AS b;`,
        { a: integer, b: text },
      ),
      tool('untyped', 'SELECT :v AS v, :n / 2 AS half WHERE :absent IS NULL OR :absent > 0', {
        v: {},
        n: number,
        absent: integer,
      }),
      tool('above', 'SELECT id FROM item WHERE stock > :n ORDER BY 1', { n: number }),
      tool('among', 'SELECT id, :tags::text[] AS tags FROM item WHERE id = ANY (:ids) OR doc @> :doc ORDER BY 1', {
        ids: { type: 'array' },
        tags: { type: 'array' },
        doc: { type: 'object' },
      }),
      tool('bytes', 'SELECT id FROM item WHERE bytes = :bytes', { bytes: text }),
      tool('whole', 'SELECT json_agg(a) AS accounts FROM account a'),
      tool('endless', 'SELECT generate_series(1, 1000000000) AS n'),
      tool('slow', 'SELECT pg_sleep(60)'),
      tool(
        'take',
        ['UPDATE item SET ok = :ok WHERE owner = :owner', 'UPDATE item SET stock = stock - 1 WHERE owner = :owner'],
        { owner: text, ok: { type: 'boolean' } },
        { authorize: { sql: 'SELECT 1 FROM item WHERE owner = :owner AND owner = $user FOR UPDATE' } },
      ),
      tool('restock', 'SELECT restock()', {}, { result: 'Restocked.' }),
      tool('drop', 'WITH gone AS (DELETE FROM item WHERE id = 3 RETURNING id) SELECT id FROM gone WHERE false'),
    ],
  });
  const { texts } = await expectSame(
    file,
    [
      calls(['all'], ['line'], ['signs', { a: 7, b: "it's :a" }], ['endless'], ['slow']),
      calls(
        ...[1, 1.5, 'x', true, [1, 'a'], { a: null }, null].map((v): [string, unknown] => ['untyped', { v, n: 5 }]),
      ),
      calls(['above', { n: 0.5 }], ['above', { n: 3 }], ['above', { n: 2 ** 40 }]),
      calls(['among', { ids: [2, 3], tags: ['a,"b\\', null], doc: { x: 1.1 } }], ['among', { ids: [] }]),
      calls(
        ['take', { owner: 'luis', ok: true }],
        ['take', { owner: 'ana', ok: false }],
        ['take', { owner: 'ana', ok: true }],
      ),
      calls(['restock'], ['drop'], ['all'], ['bytes', { bytes: "x'00ff'" }], ['whole']),
      done,
    ],
    { errors: [/time limit|timeout/, /not authorized/, /check constraint "item_stock_check"$/], envFor: loaded },
  );
  expect(texts[0]).toContain('{"id":9007199254740993,"price":12345678901234567890.1000000000,');
  expect(texts.slice(-2)).toEqual([
    'success: [{"id":9007199254740993}]',
    expect.stringContaining('"password":"[hidden]"'),
  ]);
});

test('the query tool hides what Spotter hides, and an agent that only reads gets no data', async () => {
  const { user, scratch } = await useDatabase(`CREATE SCHEMA auth; CREATE TYPE tier AS ENUM ('free', 'paid');
    CREATE TABLE account (id int PRIMARY KEY, name text, password_hash text, tier tier);
    CREATE TABLE auth."Login" (id int REFERENCES account, api_token text); CREATE TABLE auth.note (body text);
    CREATE VIEW everyone AS SELECT * FROM account; CREATE VIEW names AS SELECT name FROM account;
    CREATE MATERIALIZED VIEW kept AS SELECT * FROM account;
    CREATE FUNCTION peek() RETURNS text LANGUAGE sql AS 'SELECT password_hash FROM account';
    CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT 2 * n';
    CREATE FUNCTION peek_at(n int) RETURNS text LANGUAGE sql AS 'SELECT peek()';
    CREATE OPERATOR @@@ (RIGHTARG = int, FUNCTION = peek_at);
    INSERT INTO account VALUES (1, 'Ana', 'dummy-hash', 'paid'); INSERT INTO auth."Login" VALUES (1, 'dummy-token');
    INSERT INTO auth.note VALUES ('Hi'); REFRESH MATERIALIZED VIEW kept`);
  const file = writePostgresAgent(scratchFolder(), { tools: [{ builtin: 'schema' }, { builtin: 'query' }] });
  const queries = (list: string[]) => calls(...list.map((sql): [string, unknown] => ['query', { sql }]));
  const allowed = [
    'SELECT * FROM account;',
    'select to_jsonb(a), twice(id) from "account" a -- all of it',
    "SELECT count(*) FROM ACCOUNT WHERE password_hash LIKE 'dummy%'",
    'WITH x AS (TABLE everyone) SELECT * FROM x, public.names, auth.note',
    "SELECT column_name FROM information_schema.columns WHERE table_name = 'note'",
  ];
  const refused = [
    'SELECT peek()',
    'SELECT @@@ 1',
    'SELECT * FROM kept',
    'SELECT * FROM pg_stats',
    "SELECT query_to_xml('SELECT 1', true, true, '')",
    "SELECT current_setting('port')",
    'DELETE FROM auth.note',
    'WITH gone AS (DELETE FROM auth.note RETURNING 1) SELECT * FROM gone',
    'SELECT 1; COMMIT; DELETE FROM auth.note',
  ];
  const env = { AGENT_DB: user.url };
  const { texts, projects } = await expectSame(
    file,
    [
      calls(['schema'], ['schema', { table: 'auth.login' }], ['schema', { table: 'x' }]),
      queries([...allowed, ...refused]),
      done,
    ],
    { env, errors: [...Array(6).fill(/is not allowed here/), /syntax error/, /data-modifying/, /multiple commands/] },
  );
  expect(texts[3]).toContain('"password_hash":"[hidden]"');
  expect(await scratch.databases()).toEqual([]);
  await user.sql('CREATE VIEW later AS SELECT * FROM account');
  const stricter = [
    'TABLE public.account',
    'TABLE "public"/**/. --\naccount',
    'TABLE auth."Login"',
    'TABLE public.U&"\\0061ccount"',
    'TABLE later',
  ];
  for (const each of projects) {
    expect(existsSync(join(each.folder, 'data.sql'))).toBe(false);
    expect(each.notes).toContainEqual(expect.stringContaining('No copy was taken'));
    const { results } = await each.run([queries(stricter), done], [], env);
    expect(results).toEqual(stricter.map(() => expect.stringMatching(/^error: .*(hidden columns|not allowed here)/)));
    await expectClean(each);
  }
  expect(await user.sql('TABLE auth.note')).toEqual([['Hi']]);
});

const notes =
  'CREATE TABLE note (id bigint PRIMARY KEY, body text, tags text[], doc jsonb, price numeric DEFAULT 1.50)';

test("code and servers get the project's database, and never the one in DATABASE_URL", async () => {
  const { user } = await useDatabase(notes);
  const folder = folderWith({
    'tools.py': `import os, psycopg
from strands import tool

@tool
def add() -> str:
    """Adds a note."""
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        connection.execute("INSERT INTO note (id) VALUES (1)")
    return str(os.environ["ORM_URL"].split("://")[:-1])
`,
    'tools.ts': `export const add = { description: 'Adds a note.', async run(_input, { db }) {
  const insert = () => db.execute('INSERT INTO note (id, body, tags, doc) VALUES (:id, $$:no$$ || :body::text, :tags, :doc)',
    { id: 2n ** 60n, body: '?', tags: ['a b'], doc: { list: [1] } });
  const added = await insert();
  const again = await insert().catch(() => 'refused');
  return [added, again, ...(await Promise.all([db.all('SELECT * FROM note WHERE $1 IS NULL AND doc ? $2', [null, 'list']),
    db.one('SELECT count(*) FROM note WHERE id > ?', [1])]))];
} };`,
    'server.mjs': `import { createInterface } from 'node:readline';
const results = {
  initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } },
  'tools/list': { tools: [{ name: 'where', description: 'Tells.', inputSchema: { type: 'object', properties: {} } }] },
  'tools/call': { content: [{ type: 'text', text: [new URL(process.argv[2]).password === '', Boolean(process.env.PGPASSWORD)].join() }] },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }));
}`,
  });
  vi.stubEnv('SPOTTER_PYTHON', python);
  const server = { mcp: { command: process.execPath, args: ['server.mjs', user.url] } };
  const entries = {
    'strands-python': { python: 'tools.py', env: { ORM_URL: user.url.replace(/^\w+/, 'postgresql+psycopg') } },
    'strands-ts': { module: 'tools.ts' },
  };
  for (const format of formats) {
    const file = writePostgresAgent(folder, {
      tools: [entries[format], server, tool('count', 'SELECT count(*) FROM note')],
    });
    const replies = [calls(['add'], ['where'], ['count']), done];
    const { texts, projects } = await expectSame(file, replies, { only: [format], envFor: loaded });
    expect(texts.slice(1)).toEqual(['success: true,true', 'success: [{"count":1}]']);
    expectNoSource(projects[0].folder, user);
    await expectClean(projects[0]);
  }
  expect(await user.sql('TABLE note')).toEqual([]);
});

test('what would publish the source is refused, and a database past the limit is not copied', async () => {
  const { user, scratch } = await useDatabase(notes);
  const exported = (entry: object, code = '') => {
    const folder = folderWith({
      'tools.ts': `${code}\nexport const ping = { description: 'Pings.', run: () => 'pong' };`,
    });
    return project(open(writePostgresAgent(folder, entry)), 'strands-ts');
  };
  const database = { ...onScratch, maxCopyGB: 0.000001 };
  const large = await exported({ database, tools: [tool('clear', 'DELETE FROM note')] });
  expect(existsSync(join(large.folder, 'data.sql'))).toBe(false);
  expect(await scratch.databases()).toEqual([]);
  await expect(exported({ tools: [{ module: 'tools.ts' }] }, `const url = '${user.url}';`)).rejects.toThrow(
    /^tools.ts has your/,
  );
  await expect(exported({ system: `The password is ${password}.`, tools: [] })).rejects.toThrow(/^system has your/);
  await expect(exported({ tools: [{ module: 'tools.ts', env: { DB_USER: user.name } }] })).rejects.toThrow(/DB_USER/);
});
