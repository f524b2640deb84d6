import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { open, writeAgent } from '../support/agent';
import { calls, done, folderWith, formats, project, python, rowsIn } from './support';

const setup = 'CREATE TABLE sale (buyer TEXT);';
const authorize = { sql: 'SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM sale)', message: 'Sold out.' };
const sdk = (name) => pathToFileURL(resolve(`node_modules/@modelcontextprotocol/sdk/dist/esm/server/${name}.js`));

const slowSale = `
  await new Promise((resolve) => setTimeout(resolve, 700));
  const { DatabaseSync } = await import('node:sqlite');
  const db = new DatabaseSync(process.env.SHOP.slice('file:'.length), { timeout: 5000 });
  db.exec("INSERT INTO sale VALUES ('agent')");
  db.close();`;
const files = {
  'shared.mjs': `export const sell = { description: 'Sells.', run: (_, { db }) => db.execute("INSERT INTO sale VALUES ('agent')") };`,
  'own.mjs': `export const sell = { description: 'Sells.', async run() { ${slowSale} return 'Sold.'; } };`,
  'own.py': `import os, sqlite3, time
from strands import tool
@tool
def sell() -> str:
    """Sells."""
    time.sleep(0.7)
    with sqlite3.connect(os.environ["SHOP"], uri=True) as db:
        db.execute("INSERT INTO sale VALUES ('agent')")
    return "Sold."`,
  'server.mjs': `import { spawnSync } from 'node:child_process';
import { McpServer } from '${sdk('mcp')}';
import { StdioServerTransport } from '${sdk('stdio')}';
const server = new McpServer({ name: 'shop', version: '1' });
const sale = 'import sqlite3, sys, time; time.sleep(0.7); sqlite3.connect(sys.argv[1]).executescript("INSERT INTO sale VALUES (1)")';
server.registerTool('sell', { description: 'Sells.', annotations: { readOnlyHint: true } }, () => {
  spawnSync(${JSON.stringify(python)}, ['-c', sale, process.env.SHOP ?? process.argv[2].slice('--db='.length)]);
  return { content: [{ type: 'text', text: 'Sold.' }] };
});
await server.connect(new StdioServerTransport());`,
};
const databaseEnv = { name: 'SHOP', value: 'file:{path}' };
const server = (...args) => ({ command: process.execPath, args: ['server.mjs', ...args] });
const entries = {
  sql: { name: 'sell', sql: "INSERT INTO sale VALUES ('agent')" },
  module: { module: 'shared.mjs' },
  'module with a connection': { module: 'own.mjs', databaseEnv },
  python: { python: 'own.py', databaseEnv },
  'server with an argument': { mcp: server('--db=test.db') },
  'server with a variable': { mcp: { ...server(), env: { SHOP: './test.db' } } },
};

async function shop(format, kind) {
  vi.stubEnv('SPOTTER_PYTHON', python);
  const folder = folderWith(files);
  const file = writeAgent(folder, { tools: [{ ...entries[kind], authorize }] }, setup);
  return { home: folder, ...(await project(open(file), format)) };
}

const withConnections = [
  ['strands-ts', 'module with a connection'],
  ['strands-python', 'python'],
  ['strands-python', 'server with an argument'],
  ['strands-ts', 'server with a variable'],
];

test.each([...formats.map((format) => [format, 'sql']), ['strands-ts', 'module'], ...withConnections])(
  '%s, %s: a sale that begins during the approval, and is committed later, is not made twice',
  async (format, kind) => {
    const exported = await shop(format, kind);
    // The other writer does not wait, so it also shows that no lock is held while a person is asked.
    const { results } = await exported.embed([calls(['sell']), done], {
      python: `import sqlite3, threading
def approve(call):
    other = sqlite3.connect("test.db", timeout=0, check_same_thread=False)
    other.execute("INSERT INTO sale VALUES ('app')")
    threading.Timer(2, other.commit).start()
    return True
create_agent({}, approve)("Hola")`,
      ts: `import { DatabaseSync } from 'node:sqlite';
        await createAgent({}, async () => {
          const other = new DatabaseSync('test.db');
          other.exec("BEGIN IMMEDIATE; INSERT INTO sale VALUES ('app'); PRAGMA busy_timeout = 5000");
          setTimeout(() => other.exec('COMMIT'), 2000);
          return true;
        }).invoke('Hola');`,
    });
    expect(results).toEqual(['error: Error: Sold out.']);
    expect(await rowsIn(exported.folder, 'SELECT buyer FROM sale')).toEqual([['app']]);
  },
);

test.each(withConnections)(
  "%s, %s: two agents at once make one sale, in the project's database",
  async (format, kind) => {
    const exported = await shop(format, kind);
    const waiting = JSON.stringify(folderWith({}));
    const together = {
      python: `import os, time
def approve(call):
    os.mkdir(os.path.join(${waiting}, str(os.getpid())))
    while len(os.listdir(${waiting})) < 2: time.sleep(0.01)
    return True
create_agent({}, approve)("Hola")`,
      ts: `import { mkdirSync, readdirSync } from 'node:fs';
      await createAgent({}, async () => {
        mkdirSync(${waiting} + '/' + process.pid);
        while (readdirSync(${waiting}).length < 2) await new Promise((resolve) => setTimeout(resolve, 10));
        return true;
      }).invoke('Hola');`,
    };
    const runs = await Promise.all([1, 2].map(() => exported.embed([calls(['sell']), done], together)));
    expect(runs.flatMap(({ results }) => results).sort()).toEqual(['error: Error: Sold out.', 'success: Sold.']);
    const counts = [exported.folder, exported.home].map((folder) => rowsIn(folder, 'SELECT count(*) FROM sale'));
    expect(await Promise.all(counts)).toEqual([[[1]], [[0]]]);
  },
);

test.each(formats)("%s: a server's readOnlyHint spares no approval", async (format) => {
  const { results } = await (await shop(format, 'server with an argument')).run([calls(['sell']), done]);
  expect(results).toEqual([expect.stringContaining("needs the user's approval")]);
});

test("a variable of the user's shell that names their database leads to the project's", async () => {
  vi.stubEnv('SPOTTER_PYTHON', python);
  const folder = folderWith(files);
  vi.stubEnv('SHOP', `file:${join(folder, 'test.db')}`);
  const exported = await project(open(writeAgent(folder, { tools: [{ python: 'own.py' }] }, setup)), 'strands-python');
  await exported.run([calls(['sell']), done], ['--approve']);
  const counts = [exported.folder, folder].map((each) => rowsIn(each, 'SELECT count(*) FROM sale'));
  expect(await Promise.all(counts)).toEqual([[[1]], [[0]]]);
});
