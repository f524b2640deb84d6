import type { Cell, Changes } from '../log/rows';

/** A row that two states do not share. With both `first` and `second`, it is one row with other values. */
export interface RowDifference {
  first?: Cell[];
  second?: Cell[];
  /** For a row that both have: the indexes of the columns that differ. */
  differs?: number[];
  /** A long value is given as an excerpt of its text. */
  cut?: true;
}

export interface TableDifference {
  table: string;
  /** Those of both states. Where a state lacks a column, its rows have NULL there. */
  columns: string[];
  /** These count every row, listed or not. */
  onlyFirst: number;
  onlySecond: number;
  changed: number;
  rows: RowDifference[];
}

export interface DataDifference {
  tables: TableDifference[];
  /** `before` is the first state's SQL, and `after` the second's. */
  schema: NonNullable<Changes['schema']>;
  /** `table` is empty when no table was compared. */
  notCompared: { table: string; reason: string }[];
}

const excerptLead = 40;

/** Cuts two texts at the same place, so that both excerpts show their first difference. */
export function excerpts(first: string, second: string, length: number): [string, string] {
  let same = 0;
  if (first !== second) while (first[same] === second[same]) same++;
  const start = same > length - excerptLead && Math.max(first.length, second.length) > length ? same - excerptLead : 0;
  const cut = (text: string): string => {
    // Half of a surrogate pair is no character.
    const kept = text.slice(start, start + length).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
    return `${start > 0 ? '…' : ''}${kept}${text.length > start + length ? '…' : ''}`;
  };
  return [cut(first), cut(second)];
}
