import { statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isSqliteFile } from '../../base/files/database-files';
import { isUsersOwn } from './paths';

/** `nothing` is a missing or an empty file, which may yet become a database. */
export function contentAt(path: string): 'nothing' | 'database' | 'folder' | 'other' {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    if (file?.isDirectory()) return 'folder';
    if (file && !file.isFile()) return 'other';
    if (!file?.size) return 'nothing';
    return isSqliteFile(path) ? 'database' : 'other';
  } catch {
    return 'other';
  }
}

export async function findDatabaseIn(folder: string): Promise<string | undefined> {
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    if (entry.isFile() && contentAt(path) === 'database') return path;
    const inner = entry.isDirectory() && isUsersOwn(entry.name) && (await findDatabaseIn(path));
    if (inner) return inner;
  }
  return undefined;
}
