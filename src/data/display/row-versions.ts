import { sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import type { Cell } from '../../core/log/rows';
import { type CellView, differingFirst, type RowView, rowText } from './row-changes';
import { differingViews, valueView } from './values';

/** Several versions of one row, with what differs first and marked. */
export interface RowVersions {
  title: string;
  columns: string[];
  /** A version with no row is one in which the row is not there. */
  versions: { label: string; row?: RowView }[];
}

type Row = Cell[] | undefined;

/** The last argument is the two versions whose difference matters most. */
export function rowVersions(
  title: string,
  columns: string[],
  all: [label: string, row: Row][],
  [ours, theirs]: [Row, Row],
): RowVersions {
  const rows = all.flatMap(([, cells]) => (cells ? [cells] : []));
  const differsAt = (at: number): boolean =>
    ours !== undefined && theirs !== undefined && !sameJson(ours[at], theirs[at]);
  const reorder = differingFirst(columns, differsAt);
  const cellView = (cell: Cell, at: number): CellView => {
    const other = [theirs, ...rows].map((row) => row?.[at]).find((each) => each !== undefined && !sameJson(each, cell));
    return { ...(other === undefined ? valueView(cell) : differingViews(cell, other)[0]), differs: differsAt(at) };
  };
  const versions = all.map(([label, cells]) => ({ label, row: cells && { cells: reorder(cells.map(cellView)) } }));
  return { title, columns: reorder(columns), versions: rows.length > 0 ? versions : [] };
}

export function versionLines({ title, columns, versions }: RowVersions): string[] {
  return [
    `  ${title}`,
    ...versions.map(({ label, row }) => `    ${label}: ${row ? rowText(columns, row) : t`no such row`}`),
  ];
}
