import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { readStart } from '../../../base/files/file-start';
import { t } from '../../../base/l10n';

export interface FileState {
  /** With links resolved, since SQLite keeps its log and journal beside the real file. */
  realPath: string;
  bytes: number;
  fingerprint: string;
  /** A file beside the database without which it would be read stale or half written. */
  companion?: string;
}

export const headerBytes = 100;
export const maxDatabaseBytes = 2 ** 30;

/** What can be known of a database without reading it whole. Undefined when there is no such file. */
export function readFileState(path: string): FileState | undefined {
  try {
    const file = statSync(path);
    if (!file.isFile()) {
      throw new UserError(() =>
        file.isDirectory()
          ? t`The database ${path} is a folder. Give the path of the SQLite file itself.`
          : t`The database ${path} is not a regular file. Give the path of the SQLite file itself.`,
      );
    }
    const realPath = realpathSync(path);
    const companion = findCompanion(realPath);
    const fingerprint = fingerprintOf(companion ? [realPath, companion] : [realPath]);
    return { realPath, bytes: file.size, fingerprint, companion };
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error instanceof UserError ? error : unreadable(path, error);
  }
}

export function findCompanion(path: string): string | undefined {
  // A finished journal is deleted, emptied or has its header zeroed.
  if (readHeader(`${path}-journal`)[0]) return `${path}-journal`;
  return readHeader(`${path}-wal`).length > 0 ? `${path}-wal` : undefined;
}

/** The headers hold SQLite's change counter and the log's salt, which move even where file times are coarse. */
export function fingerprintOf(paths: string[]): string {
  const hash = createHash('sha256');
  for (const path of paths) {
    const file = statSync(path, { bigint: true, throwIfNoEntry: false });
    hash.update(`${file?.ino} ${file?.size} ${file?.mtimeNs} `).update(readHeader(path));
  }
  return hash.digest('hex').slice(0, 32);
}

export function checkSize(path: string, bytes: number): void {
  if (bytes <= maxDatabaseBytes) return;
  throw new UserError(
    () =>
      t`The database ${path} is larger than the limit of 1 GB, since Spotter works on a copy in memory. Use a file with fewer rows.`,
  );
}

export function unreadable(path: string, error: unknown): UserError {
  return new UserError(
    () =>
      t`The database ${path} cannot be read (${messageOf(error)}). Check its permissions, and that no other program has locked it.`,
  );
}

/** Empty when there is no such file. */
export function readHeader(path: string): Buffer {
  return readStart(path, headerBytes);
}

export function isInWalMode(header: Buffer): boolean {
  return header[18] === 2;
}
