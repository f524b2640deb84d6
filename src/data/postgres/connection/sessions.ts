import { Interrupted } from '../../../base/workers/errors';
import type { Address } from './address';
import { Session } from './session';

/** Lends sessions, and keeps idle ones for the next request. */
export class Sessions {
  private readonly idle = new Set<Session>();
  private isDisposed = false;

  /** The work must leave no transaction open, and no lock or setting behind, whether it succeeds or not. */
  async use<T>(address: Address, work: (session: Session) => Promise<T>): Promise<T> {
    if (this.isDisposed) throw new Interrupted('cancelled');
    const key = JSON.stringify(address);
    const kept = [...this.idle].find((each) => each.isOpen && JSON.stringify(each.address) === key);
    if (kept) this.idle.delete(kept);
    const session = kept ?? (await Session.open(address));
    try {
      return await work(session);
    } finally {
      if (this.isDisposed) await session.close();
      else if (session.isOpen) this.idle.add(session);
    }
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    await Promise.all([...this.idle].map((session) => session.close()));
  }
}
