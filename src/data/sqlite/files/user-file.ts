import { closeSync, openSync, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SqlJsStatic } from 'sql.js';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { createFile } from '../../../base/files/atomic-file';
import { sqliteSignature } from '../../../base/files/database-files';
import { t } from '../../../base/l10n';
import type { StartingSnapshot } from '../../../core/log/data-state';
import type { FileSource } from '../../../core/ports/database-source';
import type { SetupOptions } from '../../../core/ports/engine';
import { Connection } from '../connection';
import { checkSize, findCompanion, readFileState, unreadable } from './file-state';
import { type ReadOptions, readLiveFile } from './live-file';
import { releaseBytes } from './release-bytes';
import { runSetupScript } from './setup-script';
import type { SnapshotFolder } from './snapshot-folder';

const chunkBytes = 8 * 2 ** 20;
/** A smaller file is read before its progress could be. */
const readAtOnceBytes = 10e6;
const readAttempts = 5;
// Roughly how much of the time has passed once the file is read, hashed and checked. Storing it takes the rest.
const [readShare, hashedShare, checkedShare] = [0.3, 0.5, 0.7];

/** The file is not a sound database. `fault` says how, as in "is truncated". */
export class DamagedFile extends UserError {
  constructor(
    path: string,
    readonly fault: () => string,
    nextStep = t`Restore it from a backup, or try the .recover command of sqlite3.`,
  ) {
    super(() => t`The database ${path} ${fault()}. ${nextStep}`);
  }
}

export async function takeSnapshot(
  sqlJs: SqlJsStatic,
  snapshots: SnapshotFolder,
  { path, setup, from, now }: FileSource & SetupOptions,
  report: (fraction: number) => void,
): Promise<StartingSnapshot> {
  if (setup !== undefined && !readFileState(path))
    createDatabase(path, await runSetupScript(sqlJs, setup, { bytes: from ? snapshots.read(from) : undefined, now }));
  const onProgress = (readFileState(path)?.bytes ?? 0) < readAtOnceBytes ? (): void => {} : report;
  const { bytes, fingerprint } = await readUserFile(path, { onProgress: (read) => onProgress(read * readShare) });
  const snapshot = snapshots.write(bytes, () => {
    onProgress(hashedShare);
    withUserData(sqlJs, path, bytes, checkPages);
    onProgress(checkedShare);
  });
  const taken = { snapshot, bytes: bytes.length, fingerprint };
  releaseBytes(bytes);
  onProgress(1);
  return { engine: 'sqlite', ...taken };
}

/** The file's committed data, as of one moment. */
export async function readUserFile(
  path: string,
  options: ReadOptions = {},
): Promise<{ bytes: Buffer; fingerprint: string }> {
  for (let attempt = 1; attempt <= readAttempts; attempt++) {
    const state = readFileState(path);
    if (!state) {
      throw new UserError(
        () =>
          t`The database ${path} does not exist. Check the path, or name a script that creates it in database.setup.`,
      );
    }
    checkSize(path, state.bytes);
    const { realPath, companion, fingerprint } = state;
    const bytes = companion
      ? await readLiveFile(realPath, companion, options)
      : readPlainFile(path, state.bytes, options);
    // A plain read takes no lock, so it counts only if nothing wrote meanwhile.
    if (companion || readFileState(path)?.fingerprint === fingerprint) {
      checkHeader(path, bytes);
      // These two bytes mark WAL mode, and the copy has no log.
      return { bytes: bytes.fill(1, 18, 20), fingerprint };
    }
    await sleep(50 * attempt);
  }
  throw new UserError(
    () => t`The database ${path} keeps changing while it is read. Pause the program that writes to it.`,
  );
}

/** Opens the file's bytes for reading, and reports any failure as damage to the file. */
export function withUserData<T>(sqlJs: SqlJsStatic, path: string, bytes: Buffer, read: (data: Connection) => T): T {
  const connection = new Connection(sqlJs, bytes);
  try {
    return read(connection);
  } catch (error) {
    throw new DamagedFile(path, () => t`is corrupt (${messageOf(error)})`);
  } finally {
    connection.close();
  }
}

function createDatabase(path: string, bytes: Uint8Array): void {
  let leftover: string | undefined;
  try {
    // SQLite would apply an old log or journal to the new file, and corrupt it.
    leftover = readFileState(path) ? undefined : findCompanion(path);
    if (!leftover) createFile(path, bytes);
  } catch (error) {
    throw new UserError(
      () => t`The database ${path} cannot be created (${messageOf(error)}). Check the path and its permissions.`,
    );
  }
  if (leftover) {
    throw new UserError(
      () => t`The database ${path} is missing, but ${leftover} is still there. Restore the one or delete the other.`,
    );
  }
}

export function readPlainFile(path: string, size: number, { onProgress }: ReadOptions): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const bytes = Buffer.allocUnsafeSlow(size);
    let filled = 0;
    while (filled < size) {
      const read = readSync(file, bytes, filled, Math.min(chunkBytes, size - filled), filled);
      if (read === 0) break;
      filled += read;
      onProgress?.(filled / size);
    }
    return bytes.subarray(0, filled);
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export function checkHeader(path: string, bytes: Buffer): void {
  if (bytes.length === 0) {
    throw new DamagedFile(
      path,
      () => t`is an empty file`,
      t`Create its tables, or delete it and name a script in database.setup.`,
    );
  }
  if (bytes.toString('latin1', 0, sqliteSignature.length) !== sqliteSignature) {
    throw new DamagedFile(
      path,
      () => t`is not a SQLite database, or is an encrypted one`,
      t`Check the path; a SQL script belongs in database.setup.`,
    );
  }
  if (bytes.length < 512 || bytes.length < declaredSize(bytes)) {
    throw new DamagedFile(path, () => t`is truncated: it ends after ${bytes.length} bytes`);
  }
}

/** See "The Database Header" in SQLite's file format. Very old writers leave the page count stale. */
function declaredSize(header: Buffer): number {
  const pageSize = header.readUInt16BE(16) === 1 ? 65536 : header.readUInt16BE(16);
  return header.readUInt32BE(24) === header.readUInt32BE(92) ? pageSize * header.readUInt32BE(28) : 0;
}

/** Only broken pages count. Rows that break a constraint, or a collation that sql.js lacks, leave the file usable. */
export function checkPages(connection: Connection): void {
  connection.exec('SELECT count(*) FROM sqlite_schema; PRAGMA ignore_check_constraints = ON');
  let report: string;
  try {
    report = String(connection.all('PRAGMA quick_check(1)')[0]?.[0]);
  } catch (error) {
    if (codeOf(error)?.startsWith('SQLITE_ERROR')) return;
    throw error;
  }
  if (report.startsWith('***')) throw new Error(report.split('\n')[1]);
}
