import { execFile, spawn, spawnSync } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);
const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
const taskkillArguments = (pid: number): string[] => ['/pid', String(pid), '/t', '/f'];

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
  const parents = await parentsByPid().catch(() => new Map<number, number>());
  const tree = new Set([pid]);
  for (const member of tree) {
    for (const [child, parent] of parents) if (parent === member) tree.add(child);
  }
  for (const member of tree) {
    sendSignal(-member, 'SIGKILL');
    sendSignal(member, 'SIGKILL');
  }
}

/** Has a process and its descendants killed when this one ends. Call the result once that process has exited. */
export function killTreeWithParent(pid: number): () => void {
  if (!hasProcessGroups) {
    // If this process is killed instead, Windows ends the child through the job object that Node put it in.
    const onExit = (): void => void spawnSync(taskkill, taskkillArguments(pid), { windowsHide: true });
    process.setMaxListeners(process.getMaxListeners() + 1).once('exit', onExit);
    return () => void process.off('exit', onExit).setMaxListeners(process.getMaxListeners() - 1);
  }
  // No handler runs after SIGKILL, but the system closes our end of this pipe however we die.
  const watchdog = spawn('/bin/sh', ['-c', 'read -r _ || kill -s KILL -- "-$1"', 'spotter-watchdog', String(pid)], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watchdog.on('error', () => undefined).unref();
  (watchdog.stdin as Socket | null)?.on('error', () => undefined).unref();
  return () => {
    sendSignal(-pid, 'SIGKILL');
    watchdog.stdin?.end('\n');
  };
}

function sendSignal(target: number, name: NodeJS.Signals): void {
  try {
    process.kill(target, name);
  } catch {
    // It is gone already, or leads no group.
  }
}

async function parentsByPid(): Promise<Map<number, number>> {
  // Small Linux snapshots have no `ps`.
  const lines =
    process.platform === 'linux'
      ? await Promise.all((await readdir('/proc')).filter((name) => /^\d+$/.test(name)).map(idsFromProc))
      : (await run('/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid='])).stdout.split('\n');
  const pairs = lines.map((line) => /(\d+)\s+(\d+)/.exec(line));
  return new Map(pairs.flatMap((pair) => (pair ? [[Number(pair[1]), Number(pair[2])] as const] : [])));
}

async function idsFromProc(pid: string): Promise<string> {
  const stat = await readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '');
  // "pid (name) state parent …", where the name can hold anything.
  return `${pid} ${stat.slice(stat.lastIndexOf(')')).split(' ')[2] ?? ''}`;
}
