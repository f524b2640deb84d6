import { mkdtempSync } from 'node:fs';
import { mkdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Database, DataState } from '../../core/database';
import type { Changes } from '../../core/rows';

/** The file is dated long ago, so that any write shows, however coarse the file system's clock. */
const untouchedTime = new Date('2001-01-01T00:00:00Z');
const removal = { recursive: true, force: true, maxRetries: 5 };

/** A branch's data as a real file, in a private folder. The path stays the same, since code reads it only once. */
export class WorkingCopy {
  readonly path = join(mkdtempSync(join(tmpdir(), 'spotter-python-')), 'branch.sqlite');
  /** The state that was saved, for as long as the file is known to hold it. */
  private saved: string | undefined;

  constructor(private readonly database: Database) {}

  async holds(state: DataState): Promise<boolean> {
    return this.saved === identityOf(state) && (await this.isUntouched());
  }

  /** With no state the file is empty, which SQLite opens as a database with no tables. */
  async replaceWith(state: DataState | undefined): Promise<void> {
    await this.remove();
    await mkdir(dirname(this.path), { mode: 0o700 });
    if (!state) return writeFile(this.path, '');
    await this.database.saveAs(state, this.path);
    await this.markAs(state);
  }

  /** What has been committed to the file since it held this state. */
  async changesSince(state: DataState, signal: AbortSignal): Promise<Changes | undefined> {
    if (await this.isUntouched()) return undefined;
    this.saved = undefined;
    const changes = await this.database.changesIn(state, this.path, signal);
    if (!changes) await this.markAs(state);
    return changes;
  }

  async remove(): Promise<void> {
    this.saved = undefined;
    await rm(dirname(this.path), removal);
  }

  private async markAs(state: DataState): Promise<void> {
    await utimes(this.path, untouchedTime, untouchedTime);
    this.saved = identityOf(state);
  }

  private async isUntouched(): Promise<boolean> {
    const [file, wal] = await Promise.all(['', '-wal'].map((end) => stat(this.path + end).catch(() => undefined)));
    return file?.mtimeMs === untouchedTime.getTime() && !wal?.size;
  }
}

function identityOf({ image, writes }: DataState): string {
  return JSON.stringify([image, writes.map(({ step }) => step)]);
}
