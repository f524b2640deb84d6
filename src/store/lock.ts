import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from '../core/errors';

/** A lock is empty for an instant after it is made; one that stays empty was left by a crash. */
const emptyGraceMs = 2000;
/** A lock from another computer cannot be asked about, so only age frees it. */
const foreignGraceMs = 10 * 60_000;
/** Locks that this process holds. Any other with its id was left by an earlier process that had the same id. */
const heldHere = new Set<string>();

export function isLocked(file: string): boolean {
  if (heldHere.has(file)) return true;
  try {
    const [pid, host] = readFileSync(file, 'utf8').split('\n');
    if (host !== hostname()) return Date.now() - statSync(file).mtimeMs < (host ? foreignGraceMs : emptyGraceMs);
    return Number(pid) !== process.pid && process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Takes a lock that dies with its process. Returns the release, or undefined when someone else has it. */
export function tryLock(file: string): (() => void) | undefined {
  for (let attempt = 0; attempt < 2; attempt++) {
    try {
      writeFileSync(file, `${process.pid}\n${hostname()}`, { flag: 'wx' });
      heldHere.add(file);
      return () => {
        heldHere.delete(file);
        rmSync(file, { force: true });
      };
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
      if (isLocked(file)) return undefined;
      rmSync(file, { force: true });
    }
  }
  return undefined;
}
