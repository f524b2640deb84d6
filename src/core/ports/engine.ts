import { UserError } from '../../base/errors';
import type { Statement } from '../log/calls';
import type { DataState, EngineName, StartingSnapshot } from '../log/data-state';
import type { Cell, Changes, Rows } from '../log/rows';
import type { DataDifference } from './data-difference';
import type { DatabaseSource, ServerSource } from './database-source';
import type { PortableRequest, PortableSql } from './portable-sql';
import type { Redirection } from './redirection';
import type { TableInfo } from './table-info';
import type { TableReader } from './table-reader';

/** Options for the setup script that creates a missing database file. */
export interface SetupOptions {
  /** The snapshot that it runs on, in place of an empty database. */
  from?: string;
  now?: string;
}

export interface SnapshotOptions {
  /**
   * What a server's data is needed for. `reading` takes no copy, `writing` shares the latest copy, and `fresh` takes a
   * new one. The default is `writing`. A file's snapshot always has today's data.
   */
  need?: 'reading' | 'writing' | 'fresh';
  signal?: AbortSignal;
  onProgress?(fraction: number): void;
}

export type SnapshotName = Pick<StartingSnapshot, 'engine' | 'snapshot'>;

/** A branch's data as a database of its own, for a program that connects by itself. */
export interface Checkout {
  /** A file's path, which never changes. On a server it is a URL with its password, known after each `restore`. */
  readonly address: string;
  holds(state: DataState): Promise<boolean>;
  /**
   * Writes the state to the address, which is empty until the first call. No program may be connected meanwhile. With
   * `like`, the user's own database, it takes and gives locks as that one does.
   */
  restore(state: DataState, like?: string): Promise<void>;
  /** What has been committed there since it held this state. */
  changes(since: DataState, signal: AbortSignal): Promise<Changes | undefined>;
  /**
   * Like `restore`, under a program's open connections. It does nothing if the rows are the state's already. `python`
   * is the interpreter to use if this Node cannot do it. A lock is a UserError.
   */
  restoreInPlace(state: DataState, python: string): Promise<void>;
  /** Whether a write has begun there and is not committed. `clients` are processes that connected. False if unknown. */
  hasOpenTransaction(clients: readonly number[]): Promise<boolean>;
  /** On a server: whether a statement is under way there, as it can be after its program has gone. */
  isRunningSql?(): Promise<boolean>;
  release(): Promise<void>;
}

export interface SqlJob {
  /** One statement each, run as one transaction. */
  statements: string[];
  /** By name with its sign (`:id`, `$user`). A parameter with no entry is an error. */
  parameters: Record<string, Cell>;
  /** For each statement: if it is not null, and the statement finds and changes no row, the job stops and changes nothing. */
  orElse?: (string | null)[];
  /** The index of the statement that gives the rows, or -1 for none. By default it is the last with columns. */
  rowsFrom?: number;
  /** Run in the same transaction, after `statements`, when they found and changed no row. */
  whenEmpty?: string;
  maxRows: number;
  /** Reading stops, with `more` set, once the rows read are larger than this. At least one row is read. */
  maxBytes: number;
  foreignKeys: boolean;
  /** Refuse to write. */
  readOnly: boolean;
  /** The counters that an earlier job of the same call left. */
  counters?: Counters;
  /** The model wrote the SQL, so it may read the user's tables and do nothing else. `hidden` implies it. */
  isFromModel?: boolean;
  /** For one read-only statement: by table, the columns whose values it must not learn. */
  hidden?: HiddenColumns;
  /** For one read-only statement of the model's: all that it may read. `parameters` are then the rules' alone. */
  tables?: HeldTables;
}

/** What SQL can ask about the last write: the id that it inserted, and how many rows it changed. */
export interface Counters {
  rowid: Cell;
  changes: number;
}

export type HiddenColumns = Record<string, string[]>;

/** By a table's name as in `TableInfo`: true for all its rows, or the condition that a row must meet. */
export type HeldTables = Record<string, true | string>;

export type SqlOutcome =
  | {
      kind: 'done';
      rows?: Rows;
      /** Rows that the statements themselves wrote, a view's INSTEAD OF triggers included; cascades are not counted. */
      changed: number;
      /** Absent when the data is as it was. */
      changes?: Changes;
      emptyRows?: Rows;
      /** The index of the statement that stopped the job by its `orElse`. */
      stoppedAt?: number;
      /** Present only if the job was given counters. */
      counters?: Counters;
    }
  | { kind: 'error'; message: string; statement?: number }
  | { kind: 'timeout' }
  | { kind: 'cancelled' };

/** The tables whose rows a statement can return in one value: as JSON, which names the columns, or as text. */
export interface WholeRows {
  as: 'json' | 'text';
  tables: string[];
}

export type StatementFacts =
  /** `reached` are the tables whose rows the statement can read or write, and `written` those that it can write. */
  | {
      columns: string[];
      writes: boolean;
      reached: string[];
      written: string[];
      wholeRows?: WholeRows;
      error?: undefined;
    }
  /** The engine's own message, such as "no such column: x". */
  | { error: string };

/** A table, view, index or trigger, as it was created. */
export interface SchemaObject {
  type: string;
  name: string;
  /** The table or view that it belongs to, or itself. */
  table: string;
  sql: string;
}

export interface Inspection {
  tables: TableInfo[];
  schema: SchemaObject[];
  /** Why `schema` is empty, if it could not be read just now. */
  schemaError?: string;
  /** One list of facts for each list of statements that was given. */
  facts: StatementFacts[][];
  /** For a server: which database the source names now, with no user or password. */
  name?: string;
  /** What is risky about the source. With `onlyFor`, it matters only to an agent that has such a tool. */
  warnings?: { message: string; onlyFor?: 'query' }[];
}

export interface Page extends Rows {
  /** Each row's key, as in `RowChange`. Empty lists for a view, and for live rows that have no key. */
  keys: Cell[][];
  total: number;
  /** Counting stopped at `total`, to spare the user's server. */
  isTotalPartial?: true;
}

export interface RunLimits {
  seconds: number;
  signal: AbortSignal;
  /** The data is loaded, and the job's own time begins. */
  onBegin?(): void;
}

/** An approved call that writes, with what it takes to try it again. */
export interface ApplyStep {
  step: string;
  tool: string;
  /** As in `Conflict`. */
  call?: string;
  /** Absent when it changed no row. */
  changes?: Changes;
  authorize?: (Statement & { message?: string })[];
  /** Absent when they are not all known. */
  statements?: (Statement & { orElse?: string })[];
  /** Code can base its writes on any row that it reads, so apply checks those rows too. */
  isCode: boolean;
}

export interface ApplyPlan {
  /** The branch's data before the first step. */
  from: DataState;
  steps: ApplyStep[];
  /** The source is known to hold nothing that `from` lacks. A server is too large to be compared with its copy. */
  isUnchanged?: boolean;
  /** The user accepts a step that cannot be checked, if its own rows and the source's guards allow it. */
  rowsOnly?: boolean;
}

/** Whether the file still has applied rows: some (`present`), none (`changed`), or the old rows again (`undone`). */
export type Presence = 'present' | 'changed' | 'undone';

/** Why a step would not come out as it was approved. */
export interface Conflict {
  step?: string;
  tool?: string;
  /** The tool with its arguments, by which the user knows the step. */
  call?: string;
  /** Empty when it is about the step as a whole. */
  table: string;
  /** What happened to the row or the step, for the user, as in "was changed by another program". */
  reason: string;
  columns: string[];
  /** The row as the branch found it, as the branch left it, and as the file has it now. Absent where there is none. */
  found?: Cell[];
  wanted?: Cell[];
  now?: Cell[];
  /** The row as the step would leave it today. */
  instead?: Cell[];
  /** The key by which the step points at a row that may be another now. */
  reusedKey?: Cell[];
}

export type ApplyOutcome =
  /** `rows` counts the rows written. It is 0 when an earlier attempt had written them. */
  { kind: 'applied'; rows: number } | Refusal;

export interface Refusal {
  kind: 'conflict';
  conflicts: Conflict[];
  more: number;
  /** Nobody has changed the file, so it is the branch's own rows that break its rules. */
  isOwn?: boolean;
  /** For its wording: the source is not a file. */
  isServer?: boolean;
  /** The source had no tables, and the setup script has made them. They stay. */
  isSetUp?: boolean;
  /** The way on where a redo is not enough: the plan's `rowsOnly`, at once or after a redo, or to do without Spotter. */
  remedy?: 'rowsOnly' | 'redoThenRowsOnly' | 'byHand';
}

/** The part of a database that an agent's tools can get at. */
export interface Reach {
  /** Only the tables that these statements reach are kept. Absent means all tables. */
  statements?: string[];
  /** Columns whose values are replaced, except for values that occur in `known`. */
  hidden: HiddenColumns;
  known: string;
}

/** A server's database is past the limit for a copy. It can still be read. */
export class TooLargeToCopy extends UserError {}

/** All that can be done with data while the user's own stays as it is. A file that cannot be used is a UserError. */
export interface DataQueries {
  readonly reader: TableReader;
  /** Creates the user's file from its setup script when it is missing, and takes its snapshot. */
  takeSnapshot(source: DatabaseSource & SetupOptions, options?: SnapshotOptions): Promise<StartingSnapshot>;
  /**
   * The path of a file that holds the snapshot: a database, or a server's SQL script. The engine owns it: read or copy
   * it while the engine is open, but never change it.
   */
  exportSnapshot(name: SnapshotName): Promise<string>;
  /** Takes over a snapshot from another instance of the same engine, unless it has it already. */
  importSnapshot(name: SnapshotName, from: Pick<DataQueries, 'exportSnapshot'>): Promise<void>;
  /**
   * Writes a state as a new file, of the kind that `exportSnapshot` gives, that only its owner can read and that has no
   * trace of deleted rows. It never replaces a file.
   */
  saveAs(state: DataState, path: string, reach?: Reach): Promise<void>;
  /** For a server: throws what would be said if a copy of it were refused. It takes none. */
  requireCopyable?(source: DatabaseSource): Promise<void>;
  /** For a server: what an exported project needs in order to run SQL as `run` does. */
  portableSql?(source: DatabaseSource, state: DataState, request: PortableRequest): Promise<PortableSql>;
  /** Prepares statements against the schema of the user's file. Writes nothing to disk. */
  inspect(source: DatabaseSource | undefined, statementLists: string[][]): Promise<Inspection>;
  /**
   * Runs a job on a state and reports what it would change. Nothing is kept: the changes take effect when they are
   * part of a later state. The time limit covers the job, not loading or moving to the state.
   */
  run(state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome>;
  /** The limits hold where it must ask the user's server. */
  tables(state: DataState, limits?: RunLimits): Promise<TableInfo[]>;
  page(state: DataState, table: string, offset: number, limit: number): Promise<Page>;
  /** The rows that differ between two states. States that grow from one snapshot are compared without reading it. */
  compare(first: DataState, second: DataState, signal?: AbortSignal): Promise<DataDifference>;
}

/** Which servers to tidy. `open` starts none, and connects to none. */
export type TidyScope = 'open' | 'all';

export interface PrunedData {
  databases: number;
  /** Private servers that were deleted, with whatever they held. */
  servers: number;
  bytes: number;
  /** What could not be looked at, and why. */
  warnings: string[];
}

/** A kind of database. It alone knows what a snapshot holds. */
export interface Engine extends DataQueries {
  /** Whether the data in the user's file may differ from a snapshot that was taken of it. Quick, whatever its size. */
  hasChanged(source: DatabaseSource, since: Pick<StartingSnapshot, 'fingerprint'>): Promise<boolean>;
  /** The file's fingerprint as it is now, for `hasChanged`. Undefined when there is no such file. */
  fingerprint(source: DatabaseSource): Promise<string | undefined>;
  /**
   * Writes the steps' rows to the user's file in one transaction, if each step would still come out as
   * it was approved. Otherwise it writes nothing.
   */
  apply(source: DatabaseSource, plan: ApplyPlan): Promise<ApplyOutcome>;
  /** The outcome that `apply` would have now. It writes nothing. */
  conflictsOf(source: DatabaseSource, plan: ApplyPlan): Promise<ApplyOutcome>;
  presenceOf(source: DatabaseSource, applied: ApplyPlan): Promise<Presence>;
  /** Throws an error that names the remedy, if this engine cannot apply on this computer. */
  requireApply(source: DatabaseSource | undefined): void;
  /** `name` is the copy's file name. With `mayBeRemoved`, a missing or empty file is an empty database, not a fault. */
  checkout(name: string, options?: { engine?: EngineName; mayBeRemoved?: boolean }): Checkout;
  /** Leads code that runs in `folder` from the source to a checkout's address. It connects to nothing. */
  redirection(source: DatabaseSource, address: string, folder: string): Promise<Redirection>;
  /** For an engine that keeps more than a snapshot's files: frees that, where the files are gone. It never fails. */
  tidy?(scope: TidyScope): Promise<void>;
  /** Like `tidy`, and also frees what is kept only to save time, or was left on the server for `source`'s copies. */
  prune?(source?: ServerSource): Promise<PrunedData>;
  dispose(): Promise<void>;
}
