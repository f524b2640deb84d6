import { type ChildProcess, fork } from 'node:child_process';
import { messageOf, relayed } from '../errors';
import { currentLanguage, t } from '../l10n';
import { Interrupted } from './worker-client';
import type { Handlers, WorkerAnswer, WorkerQuestion } from './worker-server';

/** The process could not start, or ended before it answered. */
export class ProcessLost extends Error {}

const idleMs = 3000;

/**
 * A child process for work that no stop may cut short: only its time limit kills it. It starts on first use, answers
 * one call at a time, and leaves by itself once it is idle, is disposed of, or has lost its parent.
 */
export class ProcessClient<Api extends Handlers> {
  private child: ChildProcess | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private idleTimer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(private readonly file: string) {}

  ask<Name extends keyof Api & string>(
    name: Name,
    argument: Parameters<Api[Name]>[0],
    seconds: number,
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    if (this.disposed) return Promise.reject(new Interrupted('cancelled'));
    const answer = this.queue.then(() => this.send({ name, argument }, seconds));
    this.queue = answer.catch(() => undefined);
    return answer as Promise<Awaited<ReturnType<Api[Name]>>>;
  }

  /** Waits for the calls already made. */
  async dispose(): Promise<void> {
    this.disposed = true;
    await this.queue;
    this.release();
  }

  private release(): void {
    clearTimeout(this.idleTimer);
    if (this.child?.connected) this.child.disconnect();
    this.child = undefined;
  }

  private start(): ChildProcess {
    const child = fork(this.file, {
      execArgv: [],
      // In the editor, this process's executable is Electron.
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const forget = (): void => {
      if (this.child === child) this.child = undefined;
    };
    child.on('error', forget).on('exit', forget);
    child.send?.({ language: currentLanguage() });
    return child;
  }

  private send(question: WorkerQuestion, seconds: number): Promise<unknown> {
    clearTimeout(this.idleTimer);
    if (!this.child?.connected) this.child = this.start();
    const child = this.child;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => child.kill('SIGKILL'), seconds * 1000);
      const settle = (finish: () => void): void => {
        clearTimeout(timer);
        child.off('message', onMessage).off('error', onError).off('exit', onExit);
        // An idle process must not keep the command line alive.
        child.unref();
        child.channel?.unref();
        this.idleTimer = setTimeout(() => this.release(), idleMs).unref();
        finish();
      };
      const onMessage = (answer: WorkerAnswer): void =>
        settle(() => {
          if ('value' in answer) resolve(answer.value);
          else reject(answer.forUser ? relayed(answer) : new Error(answer.error));
        });
      const onError = (error: Error): void => settle(() => reject(new ProcessLost(messageOf(error))));
      const onExit = (code: number | null, signal: string | null): void =>
        settle(() =>
          reject(
            new ProcessLost(
              child.killed ? t`it took more than ${seconds} seconds` : (signal ?? t`exit code ${String(code)}`),
            ),
          ),
        );
      child.on('message', onMessage).on('error', onError).on('exit', onExit);
      child.ref();
      child.channel?.ref();
      child.send?.(question);
    });
  }
}
