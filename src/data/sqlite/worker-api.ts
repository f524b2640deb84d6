import type { Caller } from '../../base/workers/protocol';
import type { StartingSnapshot } from '../../core/log/data-state';
import type { Changes, TableChanges } from '../../core/log/rows';
import type { DataDifference } from '../../core/ports/data-difference';
import type {
  DatabaseSource,
  Inspection,
  Page,
  Reach,
  SetupOptions,
  SqlJob,
  SqlOutcome,
} from '../../core/ports/engine';
import type { TableInfo } from '../../core/ports/table-info';
import type { CellAddress, Excerpt, Listing } from '../../core/ports/table-reader';
import type { SnapshotWithChanges } from './compare/compare-states';
import type { Move } from './copy/branch-copy';
import type { NeedsSnapshot } from './copy/job-run';
import type { PageRequest } from './copy/page';
import type { SavedFile } from './files/branch-file';
import type { ListRequest } from './reader/table-lister';

export interface WorkerSettings {
  wasm: string;
  snapshotFolder: string;
}

/** What SqliteEngine can ask of its workers. Those after `move` work on the state that it reached. */
export type WorkerApi = {
  /** Reports how far it has got, from 0 to 1. */
  takeSnapshot(source: DatabaseSource & SetupOptions, caller: Caller<number>): Promise<StartingSnapshot>;
  fingerprint(path: string): Promise<string | undefined>;
  loadSchema(source: DatabaseSource | undefined): Promise<void>;
  inspect(question: { source: DatabaseSource | undefined; statementLists: string[][] }): Promise<Inspection>;
  compare(states: [SnapshotWithChanges, SnapshotWithChanges]): Promise<DataDifference>;
  move(move: Move): Promise<boolean>;
  run(job: SqlJob & { now?: string }): Promise<SqlOutcome | NeedsSnapshot>;
  finishWithSnapshot(nothing: undefined): Promise<SqlOutcome>;
  tables(nothing: undefined): Promise<TableInfo[]>;
  page(request: PageRequest & { now?: string }): Promise<Page>;
  /** The changes that later listings show. They can be large, and so are sent once. */
  markChanges(changes: TableChanges | undefined): Promise<void>;
  list(request: ListRequest): Promise<Listing | undefined>;
  value(request: CellAddress & { most: number; now?: string }): Promise<Excerpt>;
  saveAs(file: { path: string; reach?: Reach }): Promise<string>;
  checkOut(path: string): Promise<string>;
  changesIn(file: SavedFile): Promise<Changes | undefined>;
};
