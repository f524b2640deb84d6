import {
  appendFileSync,
  constants,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { codeOf, messageOf, UserError, unlessFailing } from '../../../base/errors';
import { createFile, replaceFile } from '../../../base/files/atomic-file';
import { sleepSync } from '../../../base/files/busy-files';
import { ownerOnly } from '../../../base/files/file-modes';
import { draftOf, hasOwnerEnded } from '../../../base/files/leftovers';
import { t } from '../../../base/l10n';
import { releaseBytes } from '../files/release-bytes';
import { smallestDelta } from './smallest-delta';
import {
  type Chain,
  chainOf,
  damaged,
  deltaFile,
  hashOf,
  isSound,
  lastOf,
  nextStep,
  piecesOf,
  wholeFile,
} from './stored-snapshot';

const [pollMs, cleanUpWaitMs] = [10, 10_000];

/** Database snapshots, each named by its SHA-256, so that conversations share them and damage shows. */
export class SnapshotFolder {
  constructor(private readonly folder: string) {}

  read(snapshot: string): Buffer {
    return this.use(snapshot, (chain) => {
      const size = lastOf(chain).bytes;
      const [[bytes] = [Buffer.alloc(0)]] = piecesOf(chain, size, size);
      if (hashOf(bytes) !== snapshot) throw this.damageIn(chain);
      return bytes;
    });
  }

  /** A file with the snapshot's data, for the caller to change and delete. */
  scratchCopy(snapshot: string, file = draftOf(wholeFile(this.folder, 'scratch'))): string {
    this.use(snapshot, (chain) => {
      if (chain.length === 1) return copyFileSync(chain[0].path, file, constants.COPYFILE_FICLONE);
      if (!isSound(chain)) throw this.damageIn(chain);
      writeFileSync(file, '', { mode: ownerOnly });
      for (const [piece] of piecesOf(chain)) appendFileSync(file, piece);
    });
    return file;
  }

  /** Makes that file, unless an earlier call has. */
  export(snapshot: string, file: string): string {
    if (!existsSync(file)) renameSync(this.scratchCopy(snapshot, draftOf(file)), file);
    return file;
  }

  import(snapshot: string, file: string): void {
    const bytes = readFileSync(file);
    if (hashOf(bytes) !== snapshot) throw damaged(file);
    this.write(bytes);
    releaseBytes(bytes);
  }

  /** Returns the snapshot's name. `check` runs only on bytes that the folder does not hold yet, and may refuse them. */
  write(data: Uint8Array, check?: () => void): string {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
    const snapshot = hashOf(bytes);
    if (this.holds(snapshot, bytes)) return snapshot;
    check?.();
    try {
      if (this.writeDelta(snapshot, bytes)) return snapshot;
      replaceFile(wholeFile(this.folder, snapshot), bytes);
      rmSync(deltaFile(this.folder, snapshot), { force: true });
    } catch (error) {
      // On Windows the rename fails when another process has just stored the same snapshot and is reading it.
      if (this.holds(snapshot, bytes)) return snapshot;
      throw new UserError(
        () =>
          t`A copy of the database cannot be saved in ${this.folder} (${messageOf(error)}). Check the folder's permissions and the free disk space.`,
      );
    }
    return snapshot;
  }

  /** A delta is never replaced, and its base is older than it is, so chains have no circles. */
  private writeDelta(snapshot: string, bytes: Buffer): boolean {
    const path = deltaFile(this.folder, snapshot);
    if (existsSync(path) || existsSync(wholeFile(this.folder, snapshot))) return false;
    const found = smallestDelta(this.folder, bytes);
    if (!found) return false;
    return createFile(path, found.delta, ownerOnly) ? this.willStay(found.chain) : this.holds(snapshot, bytes);
  }

  private holds(snapshot: string, bytes: Buffer): boolean {
    const chain = unlessFailing(() => chainOf(this.folder, snapshot));
    if (!chain || !unlessFailing(() => hasBytes(chain, bytes))) return false;
    // Clean-up spares a recent snapshot, which a log may be about to name.
    unlessFailing(() => utimesSync(lastOf(chain).path, new Date(), new Date()));
    return this.willStay(chain);
  }

  /**
   * Clean-up marks what it means to delete, and then looks once more for what needs it. So either it sees what was just
   * written, or this sees its mark, waits for it, and then finds what is left.
   */
  private willStay(chain: Chain): boolean {
    const isLiveMark = (name: string): boolean =>
      chain.some(({ snapshot }) => name.startsWith(`${snapshot}.going.`)) && !hasOwnerEnded(name);
    for (let waited = 0; readdirSync(this.folder).some(isLiveMark); waited += pollMs) {
      if (waited > cleanUpWaitMs) return false;
      sleepSync(pollMs);
    }
    return chain.every(({ path }) => existsSync(path));
  }

  private damageIn(chain: Chain): UserError {
    const first = chain.find(({ snapshot }) => !isSound(chainOf(this.folder, snapshot)));
    return damaged((first ?? lastOf(chain)).path);
  }

  private use<T>(snapshot: string, action: (chain: Chain) => T): T {
    // The name comes from a log, and must not lead out of the folder.
    if (!/^[0-9a-f]{64}$/.test(snapshot)) {
      throw new UserError(() => t`This conversation's log is damaged: "${snapshot}" names no snapshot. ${nextStep()}`);
    }
    try {
      return action(chainOf(this.folder, snapshot));
    } catch (error) {
      if (error instanceof UserError) throw error;
      const { path = wholeFile(this.folder, snapshot) } = error as NodeJS.ErrnoException;
      if (codeOf(error) === 'ENOENT')
        throw new UserError(() => t`This conversation's copy of the database, ${path}, is missing. ${nextStep()}`);
      throw new UserError(
        () =>
          t`This conversation's copy of the database, ${path}, cannot be read (${messageOf(error)}). Check its permissions.`,
      );
    }
  }
}

function hasBytes(chain: Chain, bytes: Buffer): boolean {
  for (const [piece, offset] of piecesOf(chain))
    if (!piece.equals(bytes.subarray(offset, offset + piece.length))) return false;
  return lastOf(chain).bytes === bytes.length;
}
