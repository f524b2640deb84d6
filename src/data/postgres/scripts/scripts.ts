import { constants, createWriteStream, existsSync } from 'node:fs';
import { copyFile, link, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { ownerOnly } from '../../../base/files/file-modes';
import { draftOf } from '../../../base/files/leftovers';
import { t } from '../../../base/l10n';
import { type DataState, dataOn } from '../../../core/log/data-state';
import type { Reach, SnapshotName } from '../../../core/ports/engine';
import { type States, snapshotOf } from '../branch/states';
import { nameOf } from '../connection/address';
import type { Sources } from '../connection/sources';
import type { Snapshots } from '../snapshots/snapshots';
import { scriptText } from './script-text';

/** Writes states as plain SQL scripts, with nothing of Spotter's in them. */
export class Scripts {
  constructor(
    private readonly snapshotFolder: string,
    private readonly sources: Sources,
    private readonly snapshots: Snapshots,
    private readonly states: States,
  ) {}

  async saveAs(state: DataState, path: string, reach?: Reach): Promise<void> {
    if (existsSync(path) || !(await this.write(state, path, reach)))
      throw new UserError(() => t`${path} already exists, and Spotter never replaces a database. Choose another name.`);
  }

  async export(name: SnapshotName): Promise<string> {
    const path = join(this.snapshotFolder, `${name.snapshot}.export.sql`);
    // A live snapshot has today's data.
    if (await this.snapshots.liveSourceOf(name.snapshot)) await rm(path, { force: true });
    if (!existsSync(path)) await this.write(dataOn(name), path);
    return path;
  }

  /** A live snapshot stays live: the copy that is dumped is another snapshot's. */
  private async onCopy(state: DataState): Promise<DataState> {
    const live = await this.snapshots.liveSourceOf(snapshotOf(state));
    if (!live) return state;
    return dataOn(await this.snapshots.take(this.sources.named(nameOf(live)).source, { need: 'fresh' }));
  }

  /** False if the file exists, even if another process has just made it. */
  private async write(wanted: DataState, path: string, reach?: Reach): Promise<boolean> {
    const state = await this.onCopy(wanted);
    const copy = await this.snapshots.copyOf(snapshotOf(state));
    const draft = draftOf(path);
    try {
      await mkdir(dirname(path), { recursive: true });
      await this.states.hold(state, (open) =>
        pipeline(
          scriptText(open, copy, reach),
          createWriteStream(draft, { flags: 'wx', mode: ownerOnly, flush: true }),
        ),
      );
      // FAT and some network drives have no hard links.
      await link(draft, path).catch(() => copyFile(draft, path, constants.COPYFILE_EXCL));
      return true;
    } catch (error) {
      if (codeOf(error) === 'EEXIST' && existsSync(path)) return false;
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      throw new UserError(t`${path} cannot be written (${messageOf(error)}). Check the path and its permissions.`);
    } finally {
      await rm(draft, { force: true }).catch(() => undefined);
    }
  }
}
