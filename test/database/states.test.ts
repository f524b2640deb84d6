import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SqliteEngine } from '../../src/data/sqlite/engine';
import { dist, scratchFolder } from '../support/files';
import {
  database,
  endless,
  jobOf,
  run,
  select,
  snapshotFolder,
  sourceWith,
  startWith,
  userError,
  within,
  write,
} from './support';

const schema = 'CREATE TABLE t(a); INSERT INTO t VALUES (1)';
const read = 'SELECT group_concat(a) FROM t';

test('calls for several conversations at once each see their own state', async () => {
  const [one, other] = [await startWith(schema), await startWith('CREATE TABLE t(a)')];
  const states = [
    await write(one, 'INSERT INTO t VALUES (2)'),
    other,
    one,
    await write(other, 'INSERT INTO t VALUES (3)'),
  ];
  expect(await Promise.all(states.map((state) => select(state, read)))).toEqual([
    [['1,2']],
    [[null]],
    [['1']],
    [['3']],
  ]);
});

test('the worker is sent only the steps that it lacks', async () => {
  const first = await write(await startWith(schema), "INSERT INTO t VALUES ('early')");
  const second = await write(first, "INSERT INTO t VALUES ('late')");
  const posts = vi.spyOn(Worker.prototype, 'postMessage');
  onTestFinished(() => posts.mockRestore());
  expect(await select(second, read)).toEqual([['1,early,late']]);
  expect(await select(first, read)).toEqual([['1,early']]);
  expect(JSON.stringify(posts.mock.calls).match(/early|late/g)).toEqual(['late']);
});

describe('the next call works', () => {
  const job = jobOf(['DELETE FROM t', endless]);

  test('after a timeout, even one that was already waiting', async () => {
    const state = await write(await startWith(schema), 'INSERT INTO t VALUES (2)');
    const answers = await Promise.all([database.run(state, job, within(0.05)), select(state, read)]);
    expect(answers).toEqual([{ kind: 'timeout' }, [['1,2']]]);
  });

  test('after a cancellation, and checking an agent file does not wait for the job', async () => {
    const state = await write(await startWith(schema), 'INSERT INTO t VALUES (2)');
    const stop = new AbortController();
    const running = database.run(state, job, { seconds: 600, signal: stop.signal });
    expect((await database.inspect(undefined, [['SELECT 1 AS a']])).facts).toEqual([
      [{ columns: ['a'], writes: false, reached: [], written: [] }],
    ]);
    stop.abort();
    expect(await running).toEqual({ kind: 'cancelled' });
    expect(await database.run(state, job, { seconds: 600, signal: stop.signal })).toEqual({ kind: 'cancelled' });
    expect(await select(state, read)).toEqual([['1,2']]);
  });

  test('after changes that do not fit the snapshot', async () => {
    const start = await startWith(schema);
    const tables = [
      {
        table: 't',
        columns: ['a'],
        rows: [
          { key: [1], before: [1] },
          { key: [7], before: [7] },
        ],
      },
    ];
    const damaged = { ...start, writes: [{ step: 'edited', changes: { tables } }] };
    await expect(run(damaged, read)).rejects.toEqual(userError(/do not fit.*lacks 1 row.*Start a new conversation/));
    expect(await select(start, read)).toEqual([['1']]);
  });
});

describe('the snapshot folder', () => {
  test('is made only when a snapshot is written', async () => {
    const folder = join(scratchFolder(), 'a', 'images');
    const own = new SqliteEngine({ dist, snapshotFolder: folder });
    onTestFinished(() => own.dispose());
    const source = sourceWith(schema);
    await own.inspect(source, [['DROP TABLE t']]);
    await own.run({ snapshot: null, writes: [] }, jobOf('SELECT 1'), within(30));
    expect(existsSync(folder)).toBe(false);
    const { snapshot } = await own.takeSnapshot(source);
    expect(readFileSync(join(folder, `${snapshot}.sqlite`))).toEqual(readFileSync(source.path));
  });

  test('reports a damaged or missing snapshot, which taking it again mends', async () => {
    const source = sourceWith('CREATE TABLE t(a); INSERT INTO t VALUES (42)');
    const state = { snapshot: (await database.takeSnapshot(source)).snapshot, writes: [] };
    const path = join(snapshotFolder, `${state.snapshot}.sqlite`);
    for (const ending of ['', '.delta']) rmSync(path + ending, { force: true });
    await expect(run(state, read)).rejects.toEqual(userError(/is missing.*start a new conversation/));
    writeFileSync(path, readFileSync(source.path).fill(7, 8191));
    await expect(database.tables(state)).rejects.toEqual(userError(/is damaged.*start a new conversation/));
    await database.takeSnapshot(source);
    expect(await select(state, read)).toEqual([['42']]);
  });

  test('is never left by a name in a log', async () => {
    await expect(run({ snapshot: '../data', writes: [] }, read)).rejects.toEqual(userError(/names no snapshot/));
  });
});

test('tables and pages are those of the state', async () => {
  const start = await startWith(`
    CREATE TABLE t(a TEXT PRIMARY KEY, b INT) WITHOUT ROWID; CREATE VIEW v AS SELECT b FROM t;
    CREATE TABLE u(id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO t VALUES ('z', 1), ('a', 2)`);
  const next = await write(start, ["INSERT INTO t VALUES ('m', 3)", 'INSERT INTO u VALUES (8)']);
  const column = { primaryKey: false, notNull: false };
  expect(await database.tables(next)).toEqual([
    {
      name: 't',
      kind: 'table',
      foreignKeys: [],
      columns: [
        { name: 'a', type: 'TEXT', primaryKey: true, notNull: true },
        { ...column, name: 'b', type: 'INT' },
      ],
    },
    {
      name: 'u',
      kind: 'table',
      foreignKeys: [],
      columns: [{ ...column, name: 'id', type: 'INTEGER', primaryKey: true }],
    },
    { name: 'v', kind: 'view', foreignKeys: [], columns: [{ ...column, name: 'b', type: 'INT' }] },
  ]);
  expect(await database.page(next, 't', 1, 1)).toEqual({
    columns: ['a', 'b'],
    rows: [['m', 3]],
    keys: [['m']],
    total: 3,
    more: true,
  });
  expect(await database.page(next, 'u', 0, 5)).toEqual({
    columns: ['id'],
    rows: [[8]],
    keys: [[8]],
    total: 1,
    more: false,
  });
  expect(await database.page(start, 'v', 1, 5)).toEqual({
    columns: ['b'],
    rows: [[1]],
    keys: [[]],
    total: 2,
    more: false,
  });
  await expect(database.page(start, 'gone', 0, 5)).rejects.toEqual(userError(/no such table/));
});
