import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { TableChanges } from '../../../core/log/rows';
import { invert } from '../../merge-changes';
import type { SqliteBuild } from '../builds/build';
import { type Builds, modulesIn } from '../builds/builds';
import { Connection } from '../connection';
import type { SnapshotFolder } from '../snapshots/snapshot-folder';
import { replay } from './replay';

/** From the steps that the copy has applied to those of another state. */
export interface Move {
  snapshot: string | null;
  /** How many of the applied steps the two states share. */
  keep: number;
  add: TableChanges[][];
}

/** A snapshot with some steps' row changes applied. The connection is only a cache of that, and can be dropped. */
export class BranchCopy {
  private snapshot: string | null = null;
  private steps: TableChanges[][] = [];
  private loaded: Connection | undefined;
  private build: SqliteBuild | undefined;

  constructor(
    private readonly builds: Builds,
    private readonly snapshots: SnapshotFolder,
    private readonly onReplay?: (changes: TableChanges[]) => void,
  ) {}

  /** False when the move counts on steps that this copy lacks, as it does in a new worker. */
  async move({ snapshot, keep, add }: Move): Promise<boolean> {
    if (keep > (snapshot === this.snapshot ? this.steps.length : 0)) return false;
    if (snapshot !== this.snapshot) this.unload();
    const undone = this.steps.slice(keep).flat().reverse();
    this.snapshot = snapshot;
    this.steps = [...this.steps.slice(0, keep), ...add];
    if (this.loaded) this.apply(this.loaded, [...undone.map(invert), ...add.flat()]);
    else await this.load();
    return true;
  }

  /** Statements that create a virtual table may need another build of SQLite. */
  async readyFor(statements: string[]): Promise<void> {
    if (statements.flatMap(modulesIn).length === 0) return;
    this.unload();
    await this.load(statements);
  }

  connection(): Connection {
    return this.loaded ?? this.open(this.readSnapshot());
  }

  private async load(statements?: string[]): Promise<void> {
    const bytes = this.readSnapshot();
    this.build = await this.builds.choose(bytes, statements);
    this.open(bytes);
  }

  private readSnapshot(): Buffer | undefined {
    return this.snapshot === null ? undefined : this.snapshots.read(this.snapshot);
  }

  private open(bytes: Buffer | undefined): Connection {
    const connection = new Connection(this.build ?? this.builds.sqlJs, bytes);
    this.loaded = connection;
    // With room for its pages in the cache, a job that rolls back never touches the in-memory file.
    connection.exec(`
      PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -65536`);
    this.apply(connection, this.steps.flat());
    return connection;
  }

  /** Stores what the connection holds as a snapshot, and returns its name. */
  saveAndUnload(): string {
    const bytes = this.connection().export();
    this.unload();
    return this.snapshots.write(bytes);
  }

  unload(): void {
    const connection = this.loaded;
    this.loaded = undefined;
    connection?.close();
  }

  private apply(connection: Connection, changes: TableChanges[]): void {
    try {
      replay(connection, changes);
      this.onReplay?.(changes);
    } catch (error) {
      this.unload();
      throw new UserError(
        () =>
          t`This conversation's recorded changes do not fit its copy of the database (${messageOf(error)}). Its log may have been edited. Start a new conversation.`,
      );
    }
  }
}
