import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { type DataState, dataOn } from '../../../src/core/log/data-state';
import type { ServerSource } from '../../../src/core/ports/database-source';
import type { SqlJob } from '../../../src/core/ports/engine';
import { PostgresEngine } from '../../../src/data/postgres/engine';
import { adopt, jobOf, within } from '../../engines/steps';
import { dist } from '../../support/files';
import { createDatabase, createScratchRole } from './databases';

export { adopt, jobOf, within };

export const scratch = await createScratchRole();
process.env.SCRATCH_URL = scratch.url;

export const snapshotFolder = mkdtempSync(join(tmpdir(), 'spotter imágenes '));
/** Another process's view of the same snapshots. */
export const newEngine = () => new PostgresEngine({ dist, snapshotFolder, agentFolder: snapshotFolder });
/** One engine serves a whole test file, as one serves every conversation of an agent. */
export const database = newEngine();
afterAll(async () => {
  await database.dispose();
  await scratch.dropAll();
  rmSync(snapshotFolder, { recursive: true, force: true });
});

export function sourceAt(url: string): ServerSource {
  return { engine: 'postgres', url, scratchUrlEnv: 'SCRATCH_URL', foreignKeys: true };
}

/** A user's database, and a state on a copy of it. With `need: 'reading'` the state is on the database itself. */
export async function startWith(script: string, need?: 'reading') {
  const user = await createDatabase(script);
  const source = sourceAt(user.url);
  return { user, source, state: dataOn(await database.takeSnapshot(source, { need })) };
}

export function run(state: DataState, sql: string | string[], options?: Partial<SqlJob>) {
  return database.run(state, jobOf(sql, options), within(60));
}

export async function succeed(state: DataState, sql: string | string[], options?: Partial<SqlJob>) {
  const outcome = await run(state, sql, options);
  if (outcome.kind !== 'done') expect.fail(JSON.stringify(outcome));
  return outcome;
}

export async function write(state: DataState, sql: string | string[], options?: Partial<SqlJob>) {
  return adopt(state, await succeed(state, sql, options));
}

export async function select(state: DataState, sql: string, options?: Partial<SqlJob>) {
  return (await succeed(state, sql, { readOnly: true, ...options })).rows?.rows;
}
