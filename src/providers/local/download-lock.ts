import { readFile, rm, stat, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../base/errors';

type OnProgress = (receivedBytes: number) => void;

const refreshMs = 250;
/** A lock that has not been written for this long belongs to a process that has ended. */
const staleAfterMs = 10_000;

/**
 * Lets one process at a time download a file: the library's downloader has no lock, and two would damage the file.
 * The lock file holds the number of bytes received, so that a process that is waiting can show the progress too.
 */
export async function withDownloadLock(
  lock: string,
  signal: AbortSignal | undefined,
  onProgress: OnProgress,
  download: (onProgress: OnProgress) => Promise<void>,
): Promise<void> {
  while (!(await tryLock(lock))) {
    const receivedElsewhere = Number(await readFile(lock, 'utf8').catch(() => 0));
    if (receivedElsewhere) onProgress(receivedElsewhere);
    await sleep(refreshMs, undefined, { signal });
  }
  let received = 0;
  // `r+` creates no file, so a late write cannot bring the lock back.
  const refresh = () => writeFile(lock, String(received), { flag: 'r+' }).catch(() => undefined);
  const timer = setInterval(refresh, refreshMs);
  try {
    await download((bytes) => {
      received = bytes;
      onProgress(bytes);
    });
  } finally {
    clearInterval(timer);
    await rm(lock, { force: true });
  }
}

async function tryLock(lock: string): Promise<boolean> {
  const held = await stat(lock).catch(() => undefined);
  if (held && Date.now() - held.mtimeMs > staleAfterMs) await rm(lock, { force: true });
  try {
    await writeFile(lock, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
