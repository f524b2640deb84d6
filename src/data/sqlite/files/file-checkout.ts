import { statSync } from 'node:fs';
import { rename, rm, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../../base/errors';
import { dataEndings } from '../../../base/files/database-files';
import { temporaryFolder } from '../../../base/files/temporary-folder';
import { t } from '../../../base/l10n';
import type { DataState } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import type { Checkout } from '../../../core/ports/engine';
import type { SavedFile } from './branch-file';
import { copyJournalMode, hasOpenJournal, holdsLogLock } from './copy-locks';
import type { Overwrite, OverwriteOutcome } from './overwrite';

export interface CheckoutFiles {
  /** Resolves to the file's hash. */
  write(state: DataState, path: string): Promise<string>;
  changesIn(state: DataState, file: SavedFile, signal: AbortSignal): Promise<Changes | undefined>;
  overwrite(files: Overwrite, python: string): Promise<OverwriteOutcome>;
}

/** The files get a modification time long ago, so that any write shows, however coarse the file system's clock. */
const longAgo = Date.parse('2001-01-01T00:00:00Z');
const coarsestClockMs = 2000;
const removal = { recursive: true, force: true, maxRetries: 5 };

/** A branch's data as a real file, in a private folder. */
export class FileCheckout implements Checkout {
  readonly address: string;
  /** What the file held when its time was last set: a state, and the changes of a step that has no id yet. */
  private held: { state: string; next?: string } | undefined;
  /** Of the file, its log and its journal, when their times were last set. */
  private sizes: string | undefined;
  private hash: string | undefined;
  /** It moves on at each use, since a program that puts a backup back can restore an earlier time with it. */
  private untouchedTime = new Date(longAgo);

  constructor(
    name: string,
    private readonly files: CheckoutFiles,
  ) {
    this.address = join(temporaryFolder('copy').path, name);
  }

  async holds(state: DataState): Promise<boolean> {
    const { held } = this;
    if (!held || !this.isUntouched() || hasOpenJournal(this.address)) return false;
    if (held.next === undefined) return held.state === stateId(state);
    const before = { ...state, writes: state.writes.slice(0, -1) };
    return held.state === stateId(before) && held.next === contentOf(state.writes.at(-1)?.changes);
  }

  async restore(state: DataState, like?: string): Promise<void> {
    this.forget();
    for (const ending of [...dataEndings, '-shm', '.new']) await rm(this.address + ending, removal);
    // Its time is set under another name, since waiting code writes as soon as the file is there.
    const unseen = `${this.address}.new`;
    this.hash = await this.files.write(state, unseen);
    if (like) copyJournalMode(like, unseen);
    await markUntouched(unseen, this.untouchedTime);
    this.sizes = untouchedSizes(unseen, this.untouchedTime);
    await rename(unseen, this.address);
    this.held = { state: stateId(state) };
  }

  async restoreInPlace(state: DataState, python: string): Promise<void> {
    if (await this.holds(state)) return;
    this.hash = undefined;
    if (!(await this.read(state, new AbortController().signal))) return;
    this.forget();
    const from = `${this.address}.new`;
    try {
      await this.files.write(state, from);
      if ((await this.files.overwrite({ from, to: this.address }, python)) === 'locked') {
        throw new UserError(
          t`The recorded rows cannot be put back, since the program has a transaction open on its database. Have it commit, and finish reading each query, before it calls the model.`,
        );
      }
    } finally {
      await rm(from, removal);
    }
  }

  async changes(since: DataState, signal: AbortSignal): Promise<Changes | undefined> {
    return this.isUntouched() ? undefined : this.read(since, signal);
  }

  async hasOpenTransaction(clients: readonly number[]): Promise<boolean> {
    return hasOpenJournal(this.address) || holdsLogLock(this.address, clients);
  }

  release(): Promise<void> {
    return rm(dirname(this.address), removal);
  }

  private async read(since: DataState, signal: AbortSignal): Promise<Changes | undefined> {
    this.forget();
    // Before reading, so that a write that comes too late for the reading still shows.
    for (const ending of dataEndings)
      await markUntouched(this.address + ending, this.untouchedTime).catch(() => undefined);
    const sizes = untouchedSizes(this.address, this.untouchedTime);
    const changes = await this.files.changesIn(since, { path: this.address, hash: this.hash }, signal);
    if (changes) this.hash = undefined;
    this.held = { state: stateId(since), next: changes && contentOf(changes) };
    this.sizes = sizes;
    return changes;
  }

  private forget(): void {
    this.held = undefined;
    this.sizes = undefined;
    this.untouchedTime = new Date(this.untouchedTime.getTime() + coarsestClockMs);
  }

  private isUntouched(): boolean {
    return this.sizes !== undefined && this.sizes === untouchedSizes(this.address, this.untouchedTime);
  }
}

/** Undefined once a file has been written. The sizes show a commit that only removes or empties the journal. */
function untouchedSizes(path: string, untouchedTime: Date): string | undefined {
  const files = dataEndings.map((ending) => statSync(path + ending, { throwIfNoEntry: false }));
  const isWritten = files.some((file) => file?.size && file.mtimeMs !== untouchedTime.getTime());
  return isWritten ? undefined : files.map((file) => file?.size ?? 0).join();
}

function markUntouched(path: string, untouchedTime: Date): Promise<void> {
  return utimes(path, untouchedTime, untouchedTime);
}

function stateId({ snapshot, writes }: DataState): string {
  return JSON.stringify([snapshot, writes.map(({ step }) => step)]);
}

function contentOf(changes: Changes | undefined): string {
  return JSON.stringify([changes?.snapshot, changes?.tables.map(({ table, rows }) => [table, rows])]);
}
