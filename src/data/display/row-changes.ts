import { sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import { hiddenMark } from '../../base/secrets';
import type { Cell, Changes, RowChange, TableChanges } from '../../core/log/rows';
import { describeChanges, userTables } from '../cells';
import { differingViews, literalOf, type ValueView, valueView } from './values';

export interface CellView extends ValueView {
  /** Present when the step changed this cell. */
  before?: ValueView;
  /** In a table of a row's versions: they are not all alike here. */
  differs?: boolean;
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
  /** Some rows, or parts of values, are left out. */
  isPartial: boolean;
}

const marks = { added: '+', changed: '~', deleted: '-' };

export function plainRow(cells: Cell[]): RowView {
  return { cells: cells.map((cell) => valueView(cell)) };
}

export function changedRow({ before, after }: RowChange, isWhole = false): RowView {
  if (!before || !after)
    return {
      cells: (after ?? before ?? []).map((cell) => valueView(cell, isWhole)),
      change: after ? 'added' : 'deleted',
    };
  const cells = after.map((cell, index): CellView => {
    const old = before[index] ?? null;
    if (sameJson(old, cell)) return valueView(cell, isWhole);
    const [was, now] = differingViews(old, cell, isWhole);
    return { ...now, before: was };
  });
  return { change: 'changed', cells };
}

/** Moves the columns that differ to the front, where a wide table shows them. The first stays, to identify the row. */
export function differingFirst(columns: string[], differs: (at: number) => boolean): <T>(values: T[]) => T[] {
  const rank = (at: number): number => (at === 0 ? 0 : differs(at) ? 1 : 2);
  const order = [...columns.keys()].sort((a, b) => rank(a) - rank(b));
  return (values) => order.flatMap((at) => values.slice(at, at + 1));
}

function gridOf({ table, columns, rows: all, secret = [] }: TableChanges, maxRows: number): GridView {
  const hide = (cell: CellView, at: number): CellView =>
    secret.includes(columns[at] ?? '')
      ? { text: hiddenMark, ...(cell.before && { before: { text: hiddenMark } }) }
      : cell;
  const rows = all.slice(0, maxRows).map((row) => changedRow(row, maxRows === Number.POSITIVE_INFINITY));
  const reorder = differingFirst(columns, (at) => rows.some(({ cells }) => cells[at]?.before));
  return {
    table,
    columns: reorder(columns),
    rows: rows.map((row) => ({ ...row, cells: reorder(row.cells.map(hide)) })),
    omitted: all.length - rows.length,
  };
}

export function changesView(changes: Changes | undefined, maxRowsPerTable = 50): ChangesView {
  const tables = userTables(changes).map((table) => gridOf(table, maxRowsPerTable));
  const isCut = ({ whole, before }: CellView): boolean => (whole ?? before?.whole) !== undefined;
  return {
    summary: describeChanges(changes),
    tables,
    schema: (changes?.schema ?? []).map(({ type, name, after }) => after ?? `DROP ${type.toUpperCase()} ${name}`),
    isPartial: tables.some(({ rows, omitted }) => omitted > 0 || rows.some(({ cells }) => cells.some(isCut))),
  };
}

/** Every row, with every value in full. */
export function wholeChangesView(changes: Changes | undefined): ChangesView {
  return changesView(changes, Number.POSITIVE_INFINITY);
}

/** One line for a changed row: every value of a new or deleted row, and the first and the changed ones otherwise. */
export function rowText(columns: string[], { change, cells }: RowView): string {
  const fields = cells.flatMap((cell, index) => {
    const name = nameText(columns[index] ?? '');
    if (cell.before) return [`${name}: ${literalOf(cell.before)} → ${literalOf(cell)}`];
    return change === 'changed' && index > 0 ? [] : [`${name}: ${literalOf(cell)}`];
  });
  return fields.join(', ');
}

/** As plain text, a line for each row. */
export function changeLines({ schema, tables }: ChangesView): { text: string; change?: RowView['change'] }[] {
  return [
    ...schema.map((statement) => ({ text: statement.replace(/\s+/g, ' ') })),
    ...tables.flatMap(({ table, columns, rows, omitted }) => [
      ...rows.map(({ change = 'changed', cells }) => ({
        text: `${marks[change]} ${nameText(table)}: ${rowText(columns, { change, cells })}`,
        change,
      })),
      ...(omitted > 0 ? [{ text: t`and ${omitted} more in ${nameText(table)}` }] : []),
    ]),
  ];
}

function nameText(name: string): string {
  return literalOf(valueView(name));
}
