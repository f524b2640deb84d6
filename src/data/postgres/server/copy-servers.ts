import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { Interrupted } from '../../../base/workers/errors';
import type { ServerSource } from '../../../core/ports/database-source';
import type { PrunedData, TidyScope } from '../../../core/ports/engine';
import type { Sources } from '../connection/sources';
import type { CopyServer, Place } from './copy-server';
import { Databases } from './databases';
import { dropGarbage } from './garbage';
import { type Identity, identityOf } from './identity';
import { Link } from './link';
import { serversFolder, writeNote } from './notes';
import { folderName } from './private/home';
import { privateServer } from './private/private-server';
import { removeAbandonedHomes } from './private/remove-server';
import { programIn } from './programs/folders';
import { allPrograms, oldestForCopies, Programs } from './programs/programs';
import { prune } from './prune';
import { dropTemporary, labelOf, relabel } from './scratch/abandoned';
import { prefixOf, programsFor, scratchKind, scratchNoteFile, tooOld, variableIn } from './scratch/scratch-server';
import { endCleaners, startCleaner } from './scratch/temporary';

interface ServerParts {
  dist: string;
  snapshotFolder: string;
  agentFolder: string;
  sources: Pick<Sources, 'addressIn'>;
  /** The folder will be deleted whole, and `cleanUpAfter` called. */
  isTemporary?: boolean;
  /** How long an unused server is held. */
  idleMs?: number;
}

interface Known {
  server: Promise<Databases>;
  firstTidy?: Promise<unknown>;
}

const ignore = (): undefined => undefined;

/** Frees what a temporary snapshot folder had outside itself, once it has been deleted. */
export async function cleanUpAfter(snapshotFolder: string): Promise<void> {
  await Promise.allSettled([endCleaners(snapshotFolder), removeAbandonedHomes()]);
}

/** Opens the servers on which one snapshot folder's copies are kept. */
export class CopyServers {
  private readonly programs = new Programs();
  private readonly known = new Map<string, Known>();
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
    const [server, known] = await this.connect(place);
    known.firstTidy ??= this.tidyOn(server).then(
      async () => 'scratchUrlEnv' in place && dropTemporary(server).catch(ignore),
    );
    await known.firstTidy;
    return server;
  }

  /** The places that hold databases of this folder. It starts no server. */
  async placesInUse(): Promise<Place[]> {
    const names = await readdir(serversFolder(this.parts.snapshotFolder)).catch(() => []);
    return names.flatMap((name): Place[] => {
      const [variable, major] = [variableIn(name), Number.parseInt(name, 10)];
      if (variable) return [{ scratchUrlEnv: variable }];
      return major && name === folderName(major) ? [{ major }] : [];
    });
  }

  /** What cannot be dropped now goes when its server is next opened. */
  async tidy(scope: TidyScope): Promise<void> {
    if (scope === 'all') await Promise.allSettled((await this.placesInUse()).map((place) => this.connect(place)));
    await this.onEach((server) => server.link.isOpen && this.tidyOn(server));
  }

  /** `scratchUrlEnv` is the agent file's. A snapshot folder that was deleted took its note of that server along. */
  async prune(scratchUrlEnv?: string): Promise<PrunedData> {
    if (scratchUrlEnv) await this.connect({ scratchUrlEnv }).catch(ignore);
    return prune(this.parts.snapshotFolder, await this.placesInUse(), async (place) => (await this.connect(place))[0]);
  }

  /** Stops each private server that no other process is using. */
  async dispose(): Promise<void> {
    this.isDisposed = true;
    await this.onEach((server) => server.link.dispose());
  }

  private async onEach(work: (server: Databases) => unknown): Promise<void> {
    await Promise.allSettled([...this.known.values()].map(({ server }) => server.then(work)));
  }

  private tidyOn(server: Databases): Promise<unknown> {
    return dropGarbage(server, this.parts.snapshotFolder).catch(ignore);
  }

  private async connect(place: Place): Promise<[Databases, Known]> {
    if (this.isDisposed) throw new Interrupted('cancelled');
    const key = JSON.stringify(place);
    const known = this.known.get(key) ?? { server: this.make(place) };
    this.known.set(key, known);
    const forget = (): unknown => this.known.get(key) === known && this.known.delete(key);
    const server = await known.server.catch((error: unknown) => {
      forget();
      throw error;
    });
    // A snapshot folder that was deleted and is made again has another id, and so another prefix.
    if ('scratchUrlEnv' in place && !existsSync(scratchNoteFile(this.parts.snapshotFolder, place.scratchUrlEnv))) {
      forget();
      await server.link.dispose();
      return this.connect(place);
    }
    await server.link.ready();
    return [server, known];
  }

  private readonly identify = (): Promise<Identity> => identityOf(this.parts.snapshotFolder);

  private async make(place: Place): Promise<Databases> {
    if ('scratchUrlEnv' in place) return this.makeScratch(place.scratchUrlEnv);
    const programs = await this.programs.find({ programs: allPrograms, from: place.major, to: place.major });
    return privateServer(this.identify, programs, this.parts);
  }

  private async makeScratch(variable: string): Promise<Databases> {
    const { dist, snapshotFolder, agentFolder, sources, isTemporary, idleMs } = this.parts;
    const { id, secret } = await this.identify();
    const prefix = prefixOf(id, variable, isTemporary);
    const link = new Link(
      scratchKind({ variable, prefix, secret, address: () => sources.addressIn(variable) }),
      idleMs,
    );
    try {
      const { admin, major } = await link.ready();
      await writeNote(scratchNoteFile(snapshotFolder, variable), { prefix });
      if (isTemporary) await startCleaner(dist, snapshotFolder, { admin, prefix });
      // A copy that is there already can be used and dropped without them.
      await this.programs.find(programsFor(major)).catch(ignore);
      const program = (name: string): string => programIn(this.programs.known(programsFor(major)).folder, name);
      const label = isTemporary ? undefined : await labelOf(snapshotFolder, agentFolder, variable);
      const server = new Databases(link, prefix, program, label);
      // Another process may be renaming or dropping one of them.
      if (label) await relabel(server, label).catch(ignore);
      return server;
    } catch (error) {
      await link.dispose();
      throw error;
    }
  }
}
