/** Runs tasks one at a time, in the order in which they come. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  /** Rejects with `left` at once when it is stopped while it waits. Once begun, the task itself answers the signal. */
  run<T>(task: () => Promise<T>, signal?: AbortSignal, left = (): unknown => signal?.reason): Promise<T> {
    return new Promise((resolve, reject) => {
      const leave = (): void => reject(left());
      signal?.addEventListener('abort', leave, { once: true });
      this.last = this.last
        .then(() => {
          signal?.removeEventListener('abort', leave);
          if (signal?.aborted) throw left();
          return task();
        })
        .then(resolve, reject);
    });
  }
}
