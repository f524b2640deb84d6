import { setEnvironmentData, Worker } from 'node:worker_threads';
import { relayed } from '../errors';
import { currentLanguage } from '../l10n';
import { Queue } from './queue';
import type { Handlers, WorkerAnswer, WorkerProgress, WorkerQuestion } from './worker-server';

/** The worker was ended in the middle of a call. */
export class Interrupted extends Error {
  constructor(readonly reason: 'timeout' | 'cancelled') {
    super(reason === 'timeout' ? 'The work took too long and was stopped.' : 'The work was stopped.');
  }
}

export interface CallLimits {
  seconds?: number;
  signal?: AbortSignal;
  onProgress?(fraction: number): void;
}

export type Ask<Api extends Handlers> = <Name extends keyof Api & string>(
  name: Name,
  argument: Parameters<Api[Name]>[0],
  limits?: CallLimits,
) => Promise<Awaited<ReturnType<Api[Name]>>>;

const longestTimerMs = 2 ** 31 - 1;

/**
 * A worker thread that starts on first use. Its work is synchronous and cannot be interrupted, so a time limit or a
 * cancellation terminates it, and the next call starts a new one.
 */
export class WorkerClient<Api extends Handlers> {
  private worker: Worker | undefined;
  private readonly queue = new Queue();
  private disposed = false;

  constructor(
    private readonly file: string,
    private readonly workerData?: unknown,
  ) {}

  /** Runs a series of calls with no other caller's in between, since a termination would take theirs too. */
  exclusive<T>(task: (ask: Ask<Api>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const ask = ((name, argument, limits) => this.send({ name, argument }, { signal, ...limits })) as Ask<Api>;
    return this.queue.run(
      () => task(ask),
      signal,
      () => new Interrupted('cancelled'),
    );
  }

  readonly ask: Ask<Api> = (name, argument, limits) =>
    this.exclusive((ask) => ask(name, argument, limits), limits?.signal);

  /** Stays the same for as long as one worker lives, and with it all that the worker holds. */
  get life(): object | undefined {
    return this.worker;
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.terminate();
  }

  private async terminate(): Promise<void> {
    const worker = this.worker;
    this.worker = undefined;
    await worker?.terminate();
  }

  private start(): Worker {
    setEnvironmentData('spotter.language', currentLanguage());
    const worker = new Worker(this.file, { workerData: this.workerData });
    const forget = (): void => {
      if (this.worker === worker) this.worker = undefined;
    };
    return worker.on('error', forget).on('exit', forget);
  }

  private send(question: WorkerQuestion, { seconds, signal, onProgress }: CallLimits): Promise<unknown> {
    if (this.disposed || signal?.aborted) return Promise.reject(new Interrupted('cancelled'));
    this.worker ??= this.start();
    const worker = this.worker;
    return new Promise((resolve, reject) => {
      worker.postMessage(question);
      const settle = (finish: () => void): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        worker.off('message', onMessage).off('error', onError).off('exit', onExit);
        // An idle worker must not keep the command line alive.
        worker.unref();
        finish();
      };
      const interrupt = (reason: Interrupted['reason']): void => {
        settle(() => reject(new Interrupted(reason)));
        void this.terminate();
      };
      const onMessage = (answer: WorkerAnswer | WorkerProgress): void => {
        if ('progress' in answer) onProgress?.(answer.progress);
        else
          settle(() => {
            if ('value' in answer) resolve(answer.value);
            else reject(answer.forUser ? relayed(answer) : new Error(answer.error));
          });
      };
      const onError = (error: Error): void => settle(() => reject(error));
      const onExit = (): void =>
        settle(() => reject(this.disposed ? new Interrupted('cancelled') : new Error('The worker thread ended.')));
      const onAbort = (): void => interrupt('cancelled');
      const timer =
        seconds === undefined ? undefined : setTimeout(interrupt, Math.min(seconds * 1000, longestTimerMs), 'timeout');
      signal?.addEventListener('abort', onAbort);
      worker.on('message', onMessage).on('error', onError).on('exit', onExit);
      worker.ref();
    });
  }
}
