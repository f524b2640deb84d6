import type { OpenChannel } from './channels';
import { type Ask, type AskOptions, Client } from './client';
import { Interrupted } from './errors';
import type { Handlers } from './protocol';
import { Queue } from './queue';

/** A `Client` that many callers share. Its peer starts on first use, and again after it has ended. */
export class RestartingClient<Api extends Handlers> {
  private client: Client<Api> | undefined;
  private readonly queue = new Queue();
  private idleTimer: NodeJS.Timeout | undefined;
  private isDisposed = false;

  /** With `idleMs`, a peer that has had no request for that long is ended. */
  constructor(
    private readonly open: OpenChannel,
    private readonly idleMs?: number,
  ) {}

  /** The same object for as long as one peer runs, and so keeps what it was sent. */
  get peer(): object | undefined {
    return this.client?.running ? this.client : undefined;
  }

  readonly ask: Ask<Api> = (name, argument, options) =>
    this.exclusive((ask) => ask(name, argument, options), options?.signal);

  /** Runs a series of requests with no other caller's in between. */
  exclusive<T>(task: (ask: Ask<Api>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const ask = async (name: string, argument: never, options?: AskOptions): Promise<unknown> =>
      this.connect().ask(name, argument, { signal, ...options } as never);
    return this.queue.run(() => {
      clearTimeout(this.idleTimer);
      return task(ask as Ask<Api>).finally(() => {
        if (this.idleMs) this.idleTimer = setTimeout(() => void this.client?.end(), this.idleMs).unref();
      });
    }, signal);
  }

  /** Cancels the requests that are pending or waiting. */
  async dispose(): Promise<void> {
    this.isDisposed = true;
    await this.client?.end();
  }

  private connect(): Client<Api> {
    if (this.isDisposed) throw new Interrupted('cancelled');
    if (!this.client?.running) this.client = new Client(this.open);
    return this.client;
  }
}
