import type { DataDifference } from '../core/data-difference';
import type {
  DatabaseSource,
  Inspection,
  Page,
  Reach,
  SetupOptions,
  SqlJob,
  SqlOutcome,
  StartingImage,
  TableInfo,
} from '../core/database';
import type { Changes } from '../core/rows';
import type { Move } from './branch-copy';
import type { SavedFile } from './branch-file';
import type { Replayed } from './compare/compare-states';
import type { NeedsImage } from './job-run';
import type { PageRequest } from './page';

export interface WorkerSettings {
  wasm: string;
  imageFolder: string;
}

/** What SqlDatabase can ask of its workers. Those after `move` work on the state that it reached. */
export type WorkerApi = {
  takeImage(source: DatabaseSource & SetupOptions): Promise<StartingImage>;
  fingerprint(path: string): Promise<string | undefined>;
  loadSchema(source: DatabaseSource | undefined): Promise<void>;
  inspect(question: { source: DatabaseSource | undefined; statementLists: string[][] }): Promise<Inspection>;
  compare(states: [Replayed, Replayed]): Promise<DataDifference>;
  move(move: Move): Promise<boolean>;
  run(job: SqlJob & { now?: string }): Promise<SqlOutcome | NeedsImage>;
  finishWithImage(nothing: undefined): Promise<SqlOutcome>;
  tables(nothing: undefined): Promise<TableInfo[]>;
  page(request: PageRequest & { now?: string }): Promise<Page>;
  saveAs(file: { path: string; reach?: Reach }): Promise<string>;
  checkOut(path: string): Promise<string>;
  changesIn(file: SavedFile): Promise<Changes | undefined>;
};
