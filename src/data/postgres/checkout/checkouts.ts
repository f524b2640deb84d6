import { randomBytes } from 'node:crypto';
import { Interrupted } from '../../../base/workers/errors';
import { Queue } from '../../../base/workers/queue';
import type { DataState } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import type { Checkout } from '../../../core/ports/engine';
import { urlOf } from '../connection/address';
import { hasClient } from './clients';
import { Clone, type CloneParts } from './clone';

/** An engine's checkouts. They are given back before its servers stop. */
export class Checkouts {
  private readonly open = new Set<Checkout>();

  constructor(private readonly parts: CloneParts) {}

  create(): Checkout {
    const checkout: Checkout = new CloneCheckout(this.parts, () => this.open.delete(checkout));
    this.open.add(checkout);
    return checkout;
  }

  async dispose(): Promise<void> {
    await Promise.all([...this.open].map((checkout) => checkout.release()));
  }
}

/** A branch's data in a clone of its snapshot's copy. A clone that takes another's place takes its name too. */
class CloneCheckout implements Checkout {
  address = '';
  private clone: Clone | undefined;
  private isReleased = false;
  private readonly name = `w${randomBytes(8).toString('hex')}`;
  private readonly queue = new Queue();

  constructor(
    private readonly parts: CloneParts,
    private readonly onReleased: () => void,
  ) {}

  holds(state: DataState): Promise<boolean> {
    return this.queue.run(async () => {
      if (!this.clone?.canHold(state)) return false;
      return this.clone.use((session, rows) => rows.holds(session, state)).catch(() => false);
    });
  }

  restore(state: DataState): Promise<void> {
    return this.queue.run(async () => {
      if (this.isReleased) throw new Interrupted('cancelled');
      if (this.clone?.canHold(state) && (await this.clone.reset(state))) return;
      await this.giveBack();
      this.clone = await Clone.take(this.parts, state, this.name);
      this.address = urlOf(this.clone.address);
      await this.clone.use((session, rows) => rows.moveTo(session, state));
    });
  }

  restoreInPlace(state: DataState): Promise<void> {
    return this.queue.run(() => this.cloneFor(state).use((session, rows) => rows.moveTo(session, state)));
  }

  changes(since: DataState, signal: AbortSignal): Promise<Changes | undefined> {
    return this.queue.run(() => this.cloneFor(since).use((session, rows) => rows.changes(session, since), signal));
  }

  hasOpenTransaction(): Promise<boolean> {
    return this.hasClient('writing');
  }

  isRunningSql(): Promise<boolean> {
    return this.hasClient('running');
  }

  release(): Promise<void> {
    this.isReleased = true;
    return this.queue.run(() => this.giveBack()).finally(this.onReleased);
  }

  private hasClient(kind: 'writing' | 'running'): Promise<boolean> {
    return this.queue.run(async () => (await this.clone?.use((session) => hasClient(session, kind))) ?? false);
  }

  private cloneFor(state: DataState): Clone {
    if (this.isReleased) throw new Interrupted('cancelled');
    if (!this.clone?.canHold(state)) throw new Error('The checkout has not been restored to this snapshot.');
    return this.clone;
  }

  private async giveBack(): Promise<void> {
    await this.clone?.giveBack();
    this.clone = undefined;
  }
}
