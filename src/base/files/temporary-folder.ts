import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unlessFailing } from '../errors';
import { hasOwnerEnded, ownerMark } from './leftovers';

const prefix = 'spotter-';

export interface TemporaryFolder {
  path: string;
  remove(): void;
}

/** A folder that `removeAbandonedFolders` deletes if this process is killed. `purpose` is a word for its name. */
export function temporaryFolder(purpose: string): TemporaryFolder {
  removeAbandonedFolders();
  const path = mkdtempSync(join(tmpdir(), `${prefix}${purpose}-${ownerMark}-`));
  return { path, remove: () => remove(path) };
}

/** Returns the bytes that each one held. What cannot be removed now is left for the next time. */
export function removeAbandonedFolders(): number[] {
  const names = unlessFailing(() => readdirSync(tmpdir())) ?? [];
  return names.flatMap((name) => (name.startsWith(prefix) ? (unlessFailing(() => removeIfAbandoned(name)) ?? []) : []));
}

function removeIfAbandoned(name: string): number | undefined {
  const path = join(tmpdir(), name);
  const found = lstatSync(path);
  const isOwnFolder = found.isDirectory() && found.uid === (process.getuid?.() ?? found.uid);
  if (!isOwnFolder || !hasOwnerEnded(name)) return undefined;
  const bytes = unlessFailing(() => bytesIn(path)) ?? 0;
  remove(path);
  return bytes;
}

function bytesIn(folder: string): number {
  return readdirSync(folder, { withFileTypes: true }).reduce((sum, entry) => {
    const path = join(folder, entry.name);
    return sum + (entry.isDirectory() ? bytesIn(path) : lstatSync(path).size);
  }, 0);
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}
