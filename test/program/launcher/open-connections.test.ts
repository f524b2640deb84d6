import { setImmediate } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { loadNodeSqlite } from '../../../src/data/sqlite/files/live-file';
import { launch, needsPython, python, shopWith } from './support';

beforeEach(({ skip }) => skip(!python, needsPython));

/** Runs each line as SQL on one connection, and prints the first column. */
const shell = `import sqlite3, sys
db = sqlite3.connect('shop.db', isolation_level=None)
for line in sys.stdin: print([row[0] for row in db.execute(line)])`;
const add = (text: string) => `INSERT INTO note (text) VALUES ('${text}')`;
const addMany = `WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 300) INSERT INTO note (text) SELECT hex(randomblob(400)) FROM n`;
const notes = 'SELECT text FROM note';

async function openShell(mode: string) {
  const shop = shopWith({}, mode === 'WAL' ? mode : 'DELETE');
  const session = await launch(shop.folder, [python, '-c', shell]);
  await session.say(mode === 'WAL' ? notes : `PRAGMA journal_mode = ${mode}`);
  return { ...session, ...shop };
}

describe.for(['DELETE', 'PERSIST', 'WAL'])('in journal mode %s', (mode) => {
  test('each write shows once', async () => {
    const { say, newNotes, program, isUnchanged } = await openShell(mode);
    expect(await newNotes()).toBeUndefined();
    for (const text of ['a', 'b', 'c', 'd']) {
      await say(`UPDATE note SET text = '${text}'`);
      expect([await newNotes(), await newNotes()]).toEqual([[text], undefined]);
      // The log then starts again, over frames of the same size.
      if (text !== 'a') await say('PRAGMA wal_checkpoint(RESTART)');
    }
    expect([await program.takeNotices(), isUnchanged()]).toEqual([[], true]);
  });

  test('rows show when they are committed, even those that have spilled to disk', async () => {
    const { say, newNotes, program } = await openShell(mode);
    for (const sql of ['PRAGMA cache_size = 5', addMany]) await say(sql);
    expect(await newNotes()).toHaveLength(300);
    for (const sql of ['BEGIN', 'UPDATE note SET text = lower(text)', addMany]) await say(sql);
    expect(await newNotes()).toBeUndefined();
    const canTell = mode !== 'WAL' || process.platform === 'linux';
    expect(await program.takeNotices()).toEqual(canTell ? [{ code: 'open_transaction' }] : []);
    await say('COMMIT');
    expect(await newNotes()).toHaveLength(600);
  });

  test('a program that is killed in a transaction leaves what it had committed', async () => {
    const { say, newNotes, program } = await openShell(mode);
    for (const sql of ['PRAGMA cache_size = 5', add('kept'), 'BEGIN', addMany]) await say(sql);
    await program.end();
    expect([await newNotes(), await program.takeNotices()]).toEqual([['kept'], []]);
  });

  test('an open connection sees restored rows, and goes on in its mode', async () => {
    const { say, newNotes, restore, seen } = await openShell(mode);
    const start = seen.state;
    await say(add('recorded'));
    await newNotes();
    const recorded = seen.state;
    await say('CREATE TABLE extra (id)');
    await restore(start);
    expect([await say(notes), await say('SELECT name FROM sqlite_master')]).toEqual(["['first']", "['note']"]);
    await say(add('again'));
    await restore(recorded);
    expect([await say(notes), await newNotes()]).toEqual(["['first', 'recorded']", undefined]);
    await say(add('live'));
    expect([await newNotes(), await say('PRAGMA journal_mode')]).toEqual([['live'], `['${mode.toLowerCase()}']`]);
  });

  test('a lock stops a restore only if the rows differ', async () => {
    const { say, newNotes, restore, seen } = await openShell(mode);
    const start = seen.state;
    await say(add('kept'));
    await newNotes();
    for (const sql of ['BEGIN', add('open')]) await say(sql);
    await restore({ ...start, writes: seen.state.writes.map((write) => ({ ...write, step: 'recorded' })) });
    await expect(restore(start)).rejects.toThrow('the program has a transaction open');
    await say('COMMIT');
    expect(await newNotes()).toEqual(['open']);
  });
});

test('a restore with neither a late Node nor Python names both', async ({ skip }) => {
  skip(Boolean(loadNodeSqlite()), 'This Node restores by itself.');
  const { folder } = shopWith({ 'main.py': `#!${python}\n${shell}` });
  const { say, restore, seen } = await launch(folder, ['./main.py'], { python: () => 'no-such-python' });
  await say(add('new'));
  await expect(restore(seen.state)).rejects.toThrow(/Node 22.16 or later, or else Python, and no-such-python failed/);
});

test.for(['DELETE', 'WAL'])(
  'no row is missed or seen twice while a program writes, in journal mode %s',
  async (mode) => {
    const code = `import sqlite3, time
db = sqlite3.connect('shop.db', isolation_level=None)
db.execute('PRAGMA wal_autocheckpoint = 20')
for n in range(300):
    db.execute('INSERT INTO note (text) VALUES (?)', [n])
    time.sleep(n % 3 / 1000)`;
    const { program, newNotes } = await launch(shopWith({}, mode).folder, [python, '-c', code]);
    const found = [];
    for (let hasEnded = false; !hasEnded; ) {
      hasEnded = Boolean(await Promise.race([program.ended, setImmediate()]));
      found.push(...((await newNotes()) ?? []));
    }
    expect(found).toEqual([...Array(300).keys()]);
  },
);

test('pages left in a reused journal are not taken for those of an open write', async () => {
  const { say, newNotes } = await openShell('PERSIST');
  for (const sql of ['PRAGMA synchronous = OFF', addMany, 'UPDATE note SET text = lower(text)']) await say(sql);
  await newNotes();
  for (const sql of ['BEGIN', add('open')]) await say(sql);
  expect(await newNotes()).toBeUndefined();
});
