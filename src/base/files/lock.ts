import { closeSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf, unlessFailing } from '../errors';
import { retryWhileBusySync } from './busy-files';

/** A lock is empty for an instant after it is made; one that stays empty was left by a crash. */
const emptyGraceMs = 2000;
/** A process on another computer cannot be checked, so its lock expires by age. */
const foreignGraceMs = 10 * 60_000;
/** Locks that this process holds. Any other lock with this pid was left by an earlier process with the same pid. */
const heldHere = new Set<string>();

export function isAlive(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0) && !isUnreaped(pid);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** A killed process keeps its id until its parent collects it, which a container's first process may never do. */
function isUnreaped(pid: number): boolean {
  return (
    process.platform === 'linux' &&
    /^State:\s+Z/m.test(unlessFailing(() => readFileSync(`/proc/${pid}/status`, 'latin1')) ?? '')
  );
}

function stateOf(file: string): 'free' | 'held' | 'dead' {
  if (heldHere.has(file)) return 'held';
  try {
    const holder = readFileSync(file, 'utf8');
    const [pid, host] = holder.split('\n');
    const isHeld =
      host === hostname()
        ? isAlive(Number(pid))
        : Date.now() - statSync(file).mtimeMs < (host ? foreignGraceMs : emptyGraceMs);
    // The holder may have let go and ended since it was read, and another have taken its place.
    return isHeld || readFileSync(file, 'utf8') !== holder ? 'held' : 'dead';
  } catch (error) {
    const code = codeOf(error);
    return code === 'ENOENT' ? 'free' : code === 'EPERM' ? 'held' : 'dead';
  }
}

export function isLocked(file: string): boolean {
  return stateOf(file) === 'held';
}

/** Takes a lock that dies with its process. Returns the release, or undefined when someone else has it. */
export function tryLock(file: string): (() => void) | undefined {
  if (!create(file)) {
    removeIfDead(file);
    if (!create(file)) return undefined;
  }
  heldHere.add(file);
  return () => {
    heldHere.delete(file);
    retryWhileBusySync(() => rmSync(file, { force: true }));
  };
}

function create(file: string): boolean {
  let descriptor: number;
  try {
    descriptor = retryWhileBusySync(() => openSync(file, 'wx'));
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
  try {
    writeFileSync(descriptor, `${process.pid}\n${hostname()}`);
    return true;
  } catch (error) {
    retryWhileBusySync(() => rmSync(file, { force: true }));
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Takes a second lock. Otherwise, if two processes found the lock dead, the slower would remove the other's new one.
 */
function removeIfDead(file: string): void {
  const release = stateOf(file) === 'dead' && tryLock(`${file}.takeover`);
  if (!release) return;
  try {
    if (stateOf(file) === 'dead') retryWhileBusySync(() => rmSync(file, { force: true }));
  } finally {
    release();
  }
}
