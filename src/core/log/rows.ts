/**
 * One SQLite value, exact and safe to store as JSON. A plain number is an INTEGER when it is whole and a REAL when it
 * is not; the wrapped forms hold what that cannot: integers beyond 2^53, and whole or infinite REALs.
 */
export type Cell =
  | null
  | string
  | number
  | { integer: string }
  | { real: string }
  /** Base64. */
  | { blob: string }
  /** Base64 of TEXT that is not valid UTF-8. */
  | { text: string };

export interface Rows {
  columns: string[];
  rows: Cell[][];
  /** There were more rows than the limit. */
  more: boolean;
}

/** The net change to one row: no `before` is an insert, and no `after` is a delete. Values follow `columns`. */
export interface RowChange {
  /** The rowid, or the primary key of a WITHOUT ROWID table. */
  key: Cell[];
  before?: Cell[];
  after?: Cell[];
}

export interface TableChanges {
  table: string;
  columns: string[];
  rows: RowChange[];
  /** The columns in which a row holds a secret of the call's. They are applied, and never shown or saved in a case. */
  secret?: string[];
}

/** All that one step did to the data, cascades and triggers included. Stored in the log. */
export interface Changes {
  /** Includes SQLite's own `sqlite_sequence`, which views leave out. */
  tables: TableChanges[];
  /** For what rows cannot replay (schema changes, virtual tables): the image of the database after the step. */
  image?: string;
  /** The virtual tables that changed, whose rows are not listed. */
  unlisted?: string[];
  /** Only in merged steps: the rows that changed after `image` was taken. `tables` lists them too. */
  afterImage?: TableChanges[];
  /** The schema objects that the step made, altered or dropped, each with its SQL. */
  schema?: { type: string; name: string; before?: string; after?: string }[];
}
