import type { DatabaseSync } from 'node:sqlite';
import { requireNodeSqlite } from './live-file';

const busyCode = 5;
/** SQLite's own wait backs off to 100 ms, and so keeps missing the gaps that a busy writer leaves. */
const pollMs = 2;

export function isBusy(error: unknown): boolean {
  return (((error as { errcode?: number }).errcode ?? 0) & 0xff) === busyCode;
}

/** A read transaction on the user's file: its data stays as of one commit until `unlock`. Nothing is written. */
export function lockForReading(path: string, waitMs: number): { database: DatabaseSync; unlock(): void } {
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
