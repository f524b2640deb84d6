import type { Conflict, Refusal } from '../../core/database';
import { sameJson } from '../../core/json';
import { counted, t } from '../../core/l10n';
import type { Cell } from '../../core/rows';
import { type CellView, differingFirst, type RowView, rowText } from './row-changes';
import { differingViews, valueView } from './values';

export interface ConflictView {
  title: string;
  columns: string[];
  /** A version with no row is one in which the row is not there. */
  versions: { label: string; row?: RowView }[];
}

export function conflictView({
  step = '',
  tool = '',
  table,
  reason,
  columns,
  found,
  wanted,
  now,
  instead,
}: Conflict): ConflictView {
  const all: [string, Cell[] | undefined][] = [
    [t`The branch found`, found],
    [t`The branch left`, wanted],
    [t`The file has`, now],
  ];
  if (instead) all.push([t`The step would now leave`, instead]);
  const rows = all.flatMap(([, cells]) => (cells ? [cells] : []));
  // What the other program did counts for more than what the step does.
  const [ours, theirs] = instead ? [wanted ?? now, instead] : [found ?? wanted, now];
  const isCause = (at: number): boolean =>
    ours !== undefined && theirs !== undefined && !sameJson(ours[at], theirs[at]);
  const arranged = differingFirst(columns, isCause);
  const cellView = (cell: Cell, at: number): CellView => {
    const other = [theirs, ...rows].map((row) => row?.[at]).find((each) => each !== undefined && !sameJson(each, cell));
    return { ...(other === undefined ? valueView(cell) : differingViews(cell, other)[0]), differs: isCause(at) };
  };
  return {
    title: table ? t`${tool} [${step}]: a row of ${table} ${reason}` : `${tool} [${step}] ${reason}`,
    columns: arranged(columns),
    versions:
      rows.length > 0
        ? all.map(([label, cells]) => ({ label, row: cells && { cells: arranged(cells.map(cellView)) } }))
        : [],
  };
}

export function conflictSummary({ conflicts, more, isOwn }: Refusal): string {
  const remedy = isOwn
    ? t`The file has not changed: the branch's own rows break its rules. Correct the tool that wrote them and rerun its step, or save this branch as a new file.`
    : t`Redo the branch on today's data, or save it as a new file.`;
  return t`Nothing was written: ${counted(conflicts.length + more, 'conflict')} with the database file. ${remedy}`;
}

export function conflictText(outcome: Refusal): string {
  const lines = outcome.conflicts
    .map(conflictView)
    .flatMap(({ title, columns, versions }) => [
      `  ${title}`,
      ...versions.map(({ label, row }) => `    ${label}: ${row ? rowText(columns, row) : t`no such row`}`),
    ]);
  return [conflictSummary(outcome), ...lines].join('\n');
}
