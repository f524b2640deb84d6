/** SQLite's own backup, for a file that cannot be read in place. sql.js would read the main file without its log. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors';
import { temporaryFolder } from '../../../base/files/temporary-folder';
import { t } from '../../../base/l10n';
import { processChannel } from '../../../base/workers/channels';
import type { Caller } from '../../../base/workers/protocol';
import { RestartingClient } from '../../../base/workers/restarting-client';
import { checkSize, findCompanion, unreadable } from './file-state';
import { requireNodeSqlite } from './live-file';
import { isBusy, lockForReading } from './read-lock';

const lockWaitSeconds = 5;
const pagesPerStep = 2048;

export const backupApi = { backUp };

/** It runs this bundle as a process, because any thread that closes the file drops all of its process's locks on it. */
export async function readBackup(path: string, onProgress?: (fraction: number) => void): Promise<Buffer> {
  const folder = temporaryFolder('backup');
  const client = new RestartingClient<typeof backupApi>(processChannel(__filename));
  try {
    const to = join(folder.path, 'snapshot');
    await client.ask('backUp', { path, to }, { onProgress });
    return readFileSync(to);
  } finally {
    await client.dispose();
    folder.remove();
  }
}

async function backUp({ path, to }: { path: string; to: string }, { report }: Caller<number>): Promise<void> {
  try {
    // Without one transaction around its steps, a backup starts again at each of another program's commits.
    const { database, unlock } = lockForReading(path, lockWaitSeconds * 1000);
    try {
      const size = database.prepare('SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size');
      checkSize(path, Number(size.get()?.bytes));
      await requireNodeSqlite().backup(database, to, {
        rate: pagesPerStep,
        progress: ({ totalPages, remainingPages }) => report(1 - remainingPages / totalPages),
      });
    } finally {
      unlock();
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (isBusy(error)) {
      throw new UserError(
        () =>
          t`Another program has kept the database ${path} locked for ${lockWaitSeconds} seconds. Let it finish its transaction, then try again.`,
      );
    }
    const companion = findCompanion(path);
    throw companion ? unsettled(path, companion, error) : unreadable(path, error);
  }
}

/** With no `error`, the cause is a Node that lacks node:sqlite. */
export function unsettled(path: string, companion: string, error?: unknown): UserError {
  return new UserError(() => {
    const cause = companion.endsWith('-wal')
      ? t`The database ${path} has changes in ${companion} that are not in the file itself yet`
      : t`The database ${path} has an unfinished write, recorded in ${companion}`;
    const remedy = t`Close the programs that use it, then have SQLite settle it: sqlite3 "${path}" "PRAGMA wal_checkpoint(TRUNCATE)". Do not delete ${companion}.`;
    return error === undefined
      ? t`${cause}, and reading it in that state takes Node 22.16 or later. ${remedy}`
      : t`${cause}, and cannot be read in that state (${messageOf(error)}). ${remedy}`;
  });
}
