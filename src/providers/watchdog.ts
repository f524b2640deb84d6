/** The longest delay that a timer takes. */
const longestDelayMs = 2 ** 31 - 1;

/** Ends a piece of work when the caller cancels or it stays silent. The SDK can be relied on for neither. */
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

  /** Starts the wait afresh. Throws if the work is no longer wanted, so that it goes no further. */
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
