import { cellText, describeChanges, userTables } from '../../core/cells';
import { sameJson } from '../../core/json';
import type { Cell, Changes, RowChange } from '../../core/rows';
import { summarize } from '../../core/text';

export interface CellView {
  /** Null stands for NULL, which is not the text "null". */
  text: string | null;
  /** Present when the step changed this cell. */
  before?: string | null;
}

export interface RowView {
  change?: 'added' | 'changed' | 'deleted';
  cells: CellView[];
}

export interface GridView {
  table: string;
  columns: string[];
  rows: RowView[];
  /** Changed rows that are not listed. */
  omitted: number;
}

export interface ChangesView {
  summary: string;
  tables: GridView[];
  schema: string[];
}

const fewColumns = 4;
const maxCellLength = 300;

function shown(cell: Cell): string | null {
  if (cell === null) return null;
  const text = cellText(cell);
  return text.length > maxCellLength ? summarize(text, maxCellLength) : text;
}

export function plainRow(cells: Cell[]): RowView {
  return { cells: cells.map((cell) => ({ text: shown(cell) })) };
}

export function changedRow({ before, after }: RowChange): RowView {
  if (!before || !after) return { ...plainRow(after ?? before ?? []), change: after ? 'added' : 'deleted' };
  const cells = after.map((cell, index): CellView => {
    const old = before[index] ?? null;
    return sameJson(old, cell) ? { text: shown(cell) } : { text: shown(cell), before: shown(old) };
  });
  return { change: 'changed', cells };
}

/** In a wide table, what an update changed must not be out of sight. The first column still says which row it is. */
function changedColumnsFirst(grid: GridView): GridView {
  if (grid.columns.length <= fewColumns) return grid;
  const rank = (index: number): number =>
    index === 0 ? 0 : grid.rows.some(({ cells }) => cells[index]?.before !== undefined) ? 1 : 2;
  const order = [...grid.columns.keys()].sort((a, b) => rank(a) - rank(b));
  const arranged = <T>(values: T[]): T[] => order.flatMap((index) => values.slice(index, index + 1));
  return {
    ...grid,
    columns: arranged(grid.columns),
    rows: grid.rows.map((row) => ({ ...row, cells: arranged(row.cells) })),
  };
}

export function changesView(changes: Changes | undefined, maxRowsPerTable = 50): ChangesView {
  return {
    summary: describeChanges(changes),
    tables: userTables(changes).map(({ table, columns, rows }) =>
      changedColumnsFirst({
        table,
        columns,
        rows: rows.slice(0, maxRowsPerTable).map(changedRow),
        omitted: Math.max(rows.length - maxRowsPerTable, 0),
      }),
    ),
    schema: (changes?.schema ?? []).map(({ type, name, after }) => after ?? `DROP ${type.toUpperCase()} ${name}`),
  };
}

/** One line for a changed row: every value of a new or deleted row, and the first and the changed ones otherwise. */
export function rowText(columns: string[], { change, cells }: RowView): string {
  const fields = cells.flatMap(({ text, before }, index) => {
    if (before !== undefined) return [`${columns[index]}: ${before ?? 'NULL'} → ${text ?? 'NULL'}`];
    return change === 'changed' && index > 0 ? [] : [`${columns[index]}: ${text ?? 'NULL'}`];
  });
  return fields.join(', ');
}
