import * as v from 'valibot';
import { isObject } from '../../base/json';
import { optionalText, texts } from './schema-parts';

/**
 * One database value, exact and safe to store as JSON. A plain number is an INTEGER when it is whole and a REAL when it
 * is not; the wrapped forms hold what that cannot: integers beyond 2^53, and whole or infinite REALs.
 * PostgreSQL adds truth values and JSON; its decimals are `real`, and any other type is the server's text.
 */
export type Cell =
  | null
  | string
  | number
  | boolean
  | { integer: string }
  | { real: string }
  /** Base64. */
  | { blob: string }
  /** Base64 of TEXT that is not valid UTF-8. */
  | { text: string }
  | { json: string };

const isCell = (value: unknown): boolean =>
  isObject(value)
    ? typeof (value.integer ?? value.real ?? value.blob ?? value.text ?? value.json) === 'string'
    : value === null || typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';

// Rows are checked by plain functions: schemas copy what they check, which is too slow for a million cells.
const areCells = (value: unknown): boolean => Array.isArray(value) && value.every(isCell);
const cells = v.custom<Cell[]>(areCells);
const hasVersions = (row: unknown): row is Record<string, unknown> =>
  isObject(row) &&
  (row.before === undefined || areCells(row.before)) &&
  (row.after === undefined || areCells(row.after));
const listOf = <Row>(isRow: (row: unknown) => boolean) =>
  v.custom<Row[]>((rows) => Array.isArray(rows) && rows.every(isRow));

export const cell = v.custom<Cell>(isCell);

/** By name with its sign, as in `:id` or `$user`. */
export const sqlParameters = v.record(v.string(), cell);

export const Rows = v.object({
  columns: texts,
  rows: listOf<Cell[]>(areCells),
  /** There were more rows than the limit. */
  more: v.boolean(),
});
export type Rows = v.InferOutput<typeof Rows>;

/** The net change to one row: no `before` is an insert, and no `after` is a delete. Values follow `columns`. */
export const RowChange = v.object({
  /** The rowid, or else the primary key. A row with neither has a digest, and a number that parts it from its equals. */
  key: cells,
  before: v.optional(cells),
  after: v.optional(cells),
});
export type RowChange = v.InferOutput<typeof RowChange>;

export const TableChanges = v.object({
  table: v.string(),
  columns: texts,
  rows: listOf<RowChange>((row) => hasVersions(row) && areCells(row.key)),
  /** The columns in which a row holds a secret of the call's. They are applied, and never shown or saved in a case. */
  secret: v.optional(texts),
});
export type TableChanges = v.InferOutput<typeof TableChanges>;

const SequencePosition = v.object({ last: v.string(), isCalled: v.boolean() });
export type SequencePosition = v.InferOutput<typeof SequencePosition>;

/**
 * How a step's rows came about on PostgreSQL, where apply leaves cascades and triggers to the server. Never shown.
 * When steps are merged their lists are joined, so a table or a sequence can be named twice.
 */
export const Journal = v.object({
  /** The rows that statements wrote themselves, in order. Values follow the table's columns. */
  direct: listOf<{ table: string } & Omit<RowChange, 'key'>>(
    (row) => hasVersions(row) && typeof row.table === 'string',
  ),
  /** How often a row of each table was written, by anything. */
  counts: v.array(v.object({ table: v.string(), inserted: v.number(), updated: v.number(), deleted: v.number() })),
  /** `name` is quoted, with its schema. */
  sequences: v.array(v.object({ name: v.string(), before: SequencePosition, after: SequencePosition })),
  truncated: texts,
});
export type Journal = v.InferOutput<typeof Journal>;

/** All that one step did to the data, cascades and triggers included. */
export const Changes = v.object({
  /** Includes the engine's own tables, which views leave out. */
  tables: v.array(TableChanges),
  journal: v.optional(Journal),
  /** The rows of the tables in which SQLite's virtual tables keep their data. They are replayed, and never shown. */
  storage: v.optional(v.array(TableChanges)),
  /** For what rows cannot replay, such as a change of schema: the snapshot of the database after the step. */
  snapshot: optionalText,
  /** The tables that changed and whose rows cannot be listed, such as a search index that holds no text. */
  unlisted: v.optional(texts),
  /** Only in merged steps: the rows that changed after `snapshot` was taken. `tables` lists them too. */
  afterSnapshot: v.optional(v.array(TableChanges)),
  /** The schema objects that the step made, altered or dropped, each with its SQL. */
  schema: v.optional(
    v.array(v.object({ type: v.string(), name: v.string(), before: optionalText, after: optionalText })),
  ),
});
export type Changes = v.InferOutput<typeof Changes>;

/** For one call, since a step is one line of a log. */
export const maxChangeMegabytes = 64;
