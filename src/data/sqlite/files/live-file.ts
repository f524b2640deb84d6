import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { checkSize } from './file-state';

export type NodeSqlite = typeof import('node:sqlite');

export interface ReadOptions {
  onProgress?(fraction: number): void;
}

const lockWaitMs = 2000;
const pagesPerStep = 2048;

/** The committed data of a database that has a log or journal beside it. sql.js would read the main file alone. */
export async function readLiveFile(path: string, companion: string, options: ReadOptions): Promise<Buffer> {
  const cause = (): string =>
    companion.endsWith('-wal')
      ? t`The database ${path} has changes in ${companion} that are not in the file itself yet`
      : t`The database ${path} has an unfinished write, recorded in ${companion}`;
  const remedy = (): string =>
    t`Close the programs that use it, then have SQLite settle it: sqlite3 "${path}" "PRAGMA wal_checkpoint(TRUNCATE)". Do not delete ${companion}.`;
  const sqlite = loadNodeSqlite();
  if (!sqlite)
    throw new UserError(() => t`${cause()}, and reading it in that state takes Node 22.16 or later. ${remedy()}`);
  const folder = mkdtempSync(join(tmpdir(), 'spotter-'));
  try {
    const source = new sqlite.DatabaseSync(path, { readOnly: true, timeout: lockWaitMs });
    try {
      // Holds the read lock for the whole backup, and fails with SQLite's reason if it cannot be had.
      source.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
      const size = source.prepare('SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size');
      checkSize(path, Number(size.get()?.bytes));
      await sqlite.backup(source, join(folder, 'snapshot'), {
        rate: pagesPerStep,
        progress: ({ totalPages, remainingPages }) => options.onProgress?.(1 - remainingPages / totalPages),
      });
    } finally {
      source.close();
    }
    return readFileSync(join(folder, 'snapshot'));
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(() => t`${cause()}, and cannot be read in that state (${messageOf(error)}). ${remedy()}`);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function loadNodeSqlite(): NodeSqlite | undefined {
  const { emitWarning } = process;
  // Loading prints an ExperimentalWarning that the user can do nothing about.
  process.emitWarning = (): void => {};
  try {
    const sqlite = process.getBuiltinModule?.('node:sqlite') as Partial<NodeSqlite> | undefined;
    return sqlite?.backup ? (sqlite as NodeSqlite) : undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function requireNodeSqlite(): NonNullable<ReturnType<typeof loadNodeSqlite>> {
  const sqlite = loadNodeSqlite();
  if (sqlite) return sqlite;
  throw new UserError(
    () =>
      t`Applying changes needs node:sqlite, which Node ${process.versions.node} lacks. Use Node 22.16 or later, or apply from the editor.`,
  );
}
