import { parentPort } from 'node:worker_threads';
import { messageOf, UserError } from '../core/errors';

export type Handlers = Record<string, (argument: never) => unknown>;

export interface WorkerQuestion {
  name: string;
  argument: unknown;
}

export type WorkerAnswer = { value: unknown } | { error: string; forUser: boolean };

/** Answers a WorkerClient from inside the worker thread. */
export function serve(handlers: Handlers): void {
  parentPort?.on('message', async ({ name, argument }: WorkerQuestion) => {
    try {
      parentPort?.postMessage({ value: await handlers[name]?.(argument as never) } satisfies WorkerAnswer);
    } catch (error) {
      parentPort?.postMessage({ error: messageOf(error), forUser: error instanceof UserError } satisfies WorkerAnswer);
    }
  });
}
