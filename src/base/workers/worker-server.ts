import { parentPort } from 'node:worker_threads';
import { englishOf, messageOf, type SentError, UserError } from '../errors';
import { type Language, useLanguage } from '../l10n';

export type Handlers = Record<string, (argument: never) => unknown>;

export interface WorkerQuestion {
  name: string;
  argument: unknown;
}

export type WorkerAnswer = { value: unknown } | (SentError & { forUser: boolean });

export interface WorkerProgress {
  progress: number;
}

/** Tells the caller how far the current question has got, from 0 to 1. */
export function reportProgress(progress: number): void {
  parentPort?.postMessage({ progress } satisfies WorkerProgress);
}

async function answer(handlers: Handlers, { name, argument }: WorkerQuestion): Promise<WorkerAnswer> {
  try {
    return { value: await handlers[name]?.(argument as never) };
  } catch (error) {
    return { error: messageOf(error), english: englishOf(error), forUser: error instanceof UserError };
  }
}

/** Answers a WorkerClient from inside the worker thread. */
export function serve(handlers: Handlers): void {
  parentPort?.on('message', async (question: WorkerQuestion) =>
    parentPort?.postMessage(await answer(handlers, question)),
  );
}

/** Answers a ProcessClient from inside the child process, which ends when the channel closes. */
export function serveParentProcess(handlers: Handlers): void {
  // Ctrl+C reaches the whole process group, and the call in hand must still be finished.
  process.on('SIGINT', () => {});
  process.on('message', async (question: WorkerQuestion | { language: Language }) => {
    if ('language' in question) return useLanguage(question.language.tag, question.language.bundle);
    // The callback takes the error when the parent has gone meanwhile.
    process.send?.(await answer(handlers, question), () => {});
  });
}
