import { randomBytes } from 'node:crypto';
import type { DataState } from '../../../core/log/data-state';
import { move, readPosition } from '../branch/move';
import { type States, snapshotOf } from '../branch/states';
import { Catalog } from '../catalog/catalog';
import { holdTimeInClone } from '../clock/clock';
import type { Address } from '../connection/address';
import { Session } from '../connection/session';
import type { CopyServer } from '../server/copy-server';
import type { Snapshots } from '../snapshots/snapshots';
import { endClients } from './clients';
import { CloneRows } from './clone-rows';
import { allowMoves, Baseline, refuseReplicaWrites } from './escapes';

export interface CloneParts {
  snapshots: Snapshots;
  states: States;
}

interface Claimed {
  server: CopyServer;
  name: string;
  unclaim(): Promise<void>;
}

/** A database of its own with a snapshot's data, under a name that this process has claimed. */
export class Clone {
  readonly address: Address;

  private constructor(
    private readonly claimed: Claimed,
    /** The snapshot, with no steps. */
    private readonly start: DataState,
    private readonly rows: CloneRows,
    private session: Session,
  ) {
    this.address = session.address;
  }

  /** It has the state's snapshot, and none of its steps. */
  static async take({ snapshots, states }: CloneParts, state: DataState, name: string): Promise<Clone> {
    const { server, name: template } = await snapshots.copyOf(snapshotOf(state));
    const unclaim = await server.claim(name);
    if (!unclaim) throw new Error(`The name ${name} is taken.`);
    const start = { ...state, writes: [] };
    let session: Session | undefined;
    try {
      await server.drop(name);
      const isSpare = await takeSpare(server, start, name);
      if (!isSpare) {
        // A template may have no session. Another can move it meanwhile, but its position is cloned with its rows.
        await states.hold(state, (open) => open.session.close());
        await server.create(name, { template });
      }
      session = await connect(server.addressOf(name));
      const catalog = await Catalog.read(session);
      if (!isSpare) {
        await move(session, catalog, (await session.query(readPosition)).rows[0]?.[0] ?? '', start);
        await refuseReplicaWrites(session, catalog);
      }
      await holdTimeInClone(session, state.now);
      const rows = new CloneRows(catalog, await Baseline.read(session), start);
      return new Clone({ server, name, unclaim }, start, rows, session);
    } catch (error) {
      await session?.close();
      await discard({ server, name, unclaim });
      throw error;
    }
  }

  /** The first time that is held rewrites the schema, so that comes before the baseline or not at all. */
  canHold({ snapshot, now }: DataState): boolean {
    return snapshot === this.start.snapshot && !now === !this.start.now;
  }

  async use<T>(work: (session: Session, rows: CloneRows) => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (!this.session.isOpen) this.session = await connect(this.address);
    const { session } = this;
    try {
      return await session.within({ signal }, () => work(session, this.rows));
    } catch (error) {
      if (session.isOpen) await session.batch('ROLLBACK').catch(() => session.close());
      throw error;
    }
  }

  /** Ends whatever is connected, and goes to the state. False if the clone is past mending. */
  reset(state = this.start): Promise<boolean> {
    return this.use(async (session, rows) => {
      await endClients(session);
      await rows.moveTo(session, state);
      return true;
    }).catch(() => false);
  }

  /** Keeps it as a spare, unless code has changed more than its rows. Never rejects. */
  async giveBack(): Promise<void> {
    const { server, name } = this.claimed;
    const isWhole = await this.reset();
    await this.session.close();
    if (isWhole) await server.rename(name, sparePrefix(this.start) + randomBytes(6).toString('hex')).catch(() => false);
    await discard(this.claimed);
  }
}

async function connect(address: Address): Promise<Session> {
  const session = await Session.open(address);
  await session.batch(allowMoves);
  return session;
}

function sparePrefix(state: DataState): string {
  return `s${snapshotOf(state).slice(0, 12)}_`;
}

/** Only one of the processes that want a spare can rename it. */
async function takeSpare(server: CopyServer, state: DataState, to: string): Promise<boolean> {
  for (const { name } of await server.list())
    if (name.startsWith(sparePrefix(state)) && (await server.rename(name, to))) return true;
  return false;
}

/** What a lost server keeps is unclaimed, and goes with the next clean-up. */
async function discard({ server, name, unclaim }: Claimed): Promise<void> {
  await server.drop(name).catch(() => undefined);
  await unclaim().catch(() => undefined);
}
