import { existsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../../../../base/errors';
import { whileLocked } from '../notes';
import { abandonedHomes, dataIn, findHome, remove, removeData, type Site } from './home';
import { reachKeeper } from './keeper-note';
import { stopOrphan } from './orphan';

/**
 * Deletes a server that holds nothing of use, with no need to start it. Resolves to the bytes freed, or to undefined if
 * it is in use after all.
 */
export async function removeServer(site: Site, isWanted: () => Promise<boolean>): Promise<number | undefined> {
  const removeUnlessKept = async (): Promise<number | undefined> => {
    const keeper = await reachKeeper(site);
    if (typeof keeper === 'object') keeper.destroy();
    if (keeper || (await isWanted())) return undefined;
    const home = await findHome(site);
    const bytes = home ? await removeHome(home) : 0;
    await remove(site.folder);
    return bytes;
  };
  // On a disk with no room for the lock, no keeper can start either.
  return whileLocked(dirname(site.folder), removeUnlessKept).catch((error: unknown) =>
    codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT' ? removeUnlessKept() : Promise.reject(error),
  );
}

/** Resolves to the size of each. */
export async function removeAbandonedHomes(): Promise<number[]> {
  const sizes: number[] = [];
  for (const home of await abandonedHomes()) sizes.push(await removeHome(home));
  return sizes;
}

async function removeHome(home: string): Promise<number> {
  await stopOrphan(dataIn(home));
  const bytes = await bytesIn(home);
  if (existsSync(dataIn(home))) await removeData(home);
  await remove(home);
  return bytes;
}

async function bytesIn(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const files = await Promise.all(names.map((name) => lstat(join(folder, name)).catch(() => undefined)));
  return files.reduce((sum, file) => sum + (file?.isFile() ? file.size : 0), 0);
}
