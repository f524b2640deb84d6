import type { ChildProcess, IOType } from 'node:child_process';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { hasProcessGroups, killTree, killTreeWithParent } from './kill-tree';

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  /** The whole environment, usually from `userEnvironment`. */
  env: Record<string, string>;
  /** Three pipes by default. */
  stdio?: IOType[];
}

export interface Ending {
  /** As in "exit code 3" or "SIGKILL". */
  how: string;
  /** Set when it never started. The code is ENOENT for a command or folder that does not exist. */
  error?: NodeJS.ErrnoException;
}

/** A descendant that survived can hold the pipes open for ever, so the last output is awaited only this long. */
const lastOutputMs = 500;

/** Runs a script on the Node that runs us. In VS Code that is Electron, and none of its own flags are passed on. */
export function nodeLaunch(args: string[], cwd: string, env: Record<string, string>): Launch {
  return { command: process.execPath, args, cwd, env: { ...env, ELECTRON_RUN_AS_NODE: '1' } };
}

/** A user's program. Its descendants end when it does, and it ends when this process does. */
export class UserProcess {
  readonly child: ChildProcess;
  /** Resolves once it has exited and its output has been read. Never rejects. */
  readonly ended: Promise<Ending>;
  private hasExited = false;
  private isEnding = false;

  constructor({ command, args, cwd, env, stdio = ['pipe', 'pipe', 'pipe'] }: Launch) {
    const child = spawn(command, args, { cwd, env, stdio, detached: hasProcessGroups, windowsHide: true });
    this.child = child;
    const release = child.pid === undefined ? undefined : killTreeWithParent(child.pid);
    // A pipe fails only when the process is exiting, which `ended` reports.
    for (const pipe of this.pipes) pipe.on('error', () => undefined);
    this.ended = new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const onExit = (): void => {
        if (this.hasExited) return;
        this.hasExited = true;
        release?.();
        timer = setTimeout(() => {
          for (const pipe of this.pipes) pipe.destroy();
        }, lastOutputMs);
      };
      child.on('exit', onExit);
      child.on('error', (error) => {
        onExit();
        resolve({ how: error.message, error });
      });
      child.on('close', (code, signal) => {
        clearTimeout(timer);
        resolve({ how: signal ?? `exit code ${code}` });
      });
    });
  }

  get running(): boolean {
    return !this.hasExited && !this.isEnding;
  }

  /** True at first. Turn it off while the child is idle, so that the command line can exit. */
  keepParentAlive(keep: boolean): void {
    if (!keep && !this.running) return;
    for (const handle of [this.child, ...this.pipes]) {
      if (keep) handle.ref();
      else handle.unref();
    }
  }

  /** Kills it and all its descendants. With `graceMs`, its input is closed first, and it has that long to exit. */
  async end(graceMs = 0): Promise<void> {
    if (this.running) {
      this.isEnding = true;
      this.keepParentAlive(true);
      if (graceMs > 0) {
        this.child.stdin?.end();
        await Promise.race([this.ended, sleep(graceMs, undefined, { ref: false })]);
      }
      if (!this.hasExited && this.child.pid !== undefined) {
        await killTree(this.child.pid);
        this.child.kill('SIGKILL');
      }
    }
    await this.ended;
  }

  private get pipes(): Socket[] {
    return (this.child.stdio ?? []).filter(Boolean) as Socket[];
  }
}
