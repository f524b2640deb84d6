import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';

/** Folders of libraries and of Spotter, whose databases are not the user's. */
const notTheUsers = new Set(['.venv', 'site-packages', 'node_modules', '.spotter']);

/** With links resolved, also for a file that does not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}

/** The path from the folder, if the file or a link to it is under that. */
export function pathUnder(folder: string, path: string): string | undefined {
  const realFolder = realPathOf(folder);
  const ways = [relative(folder, path), relative(realFolder, path), relative(realFolder, realPathOf(path))];
  return ways.find((way) => way !== '' && !isAbsolute(way) && way.split(sep)[0] !== '..');
}

export function isUsersOwn(pathInFolder: string): boolean {
  return !pathInFolder.split(sep).some((part) => notTheUsers.has(part));
}
