/** What Linux and macOS tell of their processes. */
import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** Those that have this `NAME=value` in their environment. */
export async function markedAmong(pids: number[], mark: string): Promise<number[]> {
  if (process.platform !== 'linux') {
    const listing = run('/bin/ps', ['-A', '-E', '-ww', '-o', 'pid=', '-o', 'command='], { maxBuffer: 2 ** 28 });
    const lines = (await listing.catch(() => undefined))?.stdout.split('\n') ?? [];
    return lines.filter((line) => `${line} `.includes(` ${mark} `)).map((line) => Number.parseInt(line, 10));
  }
  const environments = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '')));
  return pids.filter((_, at) => environments[at]?.split('\0').includes(mark));
}

/** Of the processes that have not exited. Empty when they cannot be listed. */
export async function parentsByPid(): Promise<Map<number, number>> {
  const lines = await listProcesses().catch(() => []);
  const pairs = lines.map((line) => /(\d+)\s+(\d+)\s+[^Z\s]/.exec(line));
  return new Map(pairs.flatMap((pair) => (pair ? [[Number(pair[1]), Number(pair[2])] as const] : [])));
}

/** A line of "pid parent state" for each. */
async function listProcesses(): Promise<string[]> {
  // Small Linux images have no `ps`.
  return process.platform === 'linux'
    ? Promise.all((await readdir('/proc')).filter((name) => /^\d+$/.test(name)).map(idsFromProc))
    : (await run('/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'state='])).stdout.split('\n');
}

async function idsFromProc(pid: string): Promise<string> {
  const stat = await readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '');
  // "pid (name) state parent …", where the name can hold anything.
  const [, state = '', parent = ''] = stat.slice(stat.lastIndexOf(')')).split(' ');
  return `${pid} ${parent} ${state}`;
}
