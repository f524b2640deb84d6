import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../core/ports/database';

const watchMs = 1000;
const lookMs = 25;

/**
 * Runs work, and tells whether it wrote to the user's file by a way that no hook catches. Nothing says who wrote a
 * file, so a change is put down to the work unless the file goes on changing without it.
 */
export async function guardFile<T>(
  database: Database,
  path: string | undefined,
  work: () => Promise<T>,
): Promise<{ result: T; wroteFile: boolean; isBusy: boolean }> {
  const look = async (): Promise<string | undefined> => path && database.fingerprint({ path }).catch(() => undefined);
  const before = await look();
  const result = await work();
  // A file that was not there may be made by the setup script meanwhile.
  const after = before && (await look());
  for (let waited = 0; after !== before && (await look()) === after; waited += lookMs) {
    if (waited >= watchMs) return { result, wroteFile: true, isBusy: false };
    await sleep(lookMs);
  }
  return { result, wroteFile: false, isBusy: after !== before };
}
