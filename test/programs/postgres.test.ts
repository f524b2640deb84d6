import { appendFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { addedIn, caller, notes, storedIn } from '../postgres/code/support';
import { onScratch, writePostgresAgent } from '../postgres/support/agents';
import { createDatabase, createScratchRole, password } from '../postgres/support/databases';
import { startServer } from '../postgres/support/server';
import { open, useModelServer } from '../support/agent';
import { scratchFolder } from '../support/files';
import { writeFiles } from '../tools/processes/support';
import type { Program } from './catalog';
import { done, kettle, ordersAt, placed, rerunEdited, stepOf, useProject } from './checks';
import { agentFile } from './project';
import { questions } from './service/model';

const server = await startServer();
afterAll(server.remove);

const installed = resolve('.cache', 'programs');
const products = `CREATE TABLE products (sku text PRIMARY KEY, name text, price int); INSERT INTO products VALUES ('A1', 'Kettle', 30)`;
const shop = `${products}; CREATE TABLE orders (id serial PRIMARY KEY, sku text, quantity int)`;
const api = 'Chat completions';
const inPython: Program = { folder: 'postgres-python', command: 'python main.py', api, streams: true };
const inNode: Program = { folder: 'postgres-node', command: 'node main.mjs', api, streams: false };

/** Each has the source's address in its text, and asks for TLS, which the clone lacks. */
function drivers(url: string) {
  const { port, username: user } = new URL(url);
  const add = `"INSERT INTO note (body) VALUES ('a')"`;
  const parts = `host='localhost', port=${port}, user='${user}', password='wrong'`;
  return {
    'tools.py': `import asyncio, os, asyncpg, pg8000.native, psycopg, psycopg2, sqlalchemy
from langchain_core.tools import tool
kept = None

@tool
def by_variable() -> str:
    """Adds a note."""
    global kept
    kept = kept or psycopg.connect(os.environ['DATABASE_URL'])
    kept.execute(${add})
    kept.commit()
    return str(kept.execute('SELECT pg_backend_pid()').fetchone())

@tool
def by_text() -> str:
    """Adds a note with each driver."""
    with psycopg.connect('${url}', sslmode='require', autocommit=True) as db: db.execute(${add})
    with psycopg2.connect(${parts}, sslmode='require') as db: db.cursor().execute(${add})
    pg8000.native.Connection(${parts}, database='${user}', ssl_context=True).run(${add})
    with sqlalchemy.create_engine('${url.replace('postgres:', 'postgresql+psycopg:')}').begin() as db: db.exec_driver_sql(${add})
    async def others():
        db = await asyncpg.connect('${url}', ssl='require')
        await db.execute(${add})
        await db.close()
        async with await psycopg.AsyncConnection.connect("host=${server.folder} port=${port} dbname=${user}") as db: await db.execute(${add})
    asyncio.run(others())
    return 'Added.'`,
    'tools.mjs': `import postgres from 'postgres';
      export const by_import = { description: 'Adds two notes.', async run() {
        const parts = { host: 'localhost', port: ${port}, database: '${user}', ssl: 'require' };
        for (const sql of [postgres(parts), postgres(process.env.DATABASE_URL, { ssl: 'require' })]) await sql.unsafe(${add});
      } };`,
  };
}

test("tools reach the clone through Python's four drivers and through postgres, however they name the source", async () => {
  const [folder, user, model] = [scratchFolder(), await createDatabase(notes, server.adminUrl), await useModelServer()];
  writeFiles(folder, drivers(user.url));
  symlinkSync(join(installed, 'node', 'node_modules'), join(folder, 'node_modules'), 'junction');
  vi.stubEnv('SPOTTER_PYTHON', interpreterIn(join(installed, 'python')));
  vi.stubEnv('DATABASE_URL', `${user.url}?sslmode=disable`);
  vi.stubEnv('PGSSLMODE', 'require');
  const tools = [{ python: 'tools.py' }, { module: 'tools.mjs' }].map((each) => ({ ...each, approval: 'never' }));
  const calls = caller(open(writePostgresAgent(folder, { database: { urlEnv: 'DATABASE_URL' }, tools })), model);
  const first = await calls([['by_variable'], ['by_text'], ['by_import'], ['by_variable']]);
  const ids = first.map((record) => addedIn(record)?.map(([id]) => id) ?? record.text);
  expect(ids).toEqual([[2], [3, 4, 5, 6, 7, 8], [9, 10], [11]]);
  const [again] = await calls([['by_variable']]);
  expect([addedIn(again), again.text]).toEqual([[[2, 'a']], first[0].text]);
  vi.unstubAllEnvs();
  expect(await user.sql('SELECT * FROM note')).toEqual([['1', 'first']]);
});

test.for([inPython, inNode])('$folder is recorded, rerun and applied, with its URL in .env', async (program) => {
  const [project, user] = [await useProject(program), await createDatabase(shop, server.adminUrl)];
  appendFileSync(join(project.folder, '.env'), `DATABASE_URL=${user.url}\n`);
  const report = await done(project.launch([questions.kettles], { flags: ['--database', user.url] }));
  expect(parse(project.read(agentFile)).database).toEqual({ urlEnv: 'DATABASE_URL' });
  expect(report.answer).toBe(`${placed('1')} ${kettle()}`);
  expect(['place_order', 'find_product'].map((name) => ordersAt(project, stepOf(report, name)))).toEqual([
    [[1, 'A1', 2]],
    [],
  ]);

  // The recorded row takes the place of the one that today's code writes.
  project.editTools(
    program === inNode ? '[sku, quantity]' : '(sku, quantity))',
    program === inNode ? '[sku, 7]' : '(sku, 7))',
  );
  project.editTools('SELECT name, price', 'SELECT name, price + (SELECT sum(quantity) - 2 FROM orders) AS price');
  const { rerun } = await rerunEdited(project, report);
  expect(rerun.answer).toBe(`${placed('1')} ${kettle('EUR')}`);
  expect(project.events().filter(({ type }) => type === 'notice')).toEqual([]);
  await done(project.spotter('diff', report.branch, rerun.branch));
  expect(await user.sql('SELECT * FROM orders')).toEqual([]);
  await done(project.spotter('apply', rerun.branch));
  expect(await user.sql('SELECT * FROM orders')).toEqual([['1', 'A1', '2']]);
});

test("a URL that no variable holds is written without its password, and the clone's reaches no model or log", async () => {
  const [project, user] = [await useProject(inNode), await createDatabase(shop, server.adminUrl)];
  project.editTools('process.env.DATABASE_URL', 'process.argv[3]');
  project.editTools('euros.`', 'euros. ` + process.env.PGPASSWORD');
  const running = project.launch([questions.kettles, user.url], { flags: ['--database', user.url] });
  const report = await done(running);
  expect((await running).stderr).toContain('For later runs, set PGPASSWORD');
  expect(parse(project.read(agentFile)).database).toEqual({ url: user.url.replace(/:[^:]*@/, '@') });
  expect(report.answer).toBe(`${placed('1')} ${kettle()} [hidden]`);
  expect([password, encodeURIComponent(password)].filter((each) => storedIn(project.folder).includes(each))).toEqual(
    [],
  );
  expect(await user.sql('SELECT * FROM orders')).toEqual([]);
});

test('the clone of a program that is killed is given back, and serves the next run', async () => {
  const [project, user] = [await useProject(inNode), await createDatabase(shop, server.adminUrl)];
  const scratch = await createScratchRole(server.adminUrl);
  appendFileSync(join(project.folder, '.env'), `DATABASE_URL=${user.url}\nSCRATCH_URL=${scratch.url}\n`);
  project.write(agentFile, stringify({ spotter: 1, program: { command: ['node'] }, database: onScratch }));
  const dying = "await pool.query('BEGIN; DELETE FROM products'); process.kill(process.pid, 'SIGKILL');";
  project.editTools('return `Placed', `${dying} return \`Placed`);
  const killed = await project.launch([questions.kettles]);
  expect(killed.json?.status, killed.stdout + killed.stderr).toBe('failed');
  const kinds = async () => (await scratch.databases()).flatMap((name) => /_([csw])[\da-f]{12}/.exec(name)?.[1] ?? []);
  expect(await kinds()).toEqual(['c', 's']);

  project.editTools(dying, '');
  expect((await done(project.launch([questions.kettles]))).answer).toBe(`${placed('1')} ${kettle()}`);
  expect(await kinds()).toEqual(['c', 's']);
});

test('a program is told what to do when it names no database, or creates a table', async () => {
  const [project, user] = [await useProject(inPython), await createDatabase(products, server.adminUrl)];
  appendFileSync(join(project.folder, '.env'), `DATABASE_URL=${user.url}\n`);
  const creating = await project.launch([questions.price], { flags: ['--database', user.url] });
  expect([creating.status, creating.json.error.message]).toEqual([
    1,
    expect.stringMatching(/\(table orders, .*run it once by itself/),
  ]);

  project.write(agentFile, project.read(agentFile).replace(/database:.*/s, ''));
  expect((await project.launch([questions.price])).stderr).toContain('or launch it with --database URL');
  project.write(agentFile, `${project.read(agentFile)}database: { urlEnv: DATABASE_URL }\n`);
  expect((await done(project.launch([questions.kettles]))).answer).toBe(`${placed('1')} ${kettle()}`);
  expect(await user.sql('SELECT * FROM orders')).toEqual([]);
});
