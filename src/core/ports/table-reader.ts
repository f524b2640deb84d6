import type { DataState } from '../log/data-state';
import type { Cell, TableChanges } from '../log/rows';
import type { TableInfo } from './table-info';

/** A value, or a part of a long one. */
export interface Excerpt {
  cell: Cell;
  /** The whole value's length, in UTF-16 units or in bytes. Present when the end is left out. */
  length?: number;
}

/**
 * NULL comes first, then numbers, then text by `sortableText`, then bytes. Rows that tie keep their keys' order. On a
 * server times keep their own order, and so do the texts of a large table that is read live.
 */
export interface Sort {
  column: string;
  descending: boolean;
}

export interface RowQuery {
  table: string;
  /** Only the rows that have a text or a number in which `searchPattern` finds this. Empty for all rows. */
  search: string;
  sort?: Sort;
  /**
   * What the step that led to the state did to this table. The rows that it deleted are listed where they stood, and
   * those that it changed are found by their old values too.
   */
  changes?: TableChanges;
  changesOnly?: boolean;
  /**
   * Which page: the one with this row, else the last; or the one with this change, counted from the end if negative.
   */
  at: { row: number } | { change: number };
  pageSize: number;
}

export type ListedRow =
  /** `id` stands for the row for as long as the state is the same. */
  | { id: number; cells: Excerpt[] }
  /** An index into the query's changes. */
  | { change: number };

export interface Listing {
  columns: string[];
  rows: ListedRow[];
  offset: number;
  /** The number of rows on all pages, deleted rows included. */
  total: number;
  /** Counting stopped at `total`, to spare the user's server. It goes further as the pages do. */
  hasMore?: true;
  /**
   * How many of those rows the step changed or deleted, how many it deleted, and how many changes precede this page.
   */
  changes: { total: number; deleted: number; before: number };
}

export interface CellAddress {
  table: string;
  id: number;
  column: number;
}

/** Reads tables for a person to look through. It never holds up a job, nor waits for one. */
export interface TableReader {
  tables(state: DataState): Promise<TableInfo[]>;
  /** Undefined if the signal is aborted. */
  list(state: DataState, query: RowQuery, signal: AbortSignal): Promise<Listing | undefined>;
  /** Up to `most` characters of a value, or of its bytes in hexadecimal. */
  value(state: DataState, address: CellAddress, most: number): Promise<Excerpt>;
  /** Frees what it holds, until it is next used. */
  release(): Promise<void>;
}
