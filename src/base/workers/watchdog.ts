import { longestTimerMs } from './client';
import { Interrupted } from './errors';

/** Ends a piece of work when the caller cancels or it stays silent. The SDKs do not reliably do either. */
export class Watchdog {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  /** Its reason is a `StopReason`. */
  readonly signal: AbortSignal = this.controller.signal;

  constructor(
    readonly seconds: number,
    private readonly cancellations: AbortSignal[] = [],
  ) {
    this.timer = setTimeout(() => this.controller.abort('timeout'), Math.min(seconds * 1000, longestTimerMs));
    for (const signal of cancellations) signal.addEventListener('abort', this.abort);
    if (this.cancelled) this.abort();
  }

  get cancelled(): boolean {
    return this.cancellations.some((signal) => signal.aborted);
  }

  get timedOut(): boolean {
    return this.signal.reason === 'timeout';
  }

  readonly abort = (): void => this.controller.abort('cancelled');

  /** Restarts the idle timer. Throws if the work has been ended, so that it goes no further. */
  progress(): void {
    if (this.signal.aborted) throw new Interrupted(this.signal.reason);
    this.timer.refresh();
  }

  /** Settles with the work, or rejects with `Interrupted` as soon as it is ended, whether or not the work notices. */
  run<T>(work: () => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.progress();
      this.signal.addEventListener('abort', () => reject(new Interrupted(this.signal.reason)));
      work().then(resolve, reject);
    }).finally(() => {
      clearTimeout(this.timer);
      for (const signal of this.cancellations) signal.removeEventListener('abort', this.abort);
    });
  }
}
