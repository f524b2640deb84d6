import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { hasProcessGroups, killMarked, sendSignal } from '../../base/processes/kill-tree';
import type { Launch } from '../../base/processes/user-process';
import type { Exit } from '../../core/log/program-events';
import type { ProgramTerminal } from '../../core/ports/program';
import type { Cleaner } from './cleaner';

export interface ProcessStart extends Omit<Launch, 'stdio'> {
  terminal: ProgramTerminal;
  /** Its whole standard input. Without it, it reads the terminal. */
  input?: string;
  /** Where to keep that. Node's pipes are sockets, on which a program cannot open /dev/stdin. */
  scratch: string;
}

/** A descendant that could not be found can hold the pipes open for ever. */
const lastOutputMs = 500;
/** After Ctrl+C, the time that a program has to end in its own way. */
const interruptedMs = 2000;

/** A program on its terminal. Its descendants end when it does. */
export class ProgramProcess {
  /** Rejects with the system's error if the command cannot be started. */
  readonly started: Promise<unknown>;
  readonly ended: Promise<Exit>;
  readonly isInteractive: boolean;
  private readonly child: ChildProcess;
  private readonly group: number | undefined;
  private wasInterrupted = false;

  constructor(
    { command, args, cwd, env, terminal, input, scratch }: ProcessStart,
    private readonly cleaner: Cleaner,
  ) {
    const isPiped = terminal.kind === 'piped';
    const given = input === undefined ? undefined : openInput(input, scratch);
    const stdio: StdioOptions = isPiped
      ? [given ?? 'pipe', 'pipe', 'pipe']
      : [given ?? 0, terminal.output === 'stdout' ? 1 : 2, 2];
    // A group of its own comes with a new session, in which it would lose the terminal and Ctrl+C.
    const detached = isPiped && hasProcessGroups;
    this.child = spawn(command, args, { cwd, env, stdio, detached, windowsHide: isPiped });
    if (given !== undefined) closeSync(given);
    this.group = detached ? this.child.pid : undefined;
    cleaner.watchProcess(this.child.pid, this.group);
    this.started = once(this.child, 'spawn');
    this.isInteractive = input === undefined && Boolean(isPiped ? terminal.input : process.stdin.isTTY);
    this.ended = this.waitForEnd().finally(this.connect(terminal));
  }

  async end(): Promise<void> {
    if (this.wasInterrupted) await Promise.race([this.ended, sleep(interruptedMs, undefined, { ref: false })]);
    const { pid, exitCode, signalCode } = this.child;
    if (exitCode === null && signalCode === null) await killMarked(this.cleaner.mark, pid);
    await this.ended;
  }

  /** Returns what lets go of the terminal. */
  private connect(terminal: ProgramTerminal): () => void {
    const { stdin, stdout, stderr } = this.child;
    // A pipe fails only when the program no longer reads it.
    stdin?.on('error', () => undefined);
    if (terminal.kind === 'inherited') return this.watchInterrupt();
    for (const output of [stdout, stderr]) output?.setEncoding('utf8').on('data', (text) => terminal.write(text));
    const typed = terminal.input;
    if (typed && stdin) typed.pipe(stdin);
    else stdin?.end();
    return () => void (stdin && typed?.unpipe(stdin));
  }

  /** The terminal sends Ctrl+C to the program too. */
  private watchInterrupt(): () => void {
    const onInterrupt = (): void => {
      this.wasInterrupted = true;
      // A listener must not keep Spotter alive where the signal would have ended it.
      if (process.listenerCount('SIGINT') === 0) process.kill(process.pid, 'SIGINT');
    };
    process.prependOnceListener('SIGINT', onInterrupt);
    return () => void process.off('SIGINT', onInterrupt);
  }

  private async waitForEnd(): Promise<Exit> {
    const closed = once(this.child, 'close').catch(() => undefined);
    const [status, signal] = await once(this.child, 'exit').catch(() => []);
    this.cleaner.watchProcess(undefined, this.group);
    await killMarked(this.cleaner.mark);
    if (this.group) sendSignal(-this.group, 'SIGKILL');
    this.cleaner.watchProcess(undefined, undefined);
    await Promise.race([closed, sleep(lastOutputMs, undefined, { ref: false })]);
    for (const pipe of this.child.stdio ?? []) pipe?.destroy();
    return signal ? { signal } : { status: status ?? undefined };
  }
}

function openInput(input: string, scratch: string): number {
  const path = join(scratch, 'standard-input');
  writeFileSync(path, input);
  return openSync(path, 'r');
}
