import { existsSync } from 'node:fs';
import { messageOf, UserError } from '../../../base/errors';
import { createFile } from '../../../base/files/atomic-file';
import { ownerOnly } from '../../../base/files/file-modes';
import { t } from '../../../base/l10n';
import type { Changes } from '../../../core/log/rows';
import type { SqliteBuild } from '../builds/build';
import type { Connection } from '../connection';
import type { BranchCopy } from '../copy/branch-copy';
import { changesOf } from '../copy/step-changes';
import type { SnapshotFolder } from '../snapshots/snapshot-folder';
import { hashOf } from '../snapshots/stored-snapshot';
import { readCopyFile } from './copy-file';
import { diffDatabases } from './file-diff';
import { checkPages, DamagedFile, withUserData } from './user-file';

export interface SavedFile {
  path: string;
  /** The SHA-256 of what `saveBranch` wrote there, when it is known. */
  hash?: string;
  mayBeRemoved?: boolean;
}

/** Returns the file's SHA-256. */
export function saveBranch(copy: BranchCopy, path: string, bytesOf: (data: Connection) => Uint8Array): string {
  const taken = new UserError(
    () => t`${path} already exists, and Spotter never replaces a database. Choose another name.`,
  );
  try {
    if (existsSync(path)) throw taken;
    // Even an empty one may belong to a program that still has the old database open.
    const leftover = [`${path}-wal`, `${path}-journal`].find((companion) => existsSync(companion));
    if (leftover) {
      throw new UserError(
        () =>
          t`${leftover} is left from another database, and SQLite would mix it into the new file. Choose another name.`,
      );
    }
    const connection = copy.connection();
    // A database that was never written has no bytes, not even a header.
    if (connection.number('PRAGMA page_count') === 0) connection.exec('PRAGMA user_version = 0');
    const bytes = bytesOf(connection);
    if (!createFile(path, bytes, ownerOnly)) throw taken;
    return hashOf(bytes);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      () =>
        t`The database cannot be saved as ${path} (${messageOf(error)}). Check the folder's permissions and the free disk space.`,
    );
  }
}

function emptyDatabase(build: SqliteBuild): Buffer {
  const database = new build.Database();
  try {
    database.run('PRAGMA user_version = 0');
    return Buffer.from(database.export());
  } finally {
    database.close();
  }
}

/** What a program did to a saved copy of the branch. */
export async function readChangesIn(
  snapshots: SnapshotFolder,
  copy: BranchCopy,
  { path, hash, mayBeRemoved }: SavedFile,
): Promise<Changes | undefined> {
  try {
    const bytes = await readCopyFile(path, mayBeRemoved ? () => emptyDatabase(copy.connection().build) : undefined);
    if (hashOf(bytes) === hash) return undefined;
    const before = copy.connection();
    const { changes, schema, unlisted, needsSnapshot } = withUserData(before.build, path, bytes, (after) => {
      checkPages(after);
      const diff = diffDatabases(before, after);
      return { ...diff, changes: changesOf(after, diff.tables) };
    });
    if (!needsSnapshot) return changes;
    const snapshot = snapshots.write(bytes);
    return {
      tables: changes?.tables ?? [],
      snapshot,
      ...(schema.length > 0 && { schema }),
      ...(unlisted.size > 0 && { unlisted: [...unlisted] }),
    };
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    throw new UserError(
      () =>
        t`The tool's copy of the database, ${path}, ${error.fault()}. The branch is as it was. Have the tool change that file only through SQLite.`,
    );
  }
}
