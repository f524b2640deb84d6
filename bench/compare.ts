// Measures what comparing the rows of two branches costs, by the size of the table and of the change.
// Run with: npm run build && npx tsx bench/compare.ts [DIST]
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { DataState } from '../src/core/log/data-state';
import { SqliteEngine } from '../src/data/sqlite/engine';

async function measure(database: SqliteEngine, folder: string, rows: number): Promise<Record<string, string>> {
  const source = { path: join(folder, `${rows}.db`), setup: join(folder, `${rows}.sql`), foreignKeys: true };
  writeFileSync(
    source.setup,
    `CREATE TABLE member(id INTEGER PRIMARY KEY, name TEXT, notes TEXT);
     WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows})
     INSERT INTO member SELECT i, 'member ' || i, hex(randomblob(220)) FROM n;`,
  );
  const { snapshot, bytes } = await database.takeSnapshot(source);
  const start: DataState = { snapshot, writes: [] };
  const figures: Record<string, string> = { size: `${(bytes / 1e6).toFixed(1)} MB` };
  const steps = {
    'one row changed': "UPDATE member SET name = 'Ana' WHERE id = 1",
    'another table added': 'CREATE TABLE extra AS SELECT 1 AS id',
    'a column added to every row': 'ALTER TABLE member ADD COLUMN level DEFAULT 1',
  };
  for (const [step, sql] of Object.entries(steps)) {
    const limits = { seconds: 600, signal: AbortSignal.timeout(600_000) };
    const bounds = { maxRows: 1, maxBytes: 1, foreignKeys: true, readOnly: false };
    const outcome = await database.run(start, { statements: [sql], parameters: {}, ...bounds }, limits);
    if (outcome.kind !== 'done' || !outcome.changes) throw new Error(`${sql}: ${JSON.stringify(outcome)}`);
    // The worker's start is not measured.
    await database.compare(start, start);
    const began = performance.now();
    await database.compare(start, { snapshot, writes: [{ step, changes: outcome.changes }] });
    figures[step] = `${Math.round(performance.now() - began)} ms`;
  }
  return figures;
}

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  const database = new SqliteEngine({ dist: resolve(process.argv[2] ?? 'dist'), snapshotFolder: folder });
  try {
    for (const rows of [200, 200_000]) console.log(`${rows} rows`, await measure(database, folder, rows));
  } finally {
    await database.dispose();
    rmSync(folder, { recursive: true, force: true });
  }
}

void main();
