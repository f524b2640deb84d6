import type { DataState } from '../../../core/log/data-state';
import { lockKeys } from '../advisory-locks';
import { Catalog } from '../catalog/catalog';
import { atTime } from '../clock/clock';
import type { Address } from '../connection/address';
import type { Reply, Request } from '../connection/exchange';
import type { Session } from '../connection/session';
import type { Sessions } from '../connection/sessions';
import type { Snapshots } from '../snapshots/snapshots';
import { resetSequences } from './capture';
import { move, positionOf, readPosition } from './move';

/** A transaction that sees one state. It is always rolled back. */
export interface OpenState {
  session: Session;
  catalog(): Promise<Catalog>;
  /** It is on the user's own database. */
  isLive: boolean;
  /** For the work's last request, which then ends the transaction in the same round trip. */
  finish?(request: Request): Promise<Reply[]>;
  /** Begins another transaction, if `finish` has ended this one. */
  resume?(): void;
}

export type Work<T> = (open: OpenState) => Promise<T>;

const beginReading = 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY';
/** Open transactions could not keep branches apart, since equal ids would block each other. */
const lock = `SELECT pg_advisory_lock(${lockKeys.copy})`;
/** It also frees what a tool's own SQL has locked, which outlives a rollback. */
const unlock = 'SELECT pg_advisory_unlock_all()';

/** Opens any state of any snapshot. Branches and processes share a copy, which is moved to the state that is wanted. */
export class States {
  /** By database. A copy's schema never changes. */
  private readonly catalogs = new Map<string | undefined, Catalog>();

  constructor(
    private readonly snapshots: Snapshots,
    private readonly sessions: Sessions,
  ) {}

  /**
   * Read-only. It holds no lock, so the copy can move on while the work still sees its own state. `sourceSeconds` limits
   * a read of the user's database, connecting included. A copy may take longer to load.
   */
  async read<T>(state: DataState, work: Work<T>, signal?: AbortSignal, sourceSeconds?: number): Promise<T> {
    const source = await this.snapshots.liveSourceOf(snapshotOf(state));
    if (source) return this.readSource(source, work, signal, sourceSeconds);
    return this.onCopy(state, signal, async (open) => {
      const { session } = open;
      const [, position] = await session.batch(`${beginReading}; ${readPosition}`);
      if (position?.rows[0]?.[0] !== positionOf(state)) {
        await session.batch('ROLLBACK');
        await lockAt(open, state, signal);
        await session.batch(`${beginReading}; ${unlock}`);
      }
      return work(open);
    });
  }

  /** The user's database as it is now. */
  readSource<T>(address: Address, work: Work<T>, signal?: AbortSignal, seconds?: number): Promise<T> {
    const read = async (session: Session): Promise<T> => {
      let hasLeft = false;
      const finish = async (request: Request): Promise<Reply[]> => {
        const replies = await session.exchange([request, { text: 'ROLLBACK' }, { text: unlock }]);
        hasLeft = true;
        return replies;
      };
      const resume = (): void => {
        if (hasLeft) session.sendWithNext(beginReading);
        hasLeft = false;
      };
      try {
        session.sendWithNext(beginReading);
        return await work({ session, catalog: () => Catalog.read(session), isLive: true, finish, resume });
      } finally {
        if (!hasLeft) await leave(session, unlock);
      }
    };
    return this.sessions.use(address, read, signal, seconds);
  }

  /** The work may write, and has the copy to itself. `readChanges` tells it what it has done. */
  write<T>(state: DataState, work: Work<T>, signal?: AbortSignal): Promise<T> {
    return this.hold(
      state,
      async (open) => {
        try {
          await open.session.batch(`BEGIN; ${resetSequences}`);
          return await work(open);
        } finally {
          await leave(open.session, resetSequences);
        }
      },
      signal,
    );
  }

  /** The copy stays at the state, with no transaction begun, while another program reads it. */
  hold<T>(state: DataState, work: Work<T>, signal?: AbortSignal): Promise<T> {
    return this.onCopy(state, signal, async (open) => {
      await lockAt(open, state, signal);
      return work(open);
    });
  }

  private async onCopy<T>(state: DataState, signal: AbortSignal | undefined, work: Work<T>): Promise<T> {
    const { server, name, edition = name } = await this.snapshots.copyOf(snapshotOf(state), signal);
    const use = async (session: Session): Promise<T> => {
      const catalog = this.catalogs.get(edition) ?? (await Catalog.read(session));
      this.catalogs.set(edition, catalog);
      const open = { session, catalog: async () => catalog, isLive: false };
      return atTime(session, state.now, () => work(open).finally(() => leave(session, unlock)));
    };
    return this.sessions.use(server.addressOf(name), use, signal);
  }
}

export function snapshotOf({ snapshot }: DataState): string {
  if (snapshot === null) throw new Error('A PostgreSQL state always has a snapshot.');
  return snapshot;
}

function lockAt({ session, catalog }: OpenState, state: DataState, signal: AbortSignal | undefined): Promise<void> {
  return session.within({ signal }, async () => {
    const [, position] = await session.batch(`${lock}; ${readPosition}`);
    const from = position?.rows[0]?.[0] ?? '';
    if (from !== positionOf(state)) await move(session, await catalog(), from, state);
  });
}

/** If the session cannot be put back as it was, closing it does the same. */
async function leave(session: Session, cleanUp: string): Promise<void> {
  if (session.isOpen) await session.batch(`ROLLBACK; ${cleanUp}`).catch(() => session.close());
}
