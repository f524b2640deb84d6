import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** With links resolved, also for a file that does not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}
