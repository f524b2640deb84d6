import { copyFileSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { loadNodeSqlite } from '../../../src/data/sqlite/files/live-file';
import { folderWith, inNode, inPython, launch, libsql, needsPython, python, query, run, shopWith } from './support';

beforeEach(({ skip }) => skip(!python, needsPython));

const table = 'CREATE TABLE note (id INTEGER PRIMARY KEY, text)';
const add = (text: string) => `INSERT INTO note (text) VALUES ('${text}')`;
const create = (text: string) => `${table}; ${add(text)}`;
/** Spotter would put the copy's path in an argument that names the database. */
const unnamed = (command: string[]) => command.map((arg) => arg.replaceAll("'shop.db'", "('shop' + '.db')"));
const py = (code: string) =>
  unnamed(
    inPython(`import io, shutil
def sql(text, file='shop.db'): db = sqlite3.connect(file); db.executescript(text); db.close()
${code}`),
  );
const js = (code: string) =>
  unnamed(
    inNode(`const sql = (text, file = 'shop.db') => { const db = ${libsql}(file); db.exec(text); db.close(); };
(async () => { ${code} })()`),
  );
const anew = `sql("${create('new')}")`;
const cleanEnd = { status: 0, output: '', notices: [] };

function shopWithSeed() {
  const shop = shopWith();
  query(join(shop.folder, 'seed.db'), table, add('new'));
  return shop;
}

describe.for(['found', 'named'])('with a database that is %s', (how) => {
  const naming = (database: string) => (how === 'named' ? { database } : {});

  test.for([
    ['os.remove', py(`if os.path.exists('shop.db'): os.remove('shop.db')\n${anew}`)],
    ['Path.unlink', py(`sql(''); p = pathlib.Path('shop.db'); p.unlink(); assert not p.exists(); ${anew}`)],
    ['open', py(`open('shop.db', 'w').close(); ${anew}`)],
    ['shutil.copy', py(`shutil.copy2('seed.db', 'shop.db'); sql('')`)],
    ['rmSync', js(`fs.rmSync('shop.db'); assert(!fs.existsSync('shop.db')); ${anew}`)],
    ['promises.unlink', js(`await (await import('node:fs/promises')).unlink('shop.db'); ${anew}`)],
    ['copyFile', js(`await util.promisify(fs.copyFile)('seed.db', 'shop.db'); sql('')`)],
  ])('%s replaces only the copy', async ([, command]) => {
    const { folder, file, isUnchanged } = shopWithSeed();
    const { finish, newNotes, seen } = await launch(folder, command, naming(file));
    expect(await finish()).toEqual(cleanEnd);
    expect([isUnchanged(), await newNotes(), seen.asked]).toEqual([true, ['new'], [file]]);
  });

  test.for([
    ['Python', py(`os.rename('shop.db', 'shop.old'); os.replace('seed.db', 'shop.db'); sql('')`)],
    ['Node', js(`fs.renameSync('shop.db', 'shop.old'); fs.renameSync('seed.db', 'shop.db'); sql('')`)],
  ])('a rename in %s moves only copies', async ([, command]) => {
    const { folder, file, isUnchanged } = shopWithSeed();
    const { finish, newNotes } = await launch(folder, command, naming(file));
    expect((await finish()).notices).toEqual(['shop.old', 'seed.db'].map((path) => ({ code: 'other_database', path })));
    expect([readdirSync(folder), isUnchanged(), await newNotes()]).toEqual([['seed.db', 'shop.db'], true, ['new']]);
  });

  test('a database that comes out the same has no changes', async () => {
    const { folder, file, isUnchanged } = shopWith({}, 'WAL');
    const code = `for end in ('', '-wal', '-shm'): pathlib.Path('shop.db' + end).unlink(missing_ok=True)
sql("${create('first')}")`;
    const { finish, takeChanges } = await launch(folder, py(code), naming(file));
    expect([await finish(), await takeChanges(), isUnchanged()]).toEqual([cleanEnd, undefined, true]);
  });

  test('a new database exists from its first connection, and is empty', async () => {
    const folder = folderWith();
    const file = join(folder, 'shop.db');
    const code = `assert not os.path.exists(sys.argv[1]); sql(''); assert os.path.getsize('shop.db') == 0`;
    const { finish, takeChanges } = await launch(folder, [...py(code), 'shop.db'], naming(file));
    expect([await finish(), await takeChanges(), readdirSync(folder)]).toEqual([cleanEnd, undefined, []]);
  });
});

test('a removed database is recorded as empty, and recorded rows can be put back', async () => {
  const { folder, isUnchanged } = shopWith();
  const code = `sql('')\nfor line in sys.stdin: print(eval(line))`;
  const { say, takeChanges, restore, seen } = await launch(folder, py(code));
  const notes = "sqlite3.connect('shop.db').execute('SELECT text FROM note').fetchall()";
  await say(`sql("${add('recorded')}")`);
  await takeChanges();
  const recorded = seen.state;
  await say("os.remove('shop.db')");
  expect((await takeChanges())?.schema).toMatchObject([{ name: 'note' }]);
  await restore(seen.state);
  expect(await say("os.path.exists('shop.db')")).toBe('False');
  await restore(recorded);
  expect([await say(notes), isUnchanged()]).toEqual(["[('first',), ('recorded',)]", true]);
});

test('a backup has the rows of the copy, and putting it back shows', async () => {
  const { folder, file } = shopWith();
  const code = `shutil.copy('shop.db', 'early.db'); sql('')\nfor line in sys.stdin: print(eval(line))`;
  const { say, newNotes, seen } = await launch(folder, py(code));
  await say(`sql("UPDATE note SET text = 'saved'")`);
  await newNotes();
  await say(`shutil.copy2('shop.db', 'backup.db'), sql("UPDATE note SET text = 'later'")`);
  await newNotes();
  await say("shutil.copy2('backup.db', 'shop.db')");
  expect([await newNotes(), seen.asked, readdirSync(folder)]).toEqual([['saved'], [file], ['shop.db']]);
});

test("a driver's backup writes over the copy", async ({ skip }) => {
  skip(!loadNodeSqlite(), 'This Node has no node:sqlite.');
  const { folder, isUnchanged } = shopWith();
  const code = `const { backup, DatabaseSync } = require('node:sqlite'); const db = new DatabaseSync(':memory:');
db.exec("${create('new')}"); await backup(db, 'shop.db'); sql('')`;
  const { finish, newNotes } = await launch(folder, js(code));
  expect([await finish(), await newNotes(), isUnchanged()]).toEqual([cleanEnd, ['new'], true]);
});

test('a database is known by its content, and other files are left to the program', async () => {
  const { folder, file } = shopWith({ 'notes.txt': 'x'.repeat(512), 'out/log.txt': '' });
  renameSync(file, join(folder, 'store'));
  const elsewhere = shopWith();
  const code = `for name in ('store', 'notes.txt', sys.argv[1]): os.remove(name); assert not os.path.exists(name)
shutil.rmtree('out'); sql("${create('new')}", 'store')`;
  const { finish, newNotes } = await launch(folder, [...py(code), elsewhere.file]);
  expect([await finish(), await newNotes()]).toEqual([cleanEnd, ['new']]);
  expect([readdirSync(folder), readdirSync(elsewhere.folder)]).toEqual([['store'], []]);
});

test.for([
  ['shutil.rmtree', py("shutil.rmtree('data', ignore_errors=True)")],
  ['os.rename', py("os.rename('data', 'old')")],
  ['a call that has no hook', py("io.FileIO('data/in/shop.db', 'w')")],
  ['rmSync', js("fs.rmSync('data', { recursive: true, force: true })")],
])('%s fails where it would reach the real file', async ([, command]) => {
  const { folder, file } = shopWith();
  const inner = join(folder, 'data', 'in', 'shop.db');
  mkdirSync(join(inner, '..'), { recursive: true });
  copyFileSync(file, inner);
  expect(await run(folder, command)).toMatchObject({
    status: 1,
    output: expect.stringContaining('real database'),
  });
  expect(query(inner, 'SELECT text FROM note')).toEqual(['first']);
});

test("Python's file functions keep their other traits", async () => {
  const code = `import pickle
class Holder: stat = os.stat
print(Holder().stat(path='.') == os.stat('.'), pickle.loads(pickle.dumps(os.remove)) is os.remove)
print(shutil.rmtree.avoids_symlink_attacks, open is io.open, os.path.exists('a\\0.db'))`;
  expect((await run(folderWith(), py(code))).output).toBe('True True\nTrue True False');
});
