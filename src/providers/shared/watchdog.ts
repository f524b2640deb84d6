import { setMaxListeners } from 'node:events';
import type { ModelSettings } from '../../core/ports/model';

/** A hosted model can think for minutes and send nothing, and a local server reads its prompt in silence. */
export const defaultIdleSeconds = 300;
/** For a request that runs no model, such as one for credentials or for a list of models. */
export const lookupSeconds = 10;
/** The longest delay that a timer takes. */
const longestDelayMs = 2 ** 31 - 1;

/** Ends a piece of work when the caller cancels or it stays silent. The SDKs do not reliably do either. */
export class Watchdog {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  readonly signal: AbortSignal = this.controller.signal;
  timedOut = false;

  constructor(
    readonly seconds: number,
    private readonly cancellations: AbortSignal[],
  ) {
    this.timer = setTimeout(
      () => {
        this.timedOut = true;
        this.abort();
      },
      Math.min(seconds * 1000, longestDelayMs),
    );
    for (const signal of cancellations) signal.addEventListener('abort', this.abort);
    if (this.cancelled) this.abort();
  }

  get cancelled(): boolean {
    return this.cancellations.some((signal) => signal.aborted);
  }

  readonly abort = (): void => this.controller.abort();

  /** Restarts the idle timer. Throws if the work has been ended, so that it goes no further. */
  progress(): void {
    this.signal.throwIfAborted();
    this.timer.refresh();
  }

  /** Settles with the work, or rejects as soon as it is ended, whether or not the work notices. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await new Promise<T>((resolve, reject) => {
        this.signal.throwIfAborted();
        this.signal.addEventListener('abort', () => reject(this.signal.reason));
        work().then(resolve, reject);
      });
    } catch (error) {
      // Frees the connection of a stream that was left half read.
      this.abort();
      throw error;
    } finally {
      clearTimeout(this.timer);
      for (const signal of this.cancellations) signal.removeEventListener('abort', this.abort);
    }
  }
}

/** Starts a provider's watchdogs, and cancels those still running when the provider is disposed of. */
export class Watchdogs {
  private readonly disposal = new AbortController();

  constructor() {
    // Every running call listens, and Node would warn about the eleventh.
    setMaxListeners(0, this.disposal.signal);
  }

  forCall({ idleSeconds = defaultIdleSeconds }: ModelSettings, signal: AbortSignal): Watchdog {
    return new Watchdog(idleSeconds, [signal, this.disposal.signal]);
  }

  forLookup({ idleSeconds = lookupSeconds }: ModelSettings): Watchdog {
    return new Watchdog(Math.min(idleSeconds, lookupSeconds), [this.disposal.signal]);
  }

  cancelAll(): void {
    this.disposal.abort();
  }
}
