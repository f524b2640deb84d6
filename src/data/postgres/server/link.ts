import pLimit from 'p-limit';
import { Interrupted } from '../../../base/workers/errors';
import type { Address } from '../connection/address';
import type { Session } from '../connection/session';
import type { Text } from '../values';

/** The way in to a running server. */
export interface Entrance {
  admin: Address;
  /** A private server has stopped when this resolves, unless another process uses it. */
  leave?(): Promise<void>;
}

interface Connected extends Entrance {
  owner: Address;
  major: number;
}

/** What differs between a private server and a scratch server. */
export interface ServerKind {
  /** It starts the name of each database. */
  prefix: string;
  connect(signal: AbortSignal): Promise<Entrance & { session: Session }>;
  /** Resolves to the address of the role that owns the copies. */
  prepare(session: Session, admin: Address, major: number): Promise<Address>;
}

const defaultIdleMs = 5 * 60_000;
const key = 'pg_catalog.hashtextextended($1, 0)';
const isAnyoneWorking = `SELECT FROM pg_stat_activity WHERE datname ^@ $1 AND backend_type = 'client backend'
  AND (state <> 'idle' OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory'))`;

/** A role's own time limits would end a session that only holds locks, or a long clone. */
export const noTimeLimits = `SELECT pg_catalog.set_config(name, '0', false) FROM pg_catalog.pg_settings
  WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_session_timeout', 'transaction_timeout')`;

/**
 * This process's hold on a server: one session, whose locks are its claims. It lets go when nothing has used it for a
 * while, and connects again when asked, also after the server has died.
 */
export class Link {
  private readonly inTurn = pLimit(1);
  private readonly claims = new Set<string>();
  private readonly disposal = new AbortController();
  private readonly idleTimer: NodeJS.Timeout;
  private held: (Entrance & { session: Session }) | undefined;
  private last: Connected | undefined;

  constructor(
    private readonly kind: ServerKind,
    idleMs = defaultIdleMs,
  ) {
    this.idleTimer = setTimeout(() => this.inTurn(() => this.leaveIfIdle()), idleMs).unref();
  }

  get isOpen(): boolean {
    return this.held?.session.isOpen ?? false;
  }

  /** As of the last `ready`. */
  get connected(): Connected {
    if (!this.last) throw new Error('The server has not been opened.');
    return this.last;
  }

  async ready(): Promise<Connected> {
    if (this.isOpen) this.idleTimer.refresh();
    else await this.inTurn(() => this.session());
    return this.connected;
  }

  /** For a quick statement, since claims wait behind it. */
  query(text: string, values?: Text[]): Promise<Text[][]> {
    return this.inTurn(async () => (await (await this.session()).query(text, values)).rows);
  }

  claim(name: string): Promise<(() => Promise<void>) | undefined> {
    return this.inTurn(async () => {
      // A session is granted a lock that it has already.
      if (this.claims.has(name) || !(await tryLock(await this.session(), name))) return undefined;
      this.claims.add(name);
      let released: Promise<void> | undefined;
      return () => (released ??= this.inTurn(() => this.release(name)));
    });
  }

  /** Whether no other process has this folder's databases open. If so, none can open them until this one leaves. */
  isAlone(): Promise<boolean> {
    return this.inTurn(async () => this.claims.size === 0 && tryLock(await this.session(), this.kind.prefix));
  }

  /** Unless something is claimed. */
  leave(): Promise<void> {
    return this.inTurn(() => (this.claims.size === 0 ? this.disconnect() : undefined));
  }

  dispose(): Promise<void> {
    this.disposal.abort(new Interrupted('cancelled'));
    clearTimeout(this.idleTimer);
    return this.inTurn(() => this.disconnect());
  }

  private async session(): Promise<Session> {
    this.disposal.signal.throwIfAborted();
    this.idleTimer.refresh();
    if (this.held?.session.isOpen) return this.held.session;
    await this.disconnect();
    const held = await this.kind.connect(this.disposal.signal);
    const { session, admin } = held;
    try {
      const major = await attend(session, this.kind.prefix);
      this.last = { admin, major, owner: await this.kind.prepare(session, admin, major) };
      for (const name of this.claims) await tryLock(session, name);
    } catch (error) {
      await close(held);
      throw error;
    }
    this.held = held;
    return session;
  }

  private async release(name: string): Promise<void> {
    this.claims.delete(name);
    // A session that is lost has no locks.
    if (this.isOpen)
      await this.held?.session.query(`SELECT pg_catalog.pg_advisory_unlock(${key})`, [name]).catch(() => undefined);
  }

  private async leaveIfIdle(): Promise<void> {
    const working = await this.held?.session.query(isAnyoneWorking, [this.kind.prefix]).catch(() => undefined);
    if (working && (working.count > 0 || this.claims.size > 0)) this.idleTimer.refresh();
    else await this.disconnect();
  }

  private async disconnect(): Promise<void> {
    const { held } = this;
    this.held = undefined;
    if (held) await close(held);
  }
}

/** Shows every other process that the databases with this prefix are in use. Resolves to the server's version. */
export async function attend(session: Session, prefix: string): Promise<number> {
  const [, version] = await session.batch(`${noTimeLimits}; SHOW server_version_num`);
  await session.query(`SELECT pg_catalog.pg_advisory_lock_shared(${key})`, [prefix]);
  return Math.floor(Number(version?.rows[0]?.[0]) / 10_000);
}

async function tryLock(session: Session, name: string): Promise<boolean> {
  return (await session.query(`SELECT pg_catalog.pg_try_advisory_lock(${key})`, [name])).rows[0]?.[0] === 't';
}

async function close({ session, leave }: Entrance & { session: Session }): Promise<void> {
  await session.close().catch(() => undefined);
  await leave?.();
}
