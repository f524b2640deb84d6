import { createRequire } from 'node:module';
import { messageOf, UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Connection } from './connection';
import type { Server } from './server';

export interface Lease {
  connection: Connection;
  /** A connection that is not kept is closed once its other users are done. Call it once. */
  release(keep: boolean): Promise<void>;
}

interface Entry {
  connection: Connection;
  users: number;
  idle?: NodeJS.Timeout;
}

/** Keeps one connection to each server, for as long as it works and is used. */
export class Pool {
  private readonly current = new Map<string, Entry>();
  /** Also holds retired connections that are still in use or closing. */
  private readonly open = new Set<Entry>();
  private isDisposed = false;

  constructor(
    private readonly bundle: string,
    private readonly idleSeconds: number,
  ) {}

  /** Throws a UserError. */
  lease(server: Server): Lease {
    if (this.isDisposed) throw new UserError(() => t`${server.subject()} was not started, because Spotter is closing.`);
    const key = JSON.stringify(server.address);
    const entry = this.entryFor(key, server);
    clearTimeout(entry.idle);
    if (entry.users++ === 0) entry.connection.setBusy(true);
    return { connection: entry.connection, release: (keep) => this.release(key, entry, keep) };
  }

  /** Closes the connection to a server, so that the next lease starts it again. */
  async end({ address }: Server): Promise<void> {
    const key = JSON.stringify(address);
    const entry = this.current.get(key);
    if (entry) await this.retire(key, entry);
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    this.current.clear();
    await Promise.all([...this.open].map((entry) => this.close(entry)));
  }

  private entryFor(key: string, server: Server): Entry {
    const known = this.current.get(key);
    if (known?.connection.isUsable && known.connection.server.codeDigest === server.codeDigest) return known;
    if (known) void this.retire(key, known);
    const entry: Entry = { connection: new (this.load().Connection)(server), users: 0 };
    this.current.set(key, entry);
    this.open.add(entry);
    return entry;
  }

  private async release(key: string, entry: Entry, keep: boolean): Promise<void> {
    entry.users--;
    if (!keep || !entry.connection.isUsable || this.current.get(key) !== entry) return this.retire(key, entry);
    if (entry.users > 0) return;
    entry.connection.setBusy(false);
    entry.idle = setTimeout(() => void this.retire(key, entry), this.idleSeconds * 1000).unref();
  }

  private async retire(key: string, entry: Entry): Promise<void> {
    if (this.current.get(key) === entry) this.current.delete(key);
    if (entry.users === 0) await this.close(entry);
  }

  private async close(entry: Entry): Promise<void> {
    clearTimeout(entry.idle);
    await entry.connection.close();
    this.open.delete(entry);
  }

  private load(): { Connection: typeof Connection } {
    try {
      return createRequire(this.bundle)(this.bundle);
    } catch (error) {
      const [cause = ''] = messageOf(error).split('\n');
      throw new UserError(() => t`The MCP SDK could not be loaded: ${cause}. Install Spotter again.`);
    }
  }
}
