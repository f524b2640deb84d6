import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { sendSignal } from '../../../../base/processes/kill-tree';

const patienceMs = 20_000;

export const pidFile = (data: string): string => join(data, 'postmaster.pid');

/** The server that runs on this data. Its file alone proves nothing: it may be copied, and ids are used again. */
export async function runningIn(data: string): Promise<number | undefined> {
  const pid = Number.parseInt(await readFile(pidFile(data), 'utf8').catch(() => ''), 10);
  return pid > 0 && (await commandOf(pid)).includes(` -D ${data} `) ? pid : undefined;
}

/** Ends a server whose keeper was killed. Resolves to whether there was one. */
export async function stopOrphan(data: string): Promise<boolean> {
  const pid = await runningIn(data);
  if (!pid) return false;
  sendSignal(pid, 'SIGQUIT');
  for (const began = Date.now(); Date.now() - began < patienceMs && (await runningIn(data)); ) await sleep(20);
  return true;
}

/** Empty on Windows, which ends a keeper's children with it. */
function commandOf(pid: number): Promise<string> {
  if (process.platform === 'win32') return Promise.resolve('');
  const command =
    process.platform === 'linux'
      ? readFile(`/proc/${pid}/cmdline`, 'utf8').then((text) => text.replaceAll('\0', ' '))
      : promisify(execFile)('ps', ['-ww', '-o', 'args=', '-p', String(pid)]).then(({ stdout }) => stdout);
  return command.catch(() => '');
}
