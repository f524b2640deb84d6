import { isAbsolute, relative, sep } from 'node:path';
import { realPathOf } from '../../base/files/real-path';

/** Folders of libraries and of Spotter, whose databases are not the user's. */
const notTheUsers = new Set(['.venv', 'site-packages', 'node_modules', '.spotter']);

/** The path from the folder, if the file or a link to it is under that. */
export function pathUnder(folder: string, path: string): string | undefined {
  const realFolder = realPathOf(folder);
  const ways = [relative(folder, path), relative(realFolder, path), relative(realFolder, realPathOf(path))];
  return ways.find((way) => way !== '' && !isAbsolute(way) && way.split(sep)[0] !== '..');
}

export function isUsersOwn(pathInFolder: string): boolean {
  return !pathInFolder.split(sep).some((part) => notTheUsers.has(part));
}
