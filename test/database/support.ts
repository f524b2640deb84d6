import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import initSqlJs from 'sql.js';
import { afterAll, expect, onTestFinished } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import type { Cell } from '../../src/core/log/rows';
import type { FileSource } from '../../src/core/ports/database-source';
import type { SqlJob, SqlOutcome } from '../../src/core/ports/engine';
import { SqliteEngine } from '../../src/data/sqlite/engine';
import { adopt, jobOf, within } from '../engines/steps';
import { dist, scratchFolder } from '../support/files';

export { adopt, jobOf, within };

export const engine = await initSqlJs({ useOldExtensionFunctions: false });
export const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n';

/** One database serves a whole test file, as one serves every conversation of an agent. */
export const snapshotFolder = mkdtempSync(join(tmpdir(), 'spotter imágenes '));
export const database = new SqliteEngine({ dist, snapshotFolder });
afterAll(async () => {
  await database.dispose();
  rmSync(snapshotFolder, { recursive: true, force: true });
});

export function bytesOf(script: string): Uint8Array {
  const plain = new engine.Database();
  try {
    return plain.run(script).export();
  } finally {
    plain.close();
  }
}

export function sourceWith(content: string | Uint8Array): FileSource {
  const path = join(scratchFolder(), 'data.db');
  writeFileSync(path, typeof content === 'string' ? bytesOf(content) : content);
  return { path, foreignKeys: true };
}

export async function startWith(script: string): Promise<DataState> {
  return { snapshot: (await database.takeSnapshot(sourceWith(script))).snapshot, writes: [] };
}

/** The statements behind each step's changes, which apply tries again. */
export const statementsOf = new Map<string, string[]>();

export async function run(state: DataState, sql: string | string[], options?: Partial<SqlJob>): Promise<SqlOutcome> {
  const outcome = await database.run(state, jobOf(sql, options), within(30));
  if (outcome.kind === 'done' && outcome.changes) statementsOf.set(JSON.stringify(outcome.changes), [sql].flat());
  return outcome;
}

export async function checkedOut(state: DataState) {
  const checkout = database.checkout('copy.db');
  onTestFinished(() => checkout.release());
  await checkout.restore(state);
  return { path: checkout.address, changes: () => checkout.changes(state, within(30).signal) };
}

export async function succeed(state: DataState, sql: string | string[], options?: Partial<SqlJob>) {
  const outcome = await run(state, sql, options);
  if (outcome.kind !== 'done') expect.fail(JSON.stringify(outcome));
  return outcome;
}

export async function write(state: DataState, sql: string | string[], options?: Partial<SqlJob>): Promise<DataState> {
  return adopt(state, await succeed(state, sql, options));
}

export async function select(state: DataState, sql: string, options?: Partial<SqlJob>): Promise<Cell[][] | undefined> {
  return (await succeed(state, sql, options)).rows?.rows;
}

export function userError(message: RegExp) {
  return expect.objectContaining({ name: 'UserError', message: expect.stringMatching(message) });
}
