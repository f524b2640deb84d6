import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Interrupted } from '../../../base/workers/errors';
import type { ServerSource } from '../../../core/ports/database-source';
import type { Sessions } from '../connection/sessions';
import type { Sources } from '../connection/sources';
import type { CopyServer, Place } from './copy-server';
import { Databases } from './databases';
import { type Identity, identityOf } from './identity';
import { Link } from './link';
import { serversFolder, writeNote } from './notes';
import { folderName } from './private/home';
import { privateServer } from './private/private-server';
import { programIn } from './programs/folders';
import { allPrograms, oldestForCopies, Programs } from './programs/programs';
import { prefixOf, programsFor, scratchKind, tooOld } from './scratch/scratch-server';

export interface ServerParts {
  dist: string;
  snapshotFolder: string;
  sources: Sources;
  sessions?: Sessions;
  /** How long an unused server is held. */
  idleMs?: number;
}

const scratchNote = /^scratch-(.+)\.json$/;

/** Opens the servers on which one snapshot folder's copies are kept. */
export class CopyServers {
  private readonly programs = new Programs();
  private readonly servers = new Map<string, Promise<Databases>>();
  private isDisposed = false;

  constructor(private readonly parts: ServerParts) {}

  /** Where a new copy goes. `major` is the source's version, if there is a source. */
  async placeFor({ scratchUrlEnv }: Pick<ServerSource, 'scratchUrlEnv'>, major = 0): Promise<Place> {
    if (!scratchUrlEnv) {
      const from = Math.max(major, oldestForCopies);
      return { major: (await this.programs.find({ programs: allPrograms, from, prefersNewest: major === 0 })).major };
    }
    const server = await this.open({ scratchUrlEnv });
    if (server.major < major) throw tooOld(scratchUrlEnv, server.major, major);
    await this.programs.find(programsFor(server.major));
    return { scratchUrlEnv };
  }

  /** Quick once the server is open, so it can be asked for each step. */
  async open(place: Place): Promise<CopyServer> {
    if (this.isDisposed) throw new Interrupted('cancelled');
    const key = JSON.stringify(place);
    const made = this.servers.get(key) ?? this.make(place);
    this.servers.set(key, made);
    const server = await made.catch((error: unknown) => {
      this.servers.delete(key);
      throw error;
    });
    await server.link.ready();
    return server;
  }

  /** The places that hold databases of this folder. It starts no server. */
  async placesInUse(): Promise<Place[]> {
    const names = await readdir(serversFolder(this.parts.snapshotFolder)).catch(() => []);
    return names.flatMap((name): Place[] => {
      const [variable, major] = [scratchNote.exec(name)?.[1], Number.parseInt(name, 10)];
      if (variable) return [{ scratchUrlEnv: decodeURIComponent(variable) }];
      return major && name === folderName(major) ? [{ major }] : [];
    });
  }

  /** Stops each private server that no other process is using. */
  async dispose(): Promise<void> {
    this.isDisposed = true;
    await Promise.allSettled([...this.servers.values()].map(async (server) => (await server).link.dispose()));
  }

  private readonly identify = (): Promise<Identity> => identityOf(this.parts.snapshotFolder);

  private async make(place: Place): Promise<Databases> {
    const { dist, sources, idleMs } = this.parts;
    if ('major' in place) {
      const programs = await this.programs.find({ programs: allPrograms, from: place.major, to: place.major });
      return privateServer(dist, this.identify, programs, idleMs);
    }
    const { scratchUrlEnv: variable } = place;
    const { id, secret, path } = await this.identify();
    const prefix = prefixOf(id, variable);
    const link = new Link(
      scratchKind({ variable, prefix, secret, address: () => sources.addressIn(variable) }),
      idleMs,
    );
    const { major } = await link.ready();
    await writeNote(join(path, `scratch-${encodeURIComponent(variable)}.json`), {});
    const found = await this.programs.find(programsFor(major)).catch((error: Error) => error);
    return new Databases(link, prefix, (name) => {
      if (found instanceof Error) throw found;
      return programIn(found.folder, name);
    });
  }
}
