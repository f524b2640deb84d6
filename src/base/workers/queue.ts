import pLimit from 'p-limit';
import { Interrupted } from './errors';

/** `pLimit(1)`, except that a task which is still waiting can be cancelled. */
export class Queue {
  private readonly limit = pLimit(1);

  /** Rejects with `Interrupted` as soon as the signal fires. Once the task has begun, the signal is left to it. */
  run<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const cancel = (): void => reject(new Interrupted('cancelled'));
      if (signal?.aborted) return cancel();
      signal?.addEventListener('abort', cancel, { once: true });
      this.limit(async () => {
        signal?.removeEventListener('abort', cancel);
        if (!signal?.aborted) resolve(await task());
      }).catch(reject);
    });
  }
}
