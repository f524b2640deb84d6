import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { Interrupted } from '../../../base/workers/errors';
import { installCapture } from '../branch/capture';
import { Catalog } from '../catalog/catalog';
import type { Address } from '../connection/address';
import { explained, isServerError } from '../connection/errors';
import { Session } from '../connection/session';
import type { Sessions } from '../connection/sessions';
import type { Sources } from '../connection/sources';
import type { CopyServer } from '../server/copy-server';
import type { CopyServers } from '../server/copy-servers';
import { makeTablesLogged } from '../server/logged-tables';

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
  /** A script's copy that is made again has the same name and other oids, and this tells the two apart. */
  edition?: string;
}

const retryMs = 50;
const renameAttempts = 100;

export function copyOn(server: CopyServer, snapshot: string, edition?: string): Copy {
  return { server, name: `c${snapshot.slice(0, 12)}`, edition };
}

export async function exists({ server, name }: Copy): Promise<boolean> {
  return (await server.list(false)).some((each) => each.name === name);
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
    await makeTablesLogged(session);
    const { relations } = await Catalog.read(session);
    const stored = relations.flatMap(({ kind, root, qualified }) => (kind === 'view' || root ? [] : qualified));
    // A fifth of the usual sample is enough to choose an index.
    await session.query('SET default_statistics_target = 20');
    for (const name of stored) await attempt(session, `ANALYZE ${name}`);
    await installCapture(session);
  });
}

/** The snapshot's manifest must be there first, or clean-up would take its copy for garbage. */
export async function publish({ server, name }: Copy, snapshot: string): Promise<void> {
  const copy = copyOn(server, snapshot);
  // What is left of an earlier copy, with its spare clones.
  for (const each of await server.list(false))
    if (each.name === copy.name || each.name.startsWith(`s${copy.name.slice(1)}_`)) await server.drop(each.name);
  // The server takes a moment to notice that the last connection has ended.
  for (let tried = 0; tried < renameAttempts; tried++, await sleep(retryMs))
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

/** Forgives what the SQL itself is refused for, but not a lack of disk or memory. */
export async function attempt(session: Session, sql: string): Promise<void> {
  await session.batch(sql).catch((error: unknown) => {
    if (!isServerError(error) || /^5[378]/.test(error.code ?? '')) throw error;
  });
}
