/*
 * A temporary snapshot folder is deleted whole, and nothing then remembers its databases on a scratch server. So a
 * cleaner holds them, and drops them when this process has done with the folder or dies.
 */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageLine } from '../../../../base/processes/message-lines';
import { nodeLaunch } from '../../../../base/processes/user-process';
import type { Address } from '../../connection/address';

export interface CleanerTask {
  admin: Address;
  prefix: string;
}

/** By folder and then by prefix. Several engines use one folder, and it outlives each of them. */
const cleaners = new Map<string, Map<string, { child: ChildProcess; ended: Promise<unknown> }>>();

export async function startCleaner(dist: string, snapshotFolder: string, task: CleanerTask): Promise<void> {
  const own = cleaners.get(snapshotFolder) ?? new Map();
  cleaners.set(snapshotFolder, own);
  if (own.has(task.prefix)) return;
  // It needs what the system's certificates and name look-up need.
  const inherited = Object.entries(process.env).filter(([name]) => /^(SystemRoot|NODE_EXTRA_CA|SSL_CERT_)/i.test(name));
  const script = [join(dist, 'postgres-cleaner.js')];
  const { command, args, cwd, env } = nodeLaunch(script, tmpdir(), Object.fromEntries(inherited) as Address);
  const child = spawn(command, args, {
    cwd,
    env,
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const ended = once(child, 'exit').catch(() => undefined);
  own.set(task.prefix, { child, ended });
  child.stdin.on('error', () => undefined).write(messageLine(task));
  await Promise.race([once(child.stdout, 'data'), ended]);
  child.stdout.destroy();
  for (const handle of [child, child.stdin as Socket]) handle.unref();
}

/** Resolves once the folder's databases have been dropped. */
export async function endCleaners(snapshotFolder: string): Promise<void> {
  const own = [...(cleaners.get(snapshotFolder)?.values() ?? [])];
  cleaners.delete(snapshotFolder);
  for (const { child } of own) {
    child.ref();
    child.stdin?.end();
  }
  await Promise.all(own.map(({ ended }) => ended));
}
