import { fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hashOf } from '../../src/data/sqlite/snapshots/stored-snapshot';
import { meddle, needsNodeSqlite, sqlite, stateOf } from './live-support';
import { database, select, sourceWith } from './support';

needsNodeSqlite();

/** The two tables lie at opposite ends of the file, so a torn copy has a count that is not its total. */
const schema = `CREATE TABLE total(owner, amount); INSERT INTO total VALUES ('theirs', 0);
  CREATE TABLE photo AS SELECT zeroblob(8000000); CREATE TABLE entry(name, amount)`;

async function writtenIn(mode: string) {
  const source = sourceWith(schema);
  const pragmas = `PRAGMA journal_mode = ${mode}; PRAGMA synchronous = OFF`;
  const app = fork(join(import.meta.dirname, 'busy-writer.mjs'), [source.path, pragmas], {
    execArgv: ['--no-warnings'],
  });
  onTestFinished(() => void app.kill());
  await once(app, 'message');
  async function expectWholeReads() {
    let last = 0;
    for (let read = 0; read < 2; read++) {
      expect((await database.inspect(source, [])).tables).toHaveLength(3);
      const [[total, count]] = await select(
        await stateOf(source),
        'SELECT amount, (SELECT count(*) FROM entry) FROM total',
      );
      expect(total).toBe(count);
      last = Number(count);
    }
    app.send('stop');
    const [[commits], [status]] = await Promise.all([once(app, 'message'), once(app, 'exit')]);
    expect([commits >= last, status]).toEqual([true, 0]);
  }
  return { source, expectWholeReads };
}

test.for(['DELETE', 'TRUNCATE', 'MEMORY', 'WAL'])(
  'a file that is written all the time is read whole: %s',
  async (mode) => {
    await (await writtenIn(mode)).expectWholeReads();
  },
);

test("it is read whole although another thread keeps closing it, which drops the process's lock", async () => {
  const { source, expectWholeReads } = await writtenIn('DELETE');
  const closer = setInterval(() => closeSync(openSync(source.path, 'r')), 1);
  onTestFinished(() => clearInterval(closer));
  await expectWholeReads();
});

test.for(['DELETE', 'WAL'])('a file at rest gives its own bytes, and gets nothing beside it: %s', async (mode) => {
  const source = sourceWith('CREATE TABLE t(a)');
  meddle(source, `PRAGMA journal_mode = ${mode}`);
  await database.inspect(source, []);
  expect((await stateOf(source)).snapshot).toBe(hashOf(readFileSync(source.path).fill(1, 18, 20)));
  expect(readdirSync(dirname(source.path))).toEqual(['data.db']);
});

function held(sql: string) {
  const source = sourceWith('CREATE TABLE t(a); INSERT INTO t VALUES (1)');
  const app = new sqlite.DatabaseSync(source.path);
  onTestFinished(() => app.close());
  app.exec(sql);
  return { source, app };
}

test('a program in exclusive locking mode is read between its writes', async () => {
  const { source } = held('PRAGMA locking_mode = EXCLUSIVE; INSERT INTO t VALUES (2)');
  expect(await select(await stateOf(source), 'SELECT count(*) FROM t')).toEqual([[2]]);
});

test('a write that has reached the file with no journal beside it is waited for', async () => {
  const { source, app } = held(`PRAGMA journal_mode = MEMORY; PRAGMA cache_size = 1;
    BEGIN; INSERT INTO t VALUES (zeroblob(11000000))`);
  const onProgress = () => app.isTransaction && app.exec('INSERT INTO t VALUES (3); COMMIT');
  const { snapshot } = await database.takeSnapshot(source, { onProgress });
  expect(await select({ snapshot, writes: [] }, 'SELECT count(*) FROM t')).toEqual([[3]]);
});
