import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test, vi } from 'vitest';
import { open, useModelServer } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { writeFiles } from '../../tools/processes/support';
import { useDatabase, writePostgresAgent } from '../support/agents';
import { password } from '../support/databases';
import { addedIn, caller, notes, storedIn } from './support';

type User = Awaited<ReturnType<typeof useDatabase>>['user'];

async function agentWith(setUp: (user: User) => { files: Record<string, string>; tool: object }, script = notes) {
  const [folder, databases, model] = [scratchFolder(), await useDatabase(script), await useModelServer()];
  const { files, tool } = setUp(databases.user);
  writeFiles(folder, files);
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
  const agent = open(writePostgresAgent(folder, { limits: { toolSeconds: 5 }, tools: [tool] }));
  const isUntouched = async () => String(await databases.user.sql('SELECT * FROM note')) === '1,first';
  return { ...agent, ...databases, folder, model, isUntouched, calls: caller(agent, model) };
}

const moduleOf = (text: string) => ({
  files: { 'tools.mjs': text },
  tool: { module: 'tools.mjs', approval: 'never' },
});
const takes = `description: 'A test.', effects: 'database', input: { type: 'object' }`;
const withPool = (pool: string, more = '') => `import pg from 'pg';
  const pool = new pg.Pool(${pool});
  export const sql = { ${takes}, run: async ({ sql }) => [await pool.query(sql)].flat().at(-1).rows };
  ${more}`;
const sql = (text: string): [string, object] => ['sql', { sql: text }];
const add = (body: string) => sql(`INSERT INTO note (body) VALUES ('${body}') RETURNING id, pg_backend_pid() AS pid`);

test('a module with pg has rows to approve, and its pool survives a rewind that gives the same ids', async () => {
  const agent = await agentWith(() => ({
    ...moduleOf(withPool('{ connectionString: process.env.DATABASE_URL, idleTimeoutMillis: 0 }')),
    tool: { module: 'tools.mjs' },
  }));
  expect((await agent.controller.check()).problems.filter(({ warning }) => !warning)).toEqual([]);
  expect(await agent.scratch.databases()).toEqual([]);

  const ask = async (body: string) => {
    agent.model.reply({ calls: [{ name: 'sql', input: add(body)[1] }] }, { text: 'Done.' });
    const { branch } = await agent.ask('Go.');
    return { branch, report: await agent.answer(branch, { action: 'approve' }) };
  };
  const [one, two] = [await ask('a'), await ask('b')];
  expect([await agent.rows(one.branch, 'note'), await agent.rows(two.branch, 'note')]).toEqual([
    ['1|first', '2|a'],
    ['1|first', '2|b'],
  ]);
  const [first, second] = [one, two].map(({ report }) => report.messages[2].content[0].toolResult.content[0].text);
  expect([second, await agent.isUntouched()]).toEqual([first, true]);
});

test('nothing is kept of a call that fails, dies, leaves a transaction open or changes the schema', async () => {
  const { calls, isUntouched } = await agentWith(() =>
    moduleOf(
      withPool(
        '{ connectionString: process.env.DATABASE_URL }',
        `const add = "INSERT INTO note (body) VALUES ('lost')";
        export const fail = { ${takes}, run: () => pool.query(add).then(() => Promise.reject(new Error('No.'))) };
        export const die = { ${takes}, async run() {
          pool.query(add + '; SELECT pg_sleep(600)');
          while (!(await pool.query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).rowCount);
          process.exit(1);
        } };
        export const twice = { ${takes}, run: async (_, { db }) => [await db.execute(add), await pool.query(add)].length };`,
      ),
    ),
  );
  const records = await calls([
    ['fail'],
    ['die'],
    sql(`BEGIN; INSERT INTO note (body) VALUES ('open')`),
    sql('ALTER TABLE note ADD extra int'),
    ['twice'],
    add('kept'),
  ]);
  expect([...records]).toMatchObject([
    { outcome: 'failed' },
    { outcome: 'failed' },
    { outcome: 'ok', log: expect.stringContaining('rolled back a transaction') },
    { outcome: 'failed', text: expect.stringContaining('(table note)') },
    { outcome: 'failed', text: expect.stringContaining('both through db') },
    { outcome: 'ok' },
  ]);
  expect([records.flatMap((each) => addedIn(each) ?? []), await isUntouched()]).toEqual([[[2, 'kept']], true]);
});

test('code that connects as it loads, to a URL in its text, gets the clone and no secret of the servers', async () => {
  const { calls, isUntouched, user, scratch, folder } = await agentWith(({ url, readerUrl, name }) => {
    const { port } = new URL(url);
    const variables = {
      PGHOST: 'localhost',
      PGPORT: port,
      PGDATABASE: name,
      PGPASSWORD: password,
      DB_PASSWORD: password,
    };
    for (const [key, value] of Object.entries({ ...variables, DATABASE_URL: undefined })) vi.stubEnv(key, value);
    const { files, tool } = moduleOf(
      withPool(
        `{ connectionString: '${url}?sslmode=verify-full' }`,
        `await pool.query('SELECT 1');
        export const env = { ${takes}, run() {
          console.log(process.env.DATABASE_URL);
          const names = /^(PG|DB_|DATABASE_URL|SCRATCH_URL|SPOTTER_SERVER|DIRECT$|READER$|OTHER$|SAME$|OWN$)/;
          return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));
        } };`,
      ),
    );
    const reader = `${readerUrl.replace('127.0.0.1', 'localhost')}?application_name=x&pool=5&sslmode=require`;
    const env = {
      READER: reader,
      OTHER: url.replace(/\w+$/, 'other').replace(/:[^:]*@/, '@'),
      SAME: '$'.concat('{DATABASE_URL}'),
    };
    return {
      files: { ...files, '.env': `DATABASE_URL=${url.replace('postgres:', 'postgresql+psycopg:')}\nDIRECT=${url}` },
      tool: { ...tool, env, databaseEnv: { name: 'OWN', value: 'postgresql+asyncpg://{url}' } },
    };
  });
  const [written, { text, log }] = await calls([add('a'), ['env']]);
  expect([addedIn(written), await isUntouched()]).toEqual([[[2, 'a']], true]);
  const env = JSON.parse(text);
  const clone = env.DIRECT.replace(/^postgres:/, '');
  expect(clone).toMatch(new RegExp(`^//\\w+:\\[hidden\\]@127.0.0.1:\\d+/${env.PGDATABASE}$`));
  expect(env).toMatchObject({
    DATABASE_URL: `postgresql+psycopg:${clone}`,
    SAME: `postgresql+psycopg:${clone}`,
    OWN: `postgresql+asyncpg:${clone}`,
    READER: `postgres:${clone}?sslmode=disable&application_name=x&pool=5`,
    OTHER: expect.stringMatching(/\/other$/),
    PGPASSWORD: '[hidden]',
    DB_PASSWORD: 'withheld-by-spotter',
  });
  expect([env.PGDATABASE === user.name, env.SCRATCH_URL, log]).toEqual([false, undefined, env.DATABASE_URL]);
  expect(storedIn(join(folder, '.spotter'))).not.toContain(new URL(scratch.url).password);
});

test('a driver that cannot be redirected is refused the real database', async () => {
  const { calls, isUntouched } = await agentWith(({ url }) =>
    moduleOf(`import bundled from ${JSON.stringify(join(process.env.SPOTTER_TEST_ROOT, 'dist', 'pg.js'))};
      const { Client } = bundled.default ?? bundled;
      export const add = { ${takes}, async run({ isGiven }) {
        const client = new Client(isGiven ? process.env.DATABASE_URL : '${url}');
        await client.connect();
        await client.query("INSERT INTO note (body) VALUES ('a')");
        await client.end();
      } };`),
  );
  const [refused, given] = await calls([['add'], ['add', { isGiven: true }]]);
  expect(refused.text).toContain('Spotter refused a connection to the real database');
  expect([addedIn(given), await isUntouched()]).toEqual([[[2, 'a']], true]);
});

test('db takes every form of parameter, and keeps values exact', async () => {
  const { calls, isUntouched } = await agentWith(
    () =>
      moduleOf(`import assert from 'node:assert';
      export const all = { ${takes}, async run(_, { db }) {
        const row = { yes: true, price: '12345678901234567890.10', big: 2n ** 62n, ratio: 3, doc: { a: [1] }, bytes: Uint8Array.of(1) };
        await db.execute('INSERT INTO exact VALUES (?, ?, ?, ?, ?, ?)', Object.values(row));
        assert.deepStrictEqual(await db.one('SELECT * FROM exact WHERE doc ? $1 AND yes = $2', ['a', true]), row);
        await assert.rejects(db.one('SELECT $1, $2', [1]), /has 2 parameters, and was given 1 value/);
        await assert.rejects(db.one('SELECT $1', { a: 1 }), /Pass their values in an array/);
        return [
          await db.one('INSERT INTO note (body) VALUES (?2 || ?1) RETURNING *', ['b', 'a']),
          await db.all('SELECT body FROM note WHERE id = ANY (:ids) AND id > $least::int', { ids: [1, 2], least: 1 }),
          await db.one("SELECT doc ? 'a' AS has FROM exact"),
          await db.one('SELECT extract(epoch FROM ?::timestamptz)::int AS at', [new Date(5000)]),
        ];
      } };`),
    `${notes}; CREATE TABLE exact (yes boolean, price numeric, big bigint, ratio float8, doc jsonb, bytes bytea)`,
  );
  const [[first], [again]] = [await calls([['all']]), await calls([['all']])];
  expect(first.text).toBe(JSON.stringify([{ id: 2, body: 'ab' }, [{ body: 'ab' }], { has: true }, { at: 5 }]));
  expect([addedIn(first).at(-1), again.changes, await isUntouched()]).toEqual([[2, 'ab'], first.changes, true]);
});

test("an MCP server's argument names the clone, without its password", async () => {
  const { calls, isUntouched } = await agentWith(({ url }) => ({
    files: {
      'server.mjs': `import pg from 'pg';
        import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
        import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
        const url = process.argv[2].replace('--dsn=', '');
        const client = new pg.Client(url);
        await client.connect();
        const server = new McpServer({ name: 'notes', version: '1' });
        server.registerTool('add', { description: 'Adds a note.' }, async () => {
          await client.query("INSERT INTO note (body) VALUES ('a')");
          return { content: [{ type: 'text', text: process.pid + ' ' + url }] };
        });
        await server.connect(new StdioServerTransport());`,
    },
    tool: { mcp: { command: process.execPath, args: ['server.mjs', `--dsn=${url}`] }, approval: 'never' },
  }));
  const [first, again] = [await calls([['add'], ['add']]), await calls([['add']])];
  expect([...first, ...again].map(addedIn)).toEqual([[[2, 'a']], [[3, 'a']], [[2, 'a']]]);
  expect(first[0].text).toMatch(/^\d+ postgres:\/\/\w+@127/);
  expect([again[0].text, await isUntouched()]).toEqual([first[0].text, true]);
});
