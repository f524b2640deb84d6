import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../errors';

const waitsMs = [2, 5, 10, 20, 50, 100, 200];

/** On Windows a scanner or an indexer holds a new file for a moment, and it cannot be moved or removed meanwhile. */
function isBusy(error: unknown): boolean {
  return process.platform === 'win32' && ['EBUSY', 'EPERM', 'EACCES'].includes(codeOf(error) ?? '');
}

export async function retryWhileBusy<T>(action: () => Promise<T>): Promise<T> {
  for (const ms of waitsMs) {
    try {
      return await action();
    } catch (error) {
      if (!isBusy(error)) throw error;
      await sleep(ms);
    }
  }
  return action();
}

export function retryWhileBusySync<T>(action: () => T): T {
  for (const ms of waitsMs) {
    try {
      return action();
    } catch (error) {
      if (!isBusy(error)) throw error;
      sleepSync(ms);
    }
  }
  return action();
}

export function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
