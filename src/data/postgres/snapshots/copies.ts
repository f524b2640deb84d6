import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { Interrupted } from '../../../base/workers/errors';
import { installCapture } from '../branch/capture';
import { Catalog } from '../catalog/catalog';
import type { Address } from '../connection/address';
import { explained } from '../connection/errors';
import { Session } from '../connection/session';
import type { Sessions } from '../connection/sessions';
import type { Sources } from '../connection/sources';
import type { CopyServer } from '../server/copy-server';
import type { CopyServers } from '../server/copy-servers';

export interface SnapshotParts {
  snapshotFolder: string;
  sources: Sources;
  sessions: Sessions;
  servers: CopyServers;
}

/** A database on a copy server, with capture installed. Every branch of its snapshot shares it. */
export interface Copy {
  server: CopyServer;
  name: string;
}

const retryMs = 50;
const renameAttempts = 100;

export function copyOn(server: CopyServer, snapshot: string): Copy {
  return { server, name: `c${snapshot.slice(0, 12)}` };
}

export async function exists({ server, name }: Copy): Promise<boolean> {
  return (await server.list()).some((each) => each.name === name);
}

/**
 * Lends the name of a database to fill, which is dropped unless it is published. One process at a time has the draft
 * of a `key`, so the next can find that the copy it wants has been made.
 */
export async function withDraft<T>(
  server: CopyServer,
  key: string,
  signal: AbortSignal | undefined,
  work: (draft: Copy) => Promise<T>,
): Promise<T> {
  const name = `f${key.slice(0, 12)}`;
  for (; !signal?.aborted; await sleep(retryMs)) {
    const release = await server.claim(name);
    if (!release) continue;
    try {
      // A process that was killed may have left one.
      await server.drop(name);
      return await work({ server, name });
    } catch (error) {
      await server.drop(name).catch(() => undefined);
      throw signal?.aborted ? new Interrupted('cancelled') : explained(error, server.addressOf(name));
    } finally {
      await release().catch(() => undefined);
    }
  }
  throw new Interrupted('cancelled');
}

/** Gives a filled draft statistics for the planner, and capture. */
export function complete({ server, name }: Copy, signal?: AbortSignal): Promise<void> {
  return briefly(server.addressOf(name), signal, async (session) => {
    const { relations } = await Catalog.read(session);
    const stored = relations.flatMap(({ kind, root, qualified }) => (kind === 'view' || root ? [] : qualified));
    // A fifth of the usual sample is enough to choose an index.
    await session.query('SET default_statistics_target = 20');
    if (stored.length > 0) await session.query(`ANALYZE ${stored.join()}`);
    await installCapture(session);
  });
}

/** The snapshot's manifest must be there first, or clean-up would take its copy for garbage. */
export async function publish({ server, name }: Copy, snapshot: string): Promise<void> {
  const copy = copyOn(server, snapshot);
  await server.drop(copy.name);
  // The server takes a moment to notice that the last connection has ended.
  for (let attempt = 0; attempt < renameAttempts; attempt++, await sleep(retryMs))
    if (await server.rename(name, copy.name)) return;
  throw new UserError(() => t`Another program is connected to the new copy of the database. Close it, and try again.`);
}

/** On a connection that is not kept, so that the work can leave settings behind and a draft can be renamed. */
export async function briefly<T>(
  address: Address,
  signal: AbortSignal | undefined,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await Session.open(address, signal);
  try {
    return await session.within({ signal }, () => work(session));
  } finally {
    await session.close();
  }
}
