import { execFile, spawn, spawnSync } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { markedAmong, parentsByPid } from './process-list';

const run = promisify(execFile);
const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
const taskkillArguments = (pid: number): string[] => ['/pid', String(pid), '/t', '/f'];
/** A process of another user cannot be killed, so the wait for it has an end. */
const dyingMs = 2000;
const pollMs = 10;

/** On POSIX each child leads a process group of its own, which its descendants inherit. */
export const hasProcessGroups = process.platform !== 'win32';

/** Kills a running process and its descendants, even those that have left its group. */
export async function killTree(pid: number): Promise<void> {
  if (!hasProcessGroups) {
    await run(taskkill, taskkillArguments(pid), { windowsHide: true }).catch(() => undefined);
    return;
  }
  // Stopped first, so that none can start another while they are listed.
  sendSignal(-pid, 'SIGSTOP');
  const tree = new Set([pid]);
  addDescendants(tree, await parentsByPid());
  for (const member of tree) {
    sendSignal(-member, 'SIGKILL');
    sendSignal(member, 'SIGKILL');
  }
}

/**
 * Kills each process that has this `NAME=value` in its environment, with its descendants. That finds those whose parent
 * has exited, in any process group. Resolves once they are gone. Windows does not show environments.
 */
export async function killMarked(mark: string, pid?: number): Promise<void> {
  if (!hasProcessGroups) return pid === undefined ? undefined : killTree(pid);
  const found = new Set<number>();
  // Each is stopped as it is found, so that none can start another unseen.
  for (let count = -1; count < found.size; ) {
    count = found.size;
    const parents = await parentsByPid();
    for (const member of await markedAmong([...parents.keys()], mark)) found.add(member);
    if (pid !== undefined) found.add(pid);
    addDescendants(found, parents);
    for (const member of found) sendSignal(member, 'SIGSTOP');
  }
  for (const member of found) sendSignal(member, 'SIGKILL');
  for (let waited = 0; found.size > 0 && waited < dyingMs; waited += pollMs) {
    const living = await parentsByPid();
    if (![...found].some((member) => living.has(member))) return;
    await sleep(pollMs);
  }
}

/** Has a process and its descendants killed when this one ends. Call the result once that process has exited. */
export function killTreeWithParent(pid: number, signal: 'KILL' | 'QUIT' = 'KILL'): () => void {
  if (!hasProcessGroups) {
    // If this process is killed instead, Windows ends the child through the job object that Node put it in.
    const onExit = (): void => void spawnSync(taskkill, taskkillArguments(pid), { windowsHide: true });
    process.setMaxListeners(process.getMaxListeners() + 1).once('exit', onExit);
    return () => void process.off('exit', onExit).setMaxListeners(process.getMaxListeners() - 1);
  }
  // No handler runs after SIGKILL, but the system closes our end of this pipe however we die.
  const watchdog = spawn(
    '/bin/sh',
    ['-c', `read -r _ || kill -s ${signal} -- "-$1"`, 'spotter-watchdog', String(pid)],
    {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    },
  );
  watchdog.on('error', () => undefined).unref();
  (watchdog.stdin as Socket | null)?.on('error', () => undefined).unref();
  return () => {
    sendSignal(-pid, 'SIGKILL');
    watchdog.stdin?.end('\n');
  };
}

export function sendSignal(target: number, name: NodeJS.Signals): void {
  try {
    process.kill(target, name);
  } catch {
    // It is gone already, or leads no group.
  }
}

function addDescendants(pids: Set<number>, parents: Map<number, number>): void {
  for (const member of pids) {
    for (const [child, parent] of parents) if (parent === member) pids.add(child);
  }
}
