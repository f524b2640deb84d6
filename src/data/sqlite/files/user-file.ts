import { codeOf, messageOf, UserError } from '../../../base/errors';
import { createFile } from '../../../base/files/atomic-file';
import { sqliteSignature } from '../../../base/files/database-files';
import { t } from '../../../base/l10n';
import type { StartingSnapshot } from '../../../core/log/data-state';
import type { FileSource } from '../../../core/ports/database-source';
import type { SetupOptions } from '../../../core/ports/engine';
import type { SqliteBuild } from '../builds/build';
import type { Builds } from '../builds/builds';
import { Connection } from '../connection';
import type { SnapshotFolder } from '../snapshots/snapshot-folder';
import { type ReadOptions, readCommitted } from './committed-data';
import { findCompanion, readFileState } from './file-state';
import { releaseBytes } from './release-bytes';
import { runSetupScript } from './setup-script';

/** A smaller file is read before its progress could be. */
const readAtOnceBytes = 10e6;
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
  builds: Builds,
  snapshots: SnapshotFolder,
  { path, setup, from, now }: FileSource & SetupOptions,
  report: (fraction: number) => void,
): Promise<StartingSnapshot> {
  if (setup !== undefined && !readFileState(path))
    createDatabase(path, await runSetupScript(builds, setup, { bytes: from ? snapshots.read(from) : undefined, now }));
  const onProgress = (readFileState(path)?.bytes ?? 0) < readAtOnceBytes ? (): void => {} : report;
  const { bytes, fingerprint } = await readUserFile(path, { onProgress: (read) => onProgress(read * readShare) });
  const snapshot = snapshots.write(bytes, () => {
    onProgress(hashedShare);
    withUserData(builds.sqlJs, path, bytes, checkPages);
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
  const { bytes, fingerprint } = await readCommitted(path, options);
  checkHeader(path, bytes);
  // These two bytes mark WAL mode, and the copy has no log.
  return { bytes: bytes.fill(1, 18, 20), fingerprint };
}

/** Opens the file's bytes for reading, and reports any failure as damage to the file. */
export function withUserData<T>(build: SqliteBuild, path: string, bytes: Buffer, read: (data: Connection) => T): T {
  const connection = new Connection(build, bytes);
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
