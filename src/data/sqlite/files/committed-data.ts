import { closeSync, existsSync, fstatSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../base/errors';
import { readInto } from '../../../base/files/file-start';
import { t } from '../../../base/l10n';
import { readBackup, unsettled } from './backup';
import { checkSize, type FileState, headerBytes, isInWalMode, readFileState, unreadable } from './file-state';
import { loadNodeSqlite } from './live-file';
import { isBusy, lockForReading } from './read-lock';

export interface ReadOptions {
  onProgress?(fraction: number): void;
}

const chunkBytes = 8 * 2 ** 20;
/** Room for what a program adds between the two readings. */
const growthBytes = 2 ** 20;
const coarsestClockMs = 2000;
/** Without node:sqlite there is no lock, and one can only hope for a pause. */
const attemptsWithoutLock = 5;

/** A database's bytes as of one commit, and a fingerprint that is no newer than they are. */
export async function readCommitted(
  path: string,
  options: ReadOptions,
): Promise<{ bytes: Buffer; fingerprint: string }> {
  for (let attempt = 1; ; attempt++) {
    const state = existingFile(path);
    const { realPath, companion, fingerprint } = state;
    const bytes = companion?.endsWith('-wal') ? undefined : readInPlace(path, state, options);
    if (bytes) return { bytes, fingerprint };
    if (loadNodeSqlite()) return { bytes: await readBackup(realPath, options.onProgress), fingerprint };
    if (attempt === attemptsWithoutLock) throw needsNewerNode(path, companion);
    await sleep(50 * attempt);
  }
}

function existingFile(path: string): FileState {
  const state = readFileState(path);
  if (!state) {
    throw new UserError(
      () => t`The database ${path} does not exist. Check the path, or name a script that creates it in database.setup.`,
    );
  }
  checkSize(path, state.bytes);
  return state;
}

/**
 * Outside WAL mode, a reader's lock holds up every commit, and a backup keeps it until its copy is synced to the disk.
 * So the file is read without the lock first, and again under it if it was in use: by then that is a copy in memory.
 * Undefined when the bytes cannot be trusted.
 */
function readInPlace(path: string, state: FileState, { onProgress }: ReadOptions): Buffer | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const before = stampOf(file);
    const isAtRest = Date.now() - fstatSync(file).mtimeMs > coarsestClockMs;
    const room = Buffer.allocUnsafeSlow(state.bytes + growthBytes);
    const bytes = readWhole(file, room, onProgress);
    const ifUnchanged = (): Buffer | undefined =>
      !state.companion && readFileState(path)?.fingerprint === state.fingerprint ? bytes : undefined;
    // No program has such a file open, and a connection would leave a log beside it.
    if (!loadNodeSqlite() || isInWalMode(bytes)) return ifUnchanged();

    let unlock: () => void;
    try {
      unlock = lockForReading(state.realPath).unlock;
    } catch (error) {
      // A program in exclusive locking mode never lets go, but its finished journal shows that it is between writes.
      // Other failures are those of a damaged file, which the bytes explain better.
      return isBusy(error) && !existsSync(`${path}-journal`) ? undefined : ifUnchanged();
    }
    try {
      const locked = stampOf(file);
      if (isAtRest && locked === before) return bytes;
      const again = readWhole(file, room);
      // The lock is lost if another thread closes the file.
      return again.length < room.length && stampOf(file) === locked && !isInWalMode(again) ? again : undefined;
    } finally {
      unlock();
    }
  } catch (error) {
    throw error instanceof UserError ? error : unreadable(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function readWhole(file: number, room: Buffer, onProgress?: ReadOptions['onProgress']): Buffer {
  for (let filled = 0; ; ) {
    const read = readInto(file, room.subarray(filled, filled + chunkBytes), filled);
    if (read === 0) return room.subarray(0, filled);
    filled += read;
    onProgress?.(filled / room.length);
  }
}

/** Through the open descriptor, since closing another would drop the process's lock. */
function stampOf(file: number): string {
  const [{ size, mtimeNs }, header] = [fstatSync(file, { bigint: true }), Buffer.alloc(headerBytes)];
  readInto(file, header, 0);
  return `${size} ${mtimeNs} ${header.toString('hex')}`;
}

function needsNewerNode(path: string, companion: string | undefined): UserError {
  if (companion) return unsettled(path, companion);
  return new UserError(
    () =>
      t`The database ${path} keeps changing while it is read. Use Node 22.16 or later, or pause the program that writes to it.`,
  );
}
