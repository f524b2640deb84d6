import { constants, copyFileSync, linkSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../errors';
import { retryWhileBusySync } from './busy-files';
import { ownerOnly } from './file-modes';
import { draftOf } from './leftovers';

/** For Spotter's own files. Readers see the old file or the whole new one. */
export function replaceFile(path: string, bytes: Uint8Array): void {
  withDraft(path, bytes, ownerOnly, (draft) => retryWhileBusySync(() => renameSync(draft, path)));
}

/** Leaves alone a file that exists, even one that another process has just made, and then returns false. */
export function createFile(path: string, bytes: Uint8Array, mode?: number): boolean {
  return withDraft(path, bytes, mode, (draft) => {
    try {
      linkOrCopy(draft, path);
      return true;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
      return false;
    }
  });
}

function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    // FAT and some network drives have no hard links.
    copyFileSync(from, to, constants.COPYFILE_EXCL);
  }
}

function withDraft<T>(path: string, bytes: Uint8Array, mode: number | undefined, publish: (draft: string) => T): T {
  mkdirSync(dirname(path), { recursive: true });
  const draft = draftOf(path);
  try {
    writeFileSync(draft, bytes, { flush: true, mode });
    return publish(draft);
  } finally {
    retryWhileBusySync(() => rmSync(draft, { force: true }));
  }
}
