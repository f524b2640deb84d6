import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Session } from '../../connection/session';
import { Databases } from '../databases';
import type { Identity } from '../identity';
import { Link, type ServerKind } from '../link';
import { prepareOwner } from '../owner-role';
import { programIn } from '../programs/folders';
import type { Installation } from '../programs/programs';
import { folderName, type Site } from './home';
import { leaseServer } from './lease';

const prefix = 'spotter_';
/** A keeper hands out its server's port until it has seen that server die. */
const attempts = 5;

export function siteOf({ path, id }: Identity, major: number): Site {
  return { folder: join(path, folderName(major)), id };
}

export function privateServer(
  identify: () => Promise<Identity>,
  { folder: programs, major }: Installation,
  { dist, isTemporary = false, idleMs }: { dist: string; isTemporary?: boolean; idleMs?: number },
): Databases {
  const kind: ServerKind = {
    prefix,
    async connect(signal) {
      for (let attempt = 1; ; attempt++) {
        const task = { ...siteOf(await identify(), major), programs, major, isTemporary };
        const lease = await leaseServer(dist, task, signal);
        try {
          return { ...lease, session: await Session.open(lease.admin) };
        } catch (error) {
          await lease.leave?.();
          if (attempt === attempts) throw error;
          await sleep(200 * attempt);
        }
      }
    },
    prepare: async (session, admin) => prepareOwner(session, admin, prefix, (await identify()).secret),
  };
  return new Databases(new Link(kind, idleMs), prefix, (name) => programIn(programs, name));
}
