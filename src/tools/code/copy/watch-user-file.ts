import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from '../../../core/ports/engine';

const watchMs = 1000;
const pollMs = 25;

/**
 * Runs work, and tells whether it wrote to the user's file by a way that no hook catches. Nothing says who wrote a
 * file, so a change is attributed to the work unless the file keeps changing afterwards.
 */
export async function watchUserFile<T>(
  database: Engine,
  path: string | undefined,
  work: () => Promise<T>,
): Promise<{ result: T; wroteFile: boolean; hasOtherWriter: boolean }> {
  const fingerprint = async (): Promise<string | undefined> =>
    path && database.fingerprint({ path, foreignKeys: true }).catch(() => undefined);
  const before = await fingerprint();
  const result = await work();
  // A file that was not there may be made by the setup script meanwhile.
  const after = before && (await fingerprint());
  for (let waited = 0; after !== before && (await fingerprint()) === after; waited += pollMs) {
    if (waited >= watchMs) return { result, wroteFile: true, hasOtherWriter: false };
    await sleep(pollMs);
  }
  return { result, wroteFile: false, hasOtherWriter: after !== before };
}
