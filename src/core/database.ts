import type { Cell, Changes, Rows } from './rows';

/** The `database` entry of an agent file, with absolute paths. */
export interface DatabaseSource {
  path: string;
  setup?: string;
  foreignKeys: boolean;
}

/** The user's file as it was when a conversation began. */
export interface StartingImage {
  /** The SHA-256 of the image, which is also its name in the image folder. */
  image: string;
  bytes: number;
  /** Changes whenever the user's file does. */
  fingerprint: string;
}

/** A branch's data: a starting image, then each write step in order. A step's id always stands for the same changes. */
export interface DataState {
  /** Null for an agent with no database: an empty one stands in. */
  image: string | null;
  writes: { step: string; changes: Changes }[];
}

export interface SqlJob {
  /** One statement each, run as one transaction. */
  statements: string[];
  /** By name with its sign (`:id`, `$user`). A parameter with no entry is an error. */
  parameters: Record<string, Cell>;
  /** Run in the same transaction, after `statements`, when they found and changed no row. */
  whenEmpty?: string;
  maxRows: number;
  /** Reading stops, with `more` set, once the rows read are larger than this. At least one row is read. */
  maxBytes: number;
  foreignKeys: boolean;
  /** Refuse to write. */
  readOnly: boolean;
}

export type SqlOutcome =
  | {
      kind: 'done';
      /** From the last statement that has result columns. */
      rows?: Rows;
      /** Rows that the statements themselves wrote, a view's INSTEAD OF triggers included; cascades are not counted. */
      changed: number;
      /** Absent when the data is as it was. */
      changes?: Changes;
      emptyRows?: Rows;
    }
  | { kind: 'error'; message: string; statement?: number }
  | { kind: 'timeout' }
  | { kind: 'cancelled' };

export type StatementFacts =
  | { columns: string[]; writes: boolean; error?: undefined }
  /** SQLite's own message, such as "no such column: x". */
  | { error: string };

export interface TableInfo {
  name: string;
  kind: 'table' | 'view' | 'virtual';
  columns: { name: string; type: string; primaryKey: boolean; notNull: boolean }[];
}

export interface Inspection {
  tables: TableInfo[];
  /** In the shape of the question: one list of facts for each list of statements. */
  facts: StatementFacts[][];
}

export interface Page extends Rows {
  /** Each row's key, as in `RowChange`. Empty lists for a view. */
  keys: Cell[][];
  total: number;
}

export interface RunLimits {
  seconds: number;
  signal: AbortSignal;
  /** The data is loaded, and the job's own time begins. */
  onBegin?(): void;
}

/** A file that cannot be used is reported by a UserError. */
export interface Database {
  /** Creates the user's file from its setup script when it is missing, and takes its image. */
  takeImage(source: DatabaseSource): Promise<StartingImage>;
  /** Prepares statements against the schema of the user's file. Writes nothing to disk. */
  inspect(source: DatabaseSource | undefined, statementLists: string[][]): Promise<Inspection>;
  /**
   * Runs a job on a state and reports what it would change. Nothing is kept: the changes take effect when they are
   * part of a later state. The time limit covers the job, not loading or moving to the state.
   */
  run(state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome>;
  tables(state: DataState): Promise<TableInfo[]>;
  page(state: DataState, table: string, offset: number, limit: number): Promise<Page>;
  dispose(): Promise<void>;
}
