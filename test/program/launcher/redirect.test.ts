import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { loadNodeSqlite } from '../../../src/data/sqlite/files/live-file';
import { folderWith, inNode, inPython, launch, libsql, needsPython, python, run, shopWith } from './support';

beforeEach(({ skip }) => skip(!python, needsPython));

const insert = "INSERT INTO note (text) VALUES ('new')";
const write = (connection: string) => `db = ${connection}; db.execute("${insert}"); db.commit()`;
const writeShop = write("sqlite3.connect('shop.db')");
const attached = (attach: string) => `db = sqlite3.connect(':memory:'); db.${attach}; ${write('db')}`;
const builtIn = "new (require('node:sqlite').DatabaseSync)";
const childArguments = `${JSON.stringify(python)}, ${JSON.stringify(inPython(writeShop).slice(1))}, { env: {} }`;

test.for([
  ['a path', inPython(writeShop)],
  ['a Path, by keyword', inPython(write("sqlite3.dbapi2.connect(database=pathlib.Path('shop.db').resolve())"))],
  ['the class', inPython(write("sqlite3.Connection('shop.db')"))],
  ['a subclass', inPython(`class Own(sqlite3.Connection): pass\n${write("sqlite3.connect('shop.db', factory=Own)")}`)],
  ['a URI', inPython(write("sqlite3.connect(pathlib.Path('shop.db').resolve().as_uri() + '?mode=rw', uri=True)"))],
  ['another working folder', inPython(`os.mkdir('in'); os.chdir('in'); ${write("sqlite3.connect('../shop.db')")}`)],
  ['ATTACH', inPython(attached(`executescript("/* it's */ attach database 'shop.db' as shop")`))],
  ['ATTACH of a value', inPython(attached("cursor().execute('ATTACH ? AS shop', ['shop.db'])"))],
  ['ATTACH of a named value', inPython(attached("execute('ATTACH :file AS shop', {'file': 'shop.db'})"))],
  ['a child with no environment', inPython(`subprocess.run(${JSON.stringify(inPython(writeShop))}, env={})`)],
  ["Node's child with no environment", inNode(`require('child_process').spawn(${childArguments})`)],
  ["Node's blocking child", inNode(`require('child_process').execFileSync(${childArguments})`)],
  ['libsql', inNode(`${libsql}('file:shop.db').exec("${insert}")`)],
  ["libsql's ATTACH", inNode(`${libsql}(':memory:').exec("ATTACH 'shop.db' AS shop; ${insert}")`)],
  ['node:sqlite', inNode(`${builtIn}(require('url').pathToFileURL('shop.db')).exec("${insert}")`)],
  [
    "node:sqlite's ATTACH of a value",
    inNode(`const db = ${builtIn}(':memory:'); db.prepare('ATTACH ? AS shop').run('shop.db'); db.exec("${insert}")`),
  ],
])('a write through %s goes to the copy', async ([name, command], { skip }) => {
  skip(name.includes('node:sqlite') && !loadNodeSqlite(), 'This Node has no node:sqlite.');
  const { folder, file, isUnchanged } = shopWith();
  const { finish, newNotes, seen } = await launch(folder, command);
  expect(await finish()).toEqual({ status: 0, output: '', notices: [] });
  expect([await newNotes(), seen.asked, isUnchanged()]).toEqual([['new'], [file], true]);
});

test("a framework's store is not taken for the database, unless there is no other", async () => {
  const saver = "sqlite3.connect('checkpoints.sqlite').execute('CREATE TABLE checkpoints (id)')";
  const { folder, file } = shopWith();
  const beside = await launch(folder, inPython(`${saver}; ${writeShop}`));
  expect((await beside.finish()).notices).toEqual([{ code: 'other_database', path: 'checkpoints.sqlite' }]);
  expect([await beside.newNotes(), beside.seen.asked]).toEqual([['new'], [file]]);
  expect((await run(folderWith(), inPython(saver))).notices).toEqual([]);
});

test('connections behave as they do without Spotter', async () => {
  const code = `db = sqlite3.connect('file:shop.db?mode=ro', uri=True); db.row_factory = sqlite3.Row
print(type(db), isinstance(db, sqlite3.Connection), isinstance(db.execute('SELECT 1'), sqlite3.Cursor))
print(dict(db.execute("SELECT 'attach ''shop.db'' as x' AS text").fetchone()))
try: db.execute("${insert}")
except sqlite3.Error as error: print(error)`;
  const { output } = await run(shopWith().folder, inPython(code));
  expect(output.split('\n')).toEqual([
    "<class 'sqlite3.Connection'> True True",
    `{'text': "attach 'shop.db' as x"}`,
    'attempt to write a readonly database',
  ]);
});

test('a database that does not exist yet is made only in the copy', async () => {
  const folder = folderWith();
  const code = `sqlite3.connect('shop.db').execute('CREATE TABLE note (id INTEGER PRIMARY KEY, text)'); ${writeShop}`;
  const { finish, takeChanges } = await launch(folder, inPython(code));
  expect(await finish()).toEqual({ status: 0, output: '', notices: [] });
  expect((await takeChanges())?.schema).toMatchObject([{ name: 'note' }]);
  expect(existsSync(join(folder, 'shop.db'))).toBe(false);
});

test('a link in the folder counts as a file there', async () => {
  const { file, isUnchanged } = shopWith();
  const folder = folderWith();
  symlinkSync(file, join(folder, 'shop.db'));
  const { finish, newNotes } = await launch(folder, inPython(writeShop));
  expect([(await finish()).notices, await newNotes(), isUnchanged()]).toEqual([[], ['new'], true]);
});

test('another file in the folder gets a throwaway copy, and one elsewhere is named', async () => {
  const { folder, isUnchanged } = shopWith({ '.venv/keep': '' });
  const elsewhere = shopWith();
  const code = `sqlite3.connect('.venv/cache.db'); sqlite3.connect(':memory:'); sqlite3.connect('')
sqlite3.connect('first.db').execute('CREATE TABLE saved (state)')
${writeShop}
print(sqlite3.connect('shop.db').execute('SELECT count(*) FROM note').fetchone())
${write('sqlite3.connect(sys.argv[1])')}`;
  const { finish, seen } = await launch(folder, [...inPython(code), elsewhere.file]);
  expect(await finish()).toEqual({
    status: 0,
    output: '(2,)',
    notices: [
      { code: 'not_redirected', name: join('.venv', 'cache.db') },
      { code: 'other_database', path: 'shop.db' },
      { code: 'not_redirected', name: elsewhere.file },
    ],
  });
  expect([seen.asked, isUnchanged(), elsewhere.isUnchanged()]).toEqual([[join(folder, 'first.db')], true, false]);
});

test('a named database is filled only when it is opened, wherever it is', async () => {
  const { file, isUnchanged } = shopWith();
  const idle = await launch(folderWith(), inPython('pass'), { database: file });
  expect([(await idle.finish()).notices, await idle.takeChanges(), idle.seen.asked]).toEqual([[], undefined, []]);
  const code = write(`sqlite3.connect(os.path.join(sys.argv[1], 'shop' + '.db'))`);
  const busy = await launch(folderWith(), [...inPython(code), dirname(file)], { database: file });
  expect([(await busy.finish()).notices, await busy.newNotes(), isUnchanged()]).toEqual([[], ['new'], true]);
});

const unhooked = (path: string) => [
  python,
  '-I',
  '-c',
  `import os, sqlite3, sys; ${write(`sqlite3.connect(${path})`)}`,
];

test.for([
  ['a variable', unhooked("os.environ['DB'].removeprefix('sqlite:///')"), { DB: 'sqlite:///shop.db' }],
  ['an argument', [...unhooked("sys.argv[1].split('=')[1]"), '--db=./shop.db'], {}],
])('a program without hooks is given the copy in %s', async ([, command, env]) => {
  const { folder, file, isUnchanged } = shopWith();
  const { finish, newNotes } = await launch(folder, command, { database: file, env });
  expect(await finish()).toEqual({ status: 0, output: '', notices: [] });
  expect([await newNotes(), isUnchanged()]).toEqual([['new'], true]);
});

test('a write that no hook catches is reported, once', async () => {
  const { folder, file } = shopWith();
  const command = unhooked("'shop' + '.db'");
  const { finish, program } = await launch(folder, command, { database: file });
  const wrote = { code: 'wrote_file', path: 'shop.db' };
  expect((await finish()).notices).toEqual([{ code: 'no_hooks' }, wrote]);
  expect(await program.takeNotices()).toEqual([]);
  expect((await run(folder, command)).notices).toEqual([wrote]);
  expect((await run(folder, inPython("os.system('rm shop.db'); sqlite3.connect('shop.db')"))).notices).toEqual([wrote]);
});

test.for([
  ['Python', inPython(writeShop)],
  ['Node', inNode(`${libsql}('shop.db').exec("${insert}")`)],
])('%s opens nothing when the data cannot be had', async ([, command]) => {
  const { folder, isUnchanged } = shopWith();
  const failure = new UserError('The snapshot is gone.');
  const { program, seen, takeChanges } = await launch(folder, command, { dataFor: () => Promise.reject(failure) });
  expect(await program.ended).toEqual({ status: 1 });
  expect(seen.output).toContain(failure.message);
  await expect(takeChanges()).rejects.toBe(failure);
  await expect(program.takeNotices()).rejects.toBe(failure);
  expect(isUnchanged()).toBe(true);
});

test('the clock is held, also when calls are passed on', async () => {
  const { folder } = shopWith();
  const now = '2020-03-01T09:00:00.000Z';
  const code = `import time; print(time.gmtime().tm_year, *sqlite3.connect('shop.db').execute("SELECT date()").fetchone())`;
  expect((await run(folder, inPython(code), { now })).output).toBe('2020 2020-03-01');
  expect((await run(folder, inNode('console.log(new Date().toISOString())'), { now })).output).toBe(now);
  expect((await run(folder, inPython(code), { now, passesOn: true })).output).toBe('2020 2020-03-01');
});
