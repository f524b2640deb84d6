import { existsSync, lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isLocked, tryLock } from './lock';

const prefix = 'spotter-';

/** Containers can share a temporary folder, and none can tell whether another's process has ended. */
const lockIn = (folder: string): string => join(folder, `${encodeURIComponent(hostname())}.lock`);

export interface TemporaryFolder {
  path: string;
  remove(): void;
}

/** A folder that `removeAbandonedFolders` deletes if this process is killed. `purpose` is a word for its name. */
export function temporaryFolder(purpose: string): TemporaryFolder {
  const path = mkdtempSync(join(tmpdir(), `${prefix}${purpose}-`));
  const release = tryLock(lockIn(path));
  return {
    path,
    remove() {
      remove(path);
      release?.();
    },
  };
}

/** Returns how many there were. */
export function removeAbandonedFolders(): number {
  const names = existsSync(tmpdir()) ? readdirSync(tmpdir()) : [];
  const abandoned = names.flatMap((name) => (name.startsWith(prefix) ? join(tmpdir(), name) : [])).filter(isAbandoned);
  abandoned.forEach(remove);
  return abandoned.length;
}

function isAbandoned(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  const isOwnFolder = found?.isDirectory() === true && found.uid === (process.getuid?.() ?? found.uid);
  return isOwnFolder && existsSync(lockIn(path)) && !isLocked(lockIn(path));
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}
