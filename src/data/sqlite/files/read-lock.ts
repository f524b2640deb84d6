import type { DatabaseSync } from 'node:sqlite';
import { unlessFailing } from '../../../base/errors';
import type { Cell } from '../../../core/log/rows';
import type { SqlConnection } from '../connection';
import { type Bindable, cellOf } from '../values';
import { isInWalMode, maxDatabaseBytes, readFileState, readHeader } from './file-state';
import { requireNodeSqlite } from './live-file';

const busyCode = 5;
/** SQLite's own wait backs off to 100 ms, and so keeps missing the gaps that a busy writer leaves. */
const pollMs = 2;

export function isBusy(error: unknown): boolean {
  return (((error as { errcode?: number }).errcode ?? 0) & 0xff) === busyCode;
}

/** A read transaction on the user's file: its data stays as of one commit until `unlock`. Nothing is written. */
export function lockForReading(path: string, waitMs = 1000): { database: DatabaseSync; unlock(): void } {
  const database = new (requireNodeSqlite().DatabaseSync)(path, { readOnly: true, timeout: pollMs });
  const deadline = performance.now() + waitMs;
  database.exec('BEGIN');
  for (;;) {
    try {
      database.exec('PRAGMA schema_version');
      return { database, unlock: () => database.close() };
    } catch (error) {
      if (isBusy(error) && performance.now() < deadline) continue;
      database.close();
      throw error;
    }
  }
}

/** Runs a few small queries on the user's file itself. Undefined when it cannot: reading the whole file says why. */
export function peekAt<T>(path: string, read: (data: SqlConnection) => T): T | undefined {
  const state = readFileState(path);
  // With no log, a file in WAL mode is open nowhere, and a connection would leave one beside it.
  if (!state || state.bytes > maxDatabaseBytes || (!state.companion && isInWalMode(readHeader(path)))) return undefined;
  return unlessFailing(() => {
    const { database, unlock } = lockForReading(state.realPath);
    const all = <Row extends Cell[]>(sql: string): Row[] => {
      const statement = database.prepare(sql);
      statement.setReadBigInts(true);
      statement.setReturnArrays(true);
      return (statement.all() as unknown as Bindable[][]).map((row) => row.map(cellOf) as Row);
    };
    try {
      return read({ all, exec: (sql) => database.exec(sql) });
    } finally {
      unlock();
    }
  });
}
