import { closeSync, openSync, readdirSync, readFileSync, statSync, writeSync } from 'node:fs';
import { unlessFailing } from '../../../base/errors';
import { journalHeaderBytes } from './copy-file';
import { isInWalMode, readHeader } from './file-state';

/** Where a database's header says whether it is in WAL mode. */
const modeOffset = 18;
const walMode = Buffer.from([2, 2]);
/** A writer locks this byte of the log's index. */
const writeLockByte = 120;

/** In WAL mode a program can write while it reads, where another mode would tell it that the database is locked. */
export function copyJournalMode(from: string, to: string): void {
  if (!isInWalMode(readHeader(from))) return;
  const file = openSync(to, 'r+');
  try {
    writeSync(file, walMode, 0, walMode.length, modeOffset);
  } finally {
    closeSync(file);
  }
}

/** A finished journal is deleted, emptied or has its header zeroed. */
export function hasOpenJournal(path: string): boolean {
  return readHeader(`${path}-journal`).subarray(0, journalHeaderBytes).some(Boolean);
}

/** In WAL mode only a lock shows an open write, and only Linux lists a process's locks. */
export function holdsLogLock(path: string, pids: readonly number[]): boolean {
  const index = process.platform === 'linux' && statSync(`${path}-shm`, { bigint: true, throwIfNoEntry: false });
  if (!index) return false;
  const lock = new RegExp(`^lock:.* WRITE .*:${index.ino} ${writeLockByte} `, 'm');
  // /proc/locks has the same, but reading it takes many milliseconds.
  return pids.some((pid) =>
    unlessFailing(() => readdirSync(`/proc/${pid}/fdinfo`))?.some((descriptor) =>
      lock.test(unlessFailing(() => readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, 'latin1')) ?? ''),
    ),
  );
}
