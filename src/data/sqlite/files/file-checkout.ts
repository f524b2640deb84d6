import { mkdtempSync } from 'node:fs';
import { rename, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { DataState } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import type { Checkout } from '../../../core/ports/engine';
import type { SavedFile } from './branch-file';

export interface CheckoutFiles {
  /** Resolves to the file's hash. */
  write(state: DataState, path: string): Promise<string>;
  changesIn(state: DataState, file: SavedFile, signal: AbortSignal): Promise<Changes | undefined>;
}

/** The files get a modification time long ago, so that any write shows, however coarse the file system's clock. */
const untouchedTime = new Date('2001-01-01T00:00:00Z');
const removal = { recursive: true, force: true, maxRetries: 5 };

/** A branch's data as a real file, in a private folder. */
export class FileCheckout implements Checkout {
  readonly address: string;
  /** What the file held when its time was last set: a state, and the changes of a step that has no id yet. */
  private held: { state: string; next?: string } | undefined;
  private hash: string | undefined;

  constructor(
    name: string,
    private readonly files: CheckoutFiles,
  ) {
    this.address = join(mkdtempSync(join(tmpdir(), 'spotter-copy-')), name);
  }

  async holds(state: DataState): Promise<boolean> {
    const { held } = this;
    if (!held || !(await this.isUntouched())) return false;
    if (held.next === undefined) return held.state === stateId(state);
    const before = { ...state, writes: state.writes.slice(0, -1) };
    return held.state === stateId(before) && held.next === contentOf(state.writes.at(-1)?.changes);
  }

  async restore(state: DataState): Promise<void> {
    this.held = undefined;
    for (const ending of ['', '-wal', '-shm', '-journal', '.new']) await rm(this.address + ending, removal);
    // Its time is set under another name, since waiting code writes as soon as the file is there.
    const unseen = `${this.address}.new`;
    this.hash = await this.files.write(state, unseen);
    await markUntouched(unseen);
    await rename(unseen, this.address);
    this.held = { state: stateId(state) };
  }

  async changes(since: DataState, signal: AbortSignal): Promise<Changes | undefined> {
    if (await this.isUntouched()) return undefined;
    this.held = undefined;
    // Before reading, so that a write that comes too late for the reading still shows.
    for (const ending of ['', '-wal']) await markUntouched(this.address + ending).catch(() => undefined);
    const changes = await this.files.changesIn(since, { path: this.address, hash: this.hash }, signal);
    if (changes) this.hash = undefined;
    this.held = { state: stateId(since), next: changes && contentOf(changes) };
    return changes;
  }

  release(): Promise<void> {
    return rm(dirname(this.address), removal);
  }

  /** A journal means a transaction that is still open. */
  private async isUntouched(): Promise<boolean> {
    const [file, wal, journal] = await Promise.all(
      ['', '-wal', '-journal'].map((ending) => stat(this.address + ending).catch(() => undefined)),
    );
    const isDated = (each: typeof file): boolean => each?.mtimeMs === untouchedTime.getTime();
    return isDated(file) && (!wal?.size || isDated(wal)) && !journal?.size;
  }
}

function markUntouched(path: string): Promise<void> {
  return utimes(path, untouchedTime, untouchedTime);
}

function stateId({ snapshot, writes }: DataState): string {
  return JSON.stringify([snapshot, writes.map(({ step }) => step)]);
}

function contentOf(changes: Changes | undefined): string {
  return JSON.stringify([changes?.snapshot, changes?.tables.map(({ table, rows }) => [table, rows])]);
}
