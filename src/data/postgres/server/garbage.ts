import { readdir } from 'node:fs/promises';
import type { Databases } from './databases';

/** The ids of the folder's PostgreSQL snapshots. A folder that cannot be read is a fault, and never an empty one. */
export async function manifestIds(snapshotFolder: string): Promise<string[]> {
  return (await readdir(snapshotFolder)).flatMap((name) => /^([0-9a-f]{64})\.postgres\.json$/.exec(name)?.[1] ?? []);
}

/**
 * Drops the copies and spares whose snapshot is gone, and whatever else nobody has claimed. Resolves to their names.
 */
export async function dropGarbage(server: Databases, snapshotFolder: string, keepsSpares = true): Promise<string[]> {
  const isNeeded = (name: string, ids: string[]): boolean => {
    const [, copy, spare] = /^(?:c([0-9a-f]{12})$|s([0-9a-f]{12})_)/.exec(name) ?? [];
    const start = copy ?? (keepsSpares ? spare : undefined);
    return start !== undefined && ids.some((id) => id.startsWith(start));
  };
  // A manifest is written before its copy gets its name, so the databases are listed first.
  const databases = await server.list(false);
  const ids = await manifestIds(snapshotFolder);
  const dropped: string[] = [];
  for (const { name } of databases) {
    const release = !isNeeded(name, ids) && (await server.claim(name));
    if (!release) continue;
    try {
      // A script's snapshot has the same id each time, and may have been made again during the last drop.
      if (isNeeded(name, await manifestIds(snapshotFolder))) continue;
      await server.drop(name);
      dropped.push(name);
    } finally {
      await release();
    }
  }
  return dropped;
}
