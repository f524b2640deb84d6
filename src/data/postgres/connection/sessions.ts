import { setMaxListeners } from 'node:events';
import { longestTimerMs } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import type { Address } from './address';
import { Session } from './session';

/** DROP DATABASE waits five seconds for other sessions to end, so the user's never fails for one of these. */
const idleMs = 3000;

/** Lends sessions, and keeps idle ones a short while for the next request. */
export class Sessions {
  private readonly all = new Set<Session>();
  private readonly idle = new Map<Session, { key: string; timer: NodeJS.Timeout }>();
  private readonly disposed = new AbortController();

  constructor() {
    setMaxListeners(0, this.disposed.signal);
  }

  /**
   * The work must leave no transaction open, and no lock or setting behind, whether it succeeds or not. The signal and
   * the time limit stop both the connecting and the work.
   */
  async use<T>(
    address: Address,
    work: (session: Session) => Promise<T>,
    signal?: AbortSignal,
    seconds?: number,
  ): Promise<T> {
    const began = performance.now();
    const key = JSON.stringify(address);
    const session = this.takeIdle(key) ?? (await this.open(address, signal, seconds));
    try {
      if (this.disposed.signal.aborted) throw new Interrupted('cancelled');
      const left = seconds && seconds - (performance.now() - began) / 1000;
      return await session.within({ signal, seconds: left }, () => work(session));
    } finally {
      if (this.disposed.signal.aborted || !session.isOpen) await this.close(session);
      else this.keep(session, key);
    }
  }

  /** Work that is under way rejects with `Interrupted`. */
  async dispose(): Promise<void> {
    this.disposed.abort();
    await Promise.all([...this.all].map((session) => this.close(session)));
  }

  private async open(address: Address, signal: AbortSignal | undefined, seconds?: number): Promise<Session> {
    const late = seconds ? AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), longestTimerMs)) : undefined;
    const stop = AbortSignal.any([this.disposed.signal, signal ?? [], late ?? []].flat());
    const session = await Session.open(address, stop).catch((error: unknown) => {
      throw late?.aborted && error instanceof Interrupted ? new Interrupted('timeout') : error;
    });
    this.all.add(session);
    return session;
  }

  /** The last one to rest, so that those of a busy moment can expire. */
  private takeIdle(key: string): Session | undefined {
    const [session, rest] = [...this.idle].findLast(([each, rest]) => rest.key === key && each.isOpen) ?? [];
    if (!session) return undefined;
    clearTimeout(rest?.timer);
    this.idle.delete(session);
    session.wake();
    return session;
  }

  private keep(session: Session, key: string): void {
    session.rest();
    this.idle.set(session, { key, timer: setTimeout(() => this.close(session), idleMs).unref() });
  }

  private async close(session: Session): Promise<void> {
    clearTimeout(this.idle.get(session)?.timer);
    this.idle.delete(session);
    await session.close();
    this.all.delete(session);
  }
}
