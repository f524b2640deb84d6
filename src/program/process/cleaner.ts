import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageLine } from '../../base/processes/message-lines';
import { nodeLaunch } from '../../base/processes/user-process';

/** What must not outlive Spotter. */
export interface Leftovers {
  /** The `NAME=value` that the program and its descendants have in their environment. */
  mark: string;
  /** While the program runs: its id, and its process group if it has one of its own. */
  pid?: number;
  group?: number;
  folders: string[];
}

/** A process that cleans up after a program if Spotter is killed. */
export class Cleaner {
  private readonly child: ChildProcess;
  private leftovers: Leftovers;

  constructor(
    dist: string,
    readonly mark: string,
  ) {
    const { command, args, cwd, env } = nodeLaunch([join(dist, 'program-cleaner.js')], tmpdir(), {});
    this.child = spawn(command, args, {
      cwd,
      env,
      detached: true,
      windowsHide: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.child.on('error', () => undefined).unref();
    (this.child.stdin as Socket | null)?.on('error', () => undefined).unref();
    this.leftovers = { mark, folders: [] };
  }

  watchFolder(folder: string): void {
    this.update({ folders: [...this.leftovers.folders, folder] });
  }

  watchProcess(pid: number | undefined, group: number | undefined): void {
    this.update({ pid, group });
  }

  stop(): void {
    this.child.kill('SIGKILL');
  }

  private update(change: Partial<Leftovers>): void {
    this.leftovers = { ...this.leftovers, ...change };
    this.child.stdin?.write(messageLine(this.leftovers));
  }
}
