/** A temporary file or folder has its process in its name, so that another can delete it once that has been killed. */
import { createHash, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { isAlive } from './lock';

/** Containers can share a folder, and none can tell whether another's process has ended. */
const host = createHash('sha256').update(hostname()).digest('hex').slice(0, 6);
/** In seconds, on the monotonic clock, which no sleep or change of date moves. Each thread gets it to within one. */
const started = Math.round(Number(process.hrtime.bigint()) / 1e9 - process.uptime());

export const ownerMark = `p${process.pid}h${host}s${started}`;

/** A name for a file that will become `path`, or is a passing copy of it. */
export function draftOf(path: string): string {
  return `${path}.${randomUUID().slice(0, 8)}-${ownerMark}.tmp`;
}

/** Undefined when the name has no mark, or has another computer's. */
export function hasOwnerEnded(name: string): boolean | undefined {
  const [, pid, start] = new RegExp(`-p(\\d+)h${host}s(\\d+)\\b`).exec(name) ?? [];
  if (!pid) return undefined;
  // In a container, every run can have the same id.
  return Number(pid) === process.pid ? Math.abs(Number(start) - started) > 1 : !isAlive(Number(pid));
}
