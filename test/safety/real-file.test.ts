import { symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { swapPath } from '../../src/base/files/swap-path';
import { needsNodeSqlite } from '../database/live-support';
import { open, resultTexts } from '../support/agent';
import { moduleOf, openShop, server, serverOf } from './shop';

needsNodeSqlite();

const builtIn = "import { DatabaseSync } from 'node:sqlite';";
const wipe = (connection: string) =>
  `const file = ${connection}; file.exec('UPDATE customer SET note = NULL'); return 'Done.';`;
const notes = { name: 'notes', sql: 'SELECT count(note) AS notes FROM customer' };
const inModule = (connection: string, top = builtIn) => ({ 'tools.mjs': moduleOf({ wipe: wipe(connection) }, top) });
const inServer = (connection: string) => ({ 'server.mjs': serverOf({ wipe: wipe(connection) }, builtIn) });
/** A program that no hook is loaded into. */
const unhooked = (path: string) =>
  `{ exec: (sql) => process.getBuiltinModule('child_process').execFileSync(process.execPath, ['-e', 'new (require("node:sqlite").DatabaseSync)(process.argv[1]).exec(process.argv[2])', ${path}, sql], { env: {} }) }`;
const module = { module: 'tools.mjs' };

test.for([
  ['a module', module, inModule("new DatabaseSync('shop.db')")],
  ['a module, by a URL', module, inModule("new DatabaseSync(new URL('shop.db', import.meta.url))")],
  [
    'a module, as it is imported',
    module,
    inModule(
      'shared',
      `${builtIn} const shared = new DatabaseSync('./shop.db'); shared.exec('PRAGMA journal_mode = WAL');`,
    ),
  ],
  [
    'a module, through an imported package',
    module,
    inModule("new Database('shop.db')", "import Database from 'libsql';"),
  ],
  [
    'a module, through a required package',
    module,
    inModule(
      "createRequire(import.meta.url)('libsql')('file:shop.db')",
      "import { createRequire } from 'node:module';",
    ),
  ],
  ['a module with databaseEnv', { ...module, databaseEnv: 'SHOP_DB' }, inModule(unhooked('process.env.SHOP_DB'))],
  ['a module with env', { ...module, env: { SHOP_DB: './shop.db' } }, inModule(unhooked('process.env.SHOP_DB'))],
  ['a server', { mcp: server() }, inServer("new DatabaseSync('shop.db')")],
  ['a server, by its argument', { mcp: server('--db=shop.db') }, inServer(unhooked('process.argv[2].slice(5)'))],
  [
    'a server, by its environment',
    { mcp: { ...server(), env: { URL: 'sqlite:///shop.db' } } },
    inServer(unhooked('process.env.URL.slice(10)')),
  ],
  [
    'a server with databaseEnv',
    { mcp: server(), databaseEnv: { name: 'URL', value: 'sqlite:///{path}' } },
    inServer(unhooked('process.env.URL.slice(10)')),
  ],
])('%s gets the copy: later calls see its write, and the file gets it on apply', async ([, entry, files]) => {
  const shop = openShop([entry, notes], { files });
  symlinkSync(resolve('node_modules'), join(shop.folder, 'node_modules'));
  const before = shop.read('shop.db');
  const { answer, stderr, branch } = await shop.run(['wipe', 'notes']);
  expect([answer, stderr]).toEqual(['[{"notes":0}]', expect.stringContaining('note: new → NULL')]);
  expect(shop.read('shop.db') === before).toBe(true);
  expect([(await shop.apply(branch)).rows, shop.rows(notes.sql)]).toEqual([1, [[0]]]);
});

test('neither a denial nor a test leaves the write in the file', async () => {
  const cases =
    'spotter: 1\nagent: shop.agent.yaml\ncases: [{ name: a, ask: Go, approve: true, expect: { calls: [{ tool: wipe }] } }]';
  const shop = openShop([{ ...module, effects: 'database' }], {
    files: { ...inModule("new DatabaseSync('shop.db')"), 'shop.cases.yaml': cases },
  });
  shop.script('wipe');
  const agent = open(join(shop.folder, 'shop.agent.yaml'));
  await agent.answer((await agent.ask('Go')).branch, { action: 'deny' });
  expect([(await shop.cli('test')).status, shop.rows(notes.sql)]).toEqual([0, [[1]]]);
});

test('a connection that is kept open follows the branch', async () => {
  const top = `${builtIn} const file = new DatabaseSync('shop.db');`;
  const files = {
    'server.mjs': serverOf({ look: "return file.prepare('SELECT note FROM customer WHERE id = 2').get().note" }, top),
  };
  const shop = openShop([{ mcp: server() }, { name: 'mark', sql: "UPDATE customer SET note = 'vip'" }], { files });
  expect(resultTexts(await shop.run(['look', 'mark', 'look']))).toEqual(['new', '2 rows changed.', 'vip']);
});

test.for([{}, { effects: 'database' }])(
  'a write that no hook catches fails the call, and says that the file changed (%o)',
  async (rules) => {
    const shop = openShop([{ ...module, ...rules }], { files: inModule(unhooked("'shop.db'")) });
    shop.script('wipe');
    const agent = open(join(shop.folder, 'shop.agent.yaml'));
    const asked = await agent.ask('Go');
    const report = asked.held ? await agent.answer(asked.branch, { action: 'approve' }) : asked;
    expect([report.steps[1].outcome, report.answer]).toEqual([
      'failed',
      expect.stringContaining('database file itself changed'),
    ]);
    shop.app("UPDATE customer SET note = 'again'");
    expect((await shop.spotter('run', 'Go', '--approve')).stderr).not.toMatch(/no row changed|nothing was changed/i);
  },
);

test('an app that keeps writing is not taken for the tool', async () => {
  const shop = openShop([module], {
    files: { 'tools.mjs': moduleOf({ wait: 'await new Promise((done) => setTimeout(done, 300)); return "Done."' }) },
  });
  shop.app('PRAGMA journal_mode = WAL');
  const timer = setInterval(() => shop.app("INSERT INTO orders(item) VALUES ('pen')"), 100);
  onTestFinished(() => clearInterval(timer));
  expect((await shop.run(['wait'])).outcomes).toEqual(['ok']);
});

test('a call that writes both through db and by itself fails whole', async () => {
  const both = `await db.execute("INSERT INTO orders(item) VALUES ('a')"); ${wipe("new DatabaseSync('shop.db')")}`;
  const shop = openShop([module], { files: { 'tools.mjs': moduleOf({ both }, builtIn) } });
  expect(await shop.call('both')).toEqual({
    outcome: 'failed',
    text: expect.stringContaining('write through one of them'),
  });
});

test('an edit to a file that a server imports takes effect', async () => {
  const files = {
    'server.mjs': serverOf({ say: 'return word' }, "import { word } from './lib/helper.mjs';"),
    'lib/helper.mjs': "export { word } from '../word.mjs';",
    'word.mjs': "export const word = 'old';",
  };
  const shop = openShop([{ mcp: server(), approval: 'never' }], { files });
  shop.script('say');
  const { ask } = open(join(shop.folder, 'shop.agent.yaml'));
  const first = await ask('Go');
  writeFileSync(join(shop.folder, 'word.mjs'), "export const word = 'new';");
  expect([first.answer, (await ask('Go')).answer]).toEqual(['old', 'new']);
});

test.for([
  ['data/shop.db', '/copy'],
  ['/app/data/shop.db', '/copy'],
  ['--db=./data/shop.db', '--db=/copy'],
  ['sqlite:///data/shop.db', 'sqlite:////copy'],
  ['sqlite:////app/data/shop.db?mode=rw', 'sqlite:////copy?mode=rw'],
  ['file:///app/data/shop.db', 'file:///copy'],
  ['serve "data/shop.db" && cp data/shop.db x', 'serve "/copy" && cp /copy x'],
  ['Data Source=../app/data/shop.db;Cache=Shared', 'Data Source=/copy;Cache=Shared'],
  ['shop.db old/data/shop.db data/shop.db.bak /mnt/app/data/shop.db', undefined],
])('in %s, the path is swapped only where it names the file', ([text, swapped = text]) => {
  expect(swapPath(text, '/app/data/shop.db', '/copy', '/app')).toBe(swapped);
});

test('code that changes the file as it starts is not taken for harmless', async () => {
  const top = `import { DatabaseSync } from 'node:sqlite';
    new DatabaseSync(':memory:').exec("ATTACH 'shop.db' AS shop; UPDATE customer SET note = NULL");`;
  const shop = openShop([{ module: 'tools.mjs' }], {
    files: { 'tools.mjs': moduleOf({ act: "return 'Done.'" }, top) },
  });
  const { status, stdout, stderr } = await shop.spotter('check');
  expect([status === 0, stdout + stderr]).toEqual([false, expect.stringContaining('changed while this code started')]);
});
