import { createHash, randomUUID } from 'node:crypto';
import { closeSync, constants, copyFileSync, openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { replaceFile } from '../../../base/files/atomic-file';
import { t } from '../../../base/l10n';

const nextStep = (): string => t`Restore it from a backup, or start a new conversation.`;

/** Database snapshots, each named by its SHA-256, so that conversations share them and damage shows. */
export class SnapshotFolder {
  constructor(private readonly folder: string) {}

  read(snapshot: string): Buffer {
    const bytes = this.use(snapshot, (path) => readFileSync(path));
    if (hashOf(bytes) !== snapshot)
      throw new UserError(
        () => t`This conversation's copy of the database, ${this.pathOf(snapshot)}, is damaged. ${nextStep()}`,
      );
    return bytes;
  }

  /** A file with the snapshot's data, for the caller to change and delete. */
  scratchCopy(snapshot: string): string {
    const file = join(this.folder, `${randomUUID()}.tmp`);
    this.use(snapshot, (path) => copyFileSync(path, file, constants.COPYFILE_FICLONE));
    return file;
  }

  /** Returns the snapshot's name. `check` runs only on bytes that the folder does not hold yet, and may refuse them. */
  write(bytes: Uint8Array, check?: () => void): string {
    const snapshot = hashOf(bytes);
    if (hasBytes(this.pathOf(snapshot), bytes)) return snapshot;
    check?.();
    try {
      replaceFile(this.pathOf(snapshot), bytes);
    } catch (error) {
      // On Windows the rename fails when another process has just stored the same snapshot and is reading it.
      if (hasBytes(this.pathOf(snapshot), bytes)) return snapshot;
      throw new UserError(
        () =>
          t`A copy of the database cannot be saved in ${this.folder} (${messageOf(error)}). Check the folder's permissions and the free disk space.`,
      );
    }
    return snapshot;
  }

  private use<T>(snapshot: string, action: (path: string) => T): T {
    // The name comes from a log, and must not lead out of the folder.
    if (!/^[0-9a-f]{64}$/.test(snapshot)) {
      throw new UserError(() => t`This conversation's log is damaged: "${snapshot}" names no snapshot. ${nextStep()}`);
    }
    const path = this.pathOf(snapshot);
    try {
      return action(path);
    } catch (error) {
      if (codeOf(error) === 'ENOENT')
        throw new UserError(() => t`This conversation's copy of the database, ${path}, is missing. ${nextStep()}`);
      throw new UserError(
        () =>
          t`This conversation's copy of the database, ${path}, cannot be read (${messageOf(error)}). Check its permissions.`,
      );
    }
  }

  private pathOf(snapshot: string): string {
    return snapshotFile(this.folder, snapshot);
  }
}

export function snapshotFile(folder: string, snapshot: string): string {
  return join(folder, `${snapshot}.sqlite`);
}

export function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Compared in pieces, so that a large snapshot is not in memory twice. */
function hasBytes(path: string, bytes: Uint8Array): boolean {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const piece = Buffer.allocUnsafe(2 ** 20);
    for (let at = 0; ; ) {
      const length = readSync(descriptor, piece, 0, piece.length, at);
      if (length === 0) return at === bytes.length;
      if (!piece.subarray(0, length).equals(bytes.subarray(at, at + length))) return false;
      at += length;
    }
  } catch {
    return false;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
