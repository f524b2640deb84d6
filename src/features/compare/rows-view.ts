import { counted, t } from '../../base/l10n';
import { joinFacts } from '../../base/text';
import { type DiffLine, diffTexts } from '../../base/text-diff';
import type { Cell } from '../../core/log/rows';
import type { RowDifference, TableDifference } from '../../core/ports/data-difference';
import { type CellView, differingFirst } from '../../data/display/row-changes';
import { differingViews, valueView } from '../../data/display/values';
import type { Comparison, DataOutcome } from './comparison';

/** One branch's version of a row. */
interface RowVersion {
  letter: 'A' | 'B';
  cells: CellView[];
}

export interface TableView {
  table: string;
  summary: string;
  columns: string[];
  rows: RowVersion[][];
  omitted?: string;
}

export interface RowsView {
  /** Present when there is nothing to list. */
  summary?: string;
  notices: string[];
  schema: { title: string; lines: DiffLine[] }[];
  tables: TableView[];
}

export function rowsView({ first, second }: Comparison, outcome: DataOutcome): RowsView {
  if ('error' in outcome)
    return { notices: [t`The rows cannot be compared. ${outcome.error}`], schema: [], tables: [] };
  const { tables, schema, notCompared } = outcome;
  const whole = notCompared.find(({ table }) => !table);
  if (whole) return { notices: [t`The rows were not compared: ${whole.reason}.`], schema: [], tables: [] };
  const notices = notCompared.map(({ table, reason }) => t`${table} was not compared: ${reason}.`);
  if (first.data.snapshot !== second.data.snapshot && tables.length + schema.length > 0) {
    notices.push(t`The branches began from different data, so some of this may not be the agent's doing.`);
  }
  const hasData = [first, second].some(({ data }) => data.snapshot !== null || data.writes.length > 0);
  const sameness =
    notCompared.length > 0 ? t`The other tables have the same rows.` : t`Every table has the same rows in both.`;
  return {
    summary: tables.length > 0 ? undefined : hasData ? sameness : t`Neither branch has a database.`,
    notices,
    schema: schema.map(({ name, before, after }) => ({
      title: !before ? t`Schema: only B has ${name}` : after ? t`Schema: ${name}` : t`Schema: only A has ${name}`,
      lines: diffTexts(before ?? '', after ?? ''),
    })),
    tables: tables.map(tableView),
  };
}

function tableView({ table, columns, onlyFirst, onlySecond, changed, rows }: TableDifference): TableView {
  const total = onlyFirst + onlySecond + changed;
  const differing = new Set(rows.flatMap(({ differs = [] }) => differs));
  const arranged = differingFirst(columns, (at) => differing.has(at));
  const order = arranged([...columns.keys()]);
  return {
    table,
    summary: joinFacts([
      changed > 0 && t`${counted(changed, 'row')} with other values`,
      onlyFirst > 0 && t`${counted(onlyFirst, 'row')} only in A`,
      onlySecond > 0 && t`${counted(onlySecond, 'row')} only in B`,
    ]),
    columns: arranged(columns),
    rows: rows.map((row) => versionsOf(row, order)),
    omitted: total > rows.length ? t`Not listed: ${counted(total - rows.length, 'row')}.` : undefined,
  };
}

function versionsOf({ first, second, differs = [] }: RowDifference, order: number[]): RowVersion[] {
  const version = (letter: RowVersion['letter'], cells: Cell[] | undefined, others: Cell[] = []): RowVersion[] => {
    if (!cells) return [];
    const cellView = (at: number): RowVersion['cells'][number] => {
      const [cell = null, other = null] = [cells[at], others[at]];
      return differs.includes(at) ? { ...differingViews(cell, other)[0], differs: true } : valueView(cell);
    };
    return [{ letter, cells: order.map(cellView) }];
  };
  return [...version('A', first, second), ...version('B', second, first)];
}
