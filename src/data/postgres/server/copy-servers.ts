import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { ServerSource } from '../../../core/ports/database-source';
import { Session } from '../connection/session';
import type { Sessions } from '../connection/sessions';
import type { Sources } from '../connection/sources';
import type { CopyServer, Place } from './copy-server';

export interface ServerParts {
  dist: string;
  snapshotFolder: string;
  sources: Sources;
  sessions: Sessions;
}

/** Opens the servers on which one snapshot folder's copies are kept. */
export class CopyServers {
  constructor(private readonly parts: ServerParts) {}

  /** Where a new copy goes. `major` is the source's version, if there is a source. */
  async placeFor({ scratchUrlEnv }: Pick<ServerSource, 'scratchUrlEnv'>, major = 0): Promise<Place> {
    return scratchUrlEnv ? { scratchUrlEnv } : { major };
  }

  /** Quick once the server is open, so it can be asked for each step. */
  async open(place: Place): Promise<CopyServer> {
    if (!('scratchUrlEnv' in place)) throw new Error('The private server is not built yet.');
    const { sources, sessions, snapshotFolder } = this.parts;
    const admin = await sources.addressIn(place.scratchUrlEnv);
    const prefix = `spotter_${createHash('sha256').update(snapshotFolder).digest('hex').slice(0, 12)}_`;
    const run = (sql: string) => sessions.use(admin, (session) => session.query(sql));
    const addressOf = (name: string) => ({ ...admin, dbname: prefix + name });
    const endIdle = (name: string) =>
      run(
        `SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity WHERE datname = '${prefix}${name}' AND state = 'idle'`,
      );
    return {
      major: 15,
      program: (name) => join(execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim(), name),
      addressOf,
      adminAddressOf: addressOf,
      async create(name, from) {
        const template = from && 'template' in from ? from.template : undefined;
        if (template) await endIdle(template);
        await run(`CREATE DATABASE ${prefix}${name} TEMPLATE ${template ? prefix + template : 'template0'}`);
      },
      rename: (name, to) =>
        run(`ALTER DATABASE ${prefix}${name} RENAME TO ${prefix}${to}`).then(
          () => true,
          () => false,
        ),
      drop: async (name) => void (await run(`DROP DATABASE IF EXISTS ${prefix}${name} WITH (FORCE)`)),
      async list() {
        const { rows } = await run(
          `SELECT datname, pg_database_size(oid) FROM pg_database WHERE datname ^@ '${prefix}'`,
        );
        return rows.map(([name, bytes]) => ({ name: name?.slice(prefix.length) ?? '', bytes: Number(bytes) }));
      },
      async claim(name) {
        const session = await Session.open(admin);
        const { rows } = await session.query('SELECT pg_try_advisory_lock(hashtextextended($1, 0))', [prefix + name]);
        if (rows[0]?.[0] === 't') return () => session.close();
        await session.close();
        return undefined;
      },
    };
  }

  /** The places that hold databases of this folder. It starts no server. */
  async placesInUse(): Promise<Place[]> {
    return [];
  }

  /** Stops each private server that no other process is using. */
  async dispose(): Promise<void> {}
}
