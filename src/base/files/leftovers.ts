/** A temporary file or folder has its process in its name, so that another can delete it once that has been killed. */
import { createHash, randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import { hostname } from 'node:os';
import { isAlive } from './lock';

/** Containers can share a folder, and none can tell whether another's process has ended. */
const host = createHash('sha256').update(hostname()).digest('hex').slice(0, 6);
const coarsestClockMs = 2000;

export const ownerMark = `p${process.pid}h${host}`;

/** A name for a file that will become `path`, or is a passing copy of it. */
export function draftOf(path: string): string {
  return `${path}.${randomUUID().slice(0, 8)}-${ownerMark}.tmp`;
}

/** Undefined when the name has no mark, or has another computer's. */
export function hasOwnerEnded(name: string, { ctimeMs, birthtimeMs }: Stats): boolean | undefined {
  const pid = Number(new RegExp(`-p(\\d+)h${host}\\b`).exec(name)?.[1]);
  if (!pid) return undefined;
  if (pid !== process.pid) return !isAlive(pid);
  // In a container, every run can have the same id.
  return Date.now() - Math.max(ctimeMs, birthtimeMs) > process.uptime() * 1000 + coarsestClockMs;
}
