// Measures what a step and a rewind cost on a tiny and on a large database.
// Run with: npm run build && npx tsx bench/database.ts [DIST]
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { DataState } from '../src/core/log/data-state';
import type { Changes } from '../src/core/log/rows';
import type { FileSource } from '../src/core/ports/database-source';
import type { ApplyPlan } from '../src/core/ports/engine';
import { SqliteEngine } from '../src/data/sqlite/engine';
import { loadNodeSqlite } from '../src/data/sqlite/files/live-file';

const dist = resolve(process.argv[2] ?? 'dist');
const repeats = 50;
const sizes = { tiny: 200, large: 175_000 };
let stepCount = 0;

function setupScript(members: number): string {
  return `
    CREATE TABLE member(id INTEGER PRIMARY KEY AUTOINCREMENT, email TEXT UNIQUE, notes TEXT);
    CREATE TABLE visit(id INTEGER PRIMARY KEY, member INTEGER REFERENCES member ON DELETE CASCADE);
    CREATE INDEX visit_member ON visit(member);
    CREATE TABLE audit(email TEXT);
    CREATE TRIGGER left_gym AFTER DELETE ON member BEGIN INSERT INTO audit VALUES (OLD.email); END;
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${members})
    INSERT INTO member SELECT i, i || '@example.com', hex(randomblob(210)) FROM n;
    INSERT INTO visit(member) SELECT id FROM member, (VALUES (1), (2), (3), (4));`;
}

async function changesOf(database: SqliteEngine, state: DataState, sql: string): Promise<Changes | undefined> {
  const job = { statements: [sql], parameters: {}, maxRows: 100, maxBytes: 32_000, foreignKeys: true, readOnly: false };
  const outcome = await database.run(state, job, { seconds: 600, signal: new AbortController().signal });
  if (outcome.kind !== 'done') throw new Error(`${sql}: ${JSON.stringify(outcome)}`);
  return outcome.changes;
}

async function write(database: SqliteEngine, state: DataState, sql: string): Promise<DataState> {
  const changes = await changesOf(database, state, sql);
  if (!changes) throw new Error(`${sql} changed nothing.`);
  return { ...state, writes: [...state.writes, { step: String(stepCount++), changes }] };
}

/** The median, in milliseconds. `prepare` is not timed. */
async function time(times: number, work: () => Promise<unknown>, prepare?: () => Promise<unknown>): Promise<string> {
  const samples: number[] = [];
  while (samples.length < times) {
    await prepare?.();
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return `${samples.sort((a, b) => a - b)[Math.floor(times / 2)]?.toFixed(1)} ms`;
}

/** What it costs to hand the copy to a program, and to write rows to the user's file. Needs node:sqlite. */
async function measureFiles(
  database: SqliteEngine,
  source: FileSource,
  start: DataState,
): Promise<Record<string, string>> {
  const sqlite = loadNodeSqlite();
  if (!sqlite) return {};
  const checkout = database.checkout('copy.db');
  const copy = checkout.address;
  const readCopy = (): Promise<unknown> => checkout.changes(start, new AbortController().signal);
  const editCopy = async (): Promise<void> => {
    await checkout.restore(start);
    const file = new sqlite.DatabaseSync(copy);
    file.exec("UPDATE member SET notes = 'edited' WHERE id = 1");
    file.close();
  };
  let state = start;
  let pending: ApplyPlan = { from: start, steps: [] };
  const prepare = async (sql: string): Promise<void> => {
    const from = state;
    state = await write(database, state, sql);
    const steps = state.writes
      .slice(-1)
      .map((each) => ({ ...each, tool: 'edit', statements: [{ sql, parameters: {} }], isCode: false }));
    pending = { from, steps };
  };
  const apply = async (): Promise<void> => {
    const outcome = await database.apply(source, pending);
    if (outcome.kind !== 'applied' || outcome.rows === 0) throw new Error(JSON.stringify(outcome));
  };
  const figures = {
    'save as a file': await time(3, () => checkout.restore(start)),
    'read back an untouched file': await time(3, readCopy),
    'read back a changed file': await time(3, readCopy, editCopy),
    'apply (6 rows)': await time(21, apply, () => prepare(`DELETE FROM member WHERE id = ${state.writes.length + 1}`)),
    'apply (up to 10,000 rows)': await time(3, apply, () =>
      prepare('UPDATE member SET notes = random() WHERE id <= 10021'),
    ),
  };
  await checkout.release();
  return figures;
}

async function measure(folder: string, members: number): Promise<Record<string, string>> {
  const source = { path: join(folder, 'gym.db'), setup: join(folder, 'gym.sql'), foreignKeys: true };
  const snapshotFolder = join(folder, 'images');
  writeFileSync(source.setup, setupScript(members));
  const database = new SqliteEngine({ dist, snapshotFolder });
  try {
    const { snapshot, bytes } = await database.takeSnapshot(source);
    const start: DataState = { snapshot, writes: [] };
    const read = (state: DataState): Promise<unknown> =>
      changesOf(database, state, 'SELECT * FROM member WHERE id = 1');
    let state = start;
    const step = async (): Promise<void> => {
      state = await write(database, state, `DELETE FROM member WHERE id = ${state.writes.length + 1}`);
    };
    const tenBack = (): DataState => ({ snapshot, writes: state.writes.slice(0, -10) });
    const removeSnapshots = async (): Promise<void> => rmSync(snapshotFolder, { recursive: true });
    const unload = (): Promise<unknown> => database.tables({ snapshot: null, writes: [] });
    return {
      size: `${(bytes / 1e6).toFixed(1)} MB`,
      'take the starting snapshot': await time(3, () => database.takeSnapshot(source), removeSnapshots),
      'load the copy': await time(3, () => read(start), unload),
      'read step': await time(repeats, () => read(start)),
      'write step (6 rows)': await time(repeats, step),
      'rewind ten steps, then read': await time(
        repeats,
        () => read(tenBack()),
        () => read(state),
      ),
      'write step (up to 10,000 rows)': await time(3, () =>
        write(database, start, "UPDATE member SET notes = '' WHERE id <= 10000"),
      ),
      'schema change': await time(
        3,
        () => write(database, start, `CREATE TABLE t${stepCount}(a)`),
        () => read(start),
      ),
      inspect: await time(repeats, () => database.inspect(source, [['DELETE FROM member WHERE id = :id']])),
      ...(await measureFiles(database, source, start)),
    };
  } finally {
    await database.dispose();
  }
}

async function main(): Promise<void> {
  const table: Record<string, Record<string, string>> = {};
  for (const [name, members] of Object.entries(sizes)) {
    const folder = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
    try {
      for (const [row, figure] of Object.entries(await measure(folder, members)))
        table[row] = { ...table[row], [name]: figure };
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
  console.log(`Node ${process.version}, ${cpus()[0]?.model}; medians`);
  console.table(table);
}

void main();
