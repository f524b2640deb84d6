import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { UserError } from '../../../base/errors';
import { writeWhole } from '../../../base/files/write-whole';
import type { StartingSnapshot } from '../../../core/log/data-state';
import type { ServerSource } from '../../../core/ports/database-source';
import type { SetupOptions, SnapshotOptions } from '../../../core/ports/engine';
import { installCapture } from '../branch/capture';
import { type Address, environmentFor, nameOf } from '../connection/address';
import type { Sessions } from '../connection/sessions';
import type { Sources } from '../connection/sources';
import type { CopyServer, Place } from '../server/copy-server';
import type { CopyServers } from '../server/copy-servers';

/** A database on a copy server, with capture installed. Every branch of its snapshot shares it. */
export interface Copy {
  server: CopyServer;
  name: string;
}

export interface SnapshotParts {
  snapshotFolder: string;
  sources: Sources;
  sessions: Sessions;
  servers: CopyServers;
}

interface Manifest {
  spotter: 1;
  source?: string;
  place?: Place;
}

/** Takes snapshots, and finds the database that holds each. */
export class Snapshots {
  constructor(private readonly parts: SnapshotParts) {}

  async take(
    source: ServerSource & SetupOptions,
    { need = 'writing' }: SnapshotOptions = {},
  ): Promise<StartingSnapshot> {
    const address = await this.parts.sources.addressOf(source);
    const script = !address && source.setup ? await readFile(source.setup) : undefined;
    const snapshot = createHash('sha256')
      .update(script ?? randomBytes(32))
      .digest('hex');
    const taken = { engine: 'postgres', snapshot, bytes: 0, fingerprint: '' } as const;
    if (address && need === 'reading') {
      await this.write(snapshot, { spotter: 1, source: nameOf(address) });
      return { ...taken, isLive: true };
    }
    if (!(await this.read(snapshot).catch(() => undefined))) await this.makeCopy(snapshot, source, address);
    return { ...taken, takenAt: new Date().toISOString() };
  }

  /** The user's own database, for as long as the snapshot has no copy. */
  async liveSourceOf(snapshot: string): Promise<Address | undefined> {
    const { source, place } = await this.read(snapshot);
    return source && !place ? this.parts.sources.named(source).address : undefined;
  }

  /** A live snapshot gets a copy now, and keeps it: its agent has been given a tool that writes. */
  async copyOf(snapshot: string, _signal?: AbortSignal): Promise<Copy> {
    const { source: name = '', place } = await this.read(snapshot);
    if (place) return { server: await this.parts.servers.open(place), name: `c${snapshot.slice(0, 12)}` };
    const { source, address } = this.parts.sources.named(name);
    await this.makeCopy(snapshot, source, address);
    return this.copyOf(snapshot);
  }

  /** The source has been written to, so its next snapshot needs a new copy. */
  async noteApplied(_address: Address): Promise<void> {}

  private async makeCopy(snapshot: string, source: ServerSource, from: Address | undefined): Promise<void> {
    const place = await this.parts.servers.placeFor(source);
    const server = await this.parts.servers.open(place);
    const name = `c${snapshot.slice(0, 12)}`;
    await server.create(name);
    const dump = from && spawn(server.program('pg_dump'), ['--no-owner', '--no-acl'], { env: environmentFor(from) });
    const restore = spawn(
      server.program('psql'),
      ['-Xq', '-v', 'ON_ERROR_STOP=1', '-f', from ? '-' : (source.setup ?? '')],
      {
        env: environmentFor(server.addressOf(name)),
        stdio: [dump?.stdout ?? 'ignore', 'ignore', 'pipe'],
      },
    );
    const [problem, [status]] = await Promise.all([restore.stderr && text(restore.stderr), once(restore, 'close')]);
    dump?.stdout.destroy();
    if (status !== 0) throw new UserError(String(problem));
    await this.parts.sessions.use(server.addressOf(name), installCapture);
    await this.write(snapshot, { spotter: 1, source: from && nameOf(from), place });
  }

  private async read(snapshot: string): Promise<Manifest> {
    return JSON.parse(await readFile(join(this.parts.snapshotFolder, `${snapshot}.json`), 'utf8'));
  }

  private write(snapshot: string, manifest: Manifest): Promise<void> {
    return writeWhole(join(this.parts.snapshotFolder, `${snapshot}.json`), JSON.stringify(manifest));
  }
}
