import { rm } from 'node:fs/promises';
import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { PrunedData } from '../../../core/ports/engine';
import type { Place } from './copy-server';
import type { Databases } from './databases';
import { dropGarbage, manifestIds } from './garbage';
import { identityOf } from './identity';
import { dropOwner, ownerRoleOf } from './owner-role';
import { siteOf } from './private/private-server';
import { removeAbandonedHomes, removeServer } from './private/remove-server';
import { dropEarlier, dropTemporary } from './scratch/abandoned';
import { scratchNoteFile } from './scratch/scratch-server';

type Open = (place: Place) => Promise<Databases>;

/** A server that cannot be reached gives a warning, and the others are pruned all the same. */
export async function prune(snapshotFolder: string, places: Place[], open: Open): Promise<PrunedData> {
  const pruned: PrunedData = { databases: 0, servers: 0, bytes: 0, warnings: [] };
  const countServer = (bytes: number | undefined): void => {
    if (bytes === undefined) return;
    pruned.servers++;
    pruned.bytes += bytes;
  };
  const countDatabases = (sizes: number[]): void => {
    pruned.databases += sizes.length;
    for (const bytes of sizes) pruned.bytes += bytes;
  };

  /** Resolves to whether that left nothing there. */
  async function sweep(server: Databases): Promise<boolean> {
    const before = await server.list();
    const dropped = await dropGarbage(server, snapshotFolder, false);
    countDatabases(before.filter(({ name }) => dropped.includes(name)).map(({ bytes }) => bytes));
    return (await server.list(false)).length === 0;
  }

  async function prunePrivate(place: { major: number }): Promise<void> {
    const site = siteOf(await identityOf(snapshotFolder), place.major);
    // Unstarted where it can be, since its disk may be full, its files damaged, or its programs gone.
    const freed = await removeServer(site, async () => (await manifestIds(snapshotFolder)).length > 0);
    if (freed !== undefined) return countServer(freed);
    const server = await open(place);
    const isEmpty = await sweep(server);
    await server.link.leave();
    if (isEmpty) countServer(await removeServer(site, async () => false));
  }

  async function pruneScratch(place: { scratchUrlEnv: string }): Promise<void> {
    const server = await open(place);
    countDatabases([...(await dropTemporary(server)), ...(await dropEarlier(server))]);
    if ((await sweep(server)) && (await server.link.isAlone()) && (await server.list(false)).length === 0) {
      const { prefix, link } = server;
      if (link.connected.owner.user === ownerRoleOf(prefix))
        await server.asAdmin((session) => dropOwner(session, prefix));
      await rm(scratchNoteFile(snapshotFolder, place.scratchUrlEnv), { force: true });
    }
    await server.link.leave();
  }

  for (const place of places) {
    await ('major' in place ? prunePrivate(place) : pruneScratch(place)).catch((error: unknown) => {
      pruned.warnings.push(t`Some copies could not be looked at. ${messageOf(error)}`);
    });
  }
  for (const bytes of await removeAbandonedHomes()) countServer(bytes);
  return pruned;
}
