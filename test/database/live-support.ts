import type { DatabaseSync } from 'node:sqlite';
import { beforeEach } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import type { FileSource } from '../../src/core/ports/database-source';
import type { ApplyPlan } from '../../src/core/ports/engine';
import { database, sourceWith, statementsOf, write } from './support';

export const sqlite = process.getBuiltinModule?.('node:sqlite');
export const hasNodeSqlite = Boolean(sqlite?.backup);

export function needsNodeSqlite(): void {
  beforeEach(({ skip }) => skip(!hasNodeSqlite, 'node:sqlite needs Node 22.16 or later'));
}

/** As another program, with foreign keys off as SQLite has them by default. */
export function withFile<T>({ path }: { path: string }, use: (file: DatabaseSync) => T): T {
  const file = new sqlite.DatabaseSync(path, { enableForeignKeyConstraints: false, timeout: 20_000 });
  try {
    return use(file);
  } finally {
    file.close();
  }
}

export function meddle(source: { path: string }, sql: string): void {
  withFile(source, (file) => file.exec(sql));
}

export function rowsIn(source: { path: string }, sql: string): unknown[][] {
  return withFile(source, (file) => file.prepare(sql).all().map(Object.values));
}

/** The state's steps from this one on. */
export function planOf({ snapshot, writes }: DataState, from = 0): ApplyPlan {
  const steps = writes.slice(from).map(({ step, changes }) => ({
    step,
    tool: 'write',
    changes,
    statements: statementsOf.get(JSON.stringify(changes))?.map((sql) => ({ sql, parameters: {} })),
    isCode: false,
  }));
  return { from: { snapshot, writes: writes.slice(0, from) }, steps };
}

export async function stateOf(source: FileSource): Promise<DataState> {
  return { snapshot: (await database.takeSnapshot(source)).snapshot, writes: [] };
}

/** A file, and a branch of it that has run each statement as a step. */
export async function branchOf(script: string, ...steps: string[]) {
  const source = sourceWith(script);
  let state = await stateOf(source);
  for (const sql of steps) state = await write(state, sql);
  return { source, state, apply: () => database.apply(source, planOf(state)) };
}
