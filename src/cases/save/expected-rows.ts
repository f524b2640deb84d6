import { callsIn, type TurnStory } from '../../conversation/views/story';
import { cellText, userTables } from '../../core/cells';
import type { TableInfo } from '../../core/database';
import { own, sameJson } from '../../core/json';
import { counted, t } from '../../core/l10n';
import { mergeChanges } from '../../core/merge-changes';
import type { Cell, RowChange, TableChanges } from '../../core/rows';
import { secretColumns } from '../../core/secret-values';
import type { Secrets } from '../../core/secrets';
import { quoteIdentifier } from '../../core/sql-text';
import type { ClockTest } from '../clock';
import { proseIn } from './expected';

const maxRowsPerTable = 10;
const maxValueLength = 200;

export function changesIn(turns: TurnStory[]): TableChanges[] {
  return userTables(mergeChanges(callsIn(turns).flatMap(({ record }) => record?.changes ?? [])));
}

function literal(cell: Cell): string {
  if (typeof cell === 'string') return `'${cell.replaceAll("'", "''")}'`;
  return cell && typeof cell === 'object' && 'text' in cell ? `CAST(${cellText(cell)} AS TEXT)` : cellText(cell);
}

/** Queries that show what the turns did to the data. `samples` are other runs, which tell what is random. */
export function rowQueries(
  turns: TurnStory[],
  samples: TurnStory[][],
  isFromClock: ClockTest,
  tables: TableInfo[],
  plainNames: ReadonlySet<string>,
  secrets: Secrets,
): { queries: string[]; notes: string[] } {
  const [prose, others] = [proseIn(turns), samples.map(changesIn)];
  const name = (text: string): string => (plainNames.has(text) ? text : quoteIdentifier(text));
  const queries: string[] = [];
  const notes: string[] = [];
  const varying = new Set<string>();
  for (const { table, columns, rows, secret = [] } of changesIn(turns)) {
    const info = tables.find((each) => each.name === table);
    if (!info || !columns.every((column) => info.columns.some((each) => each.name === column))) continue;
    const unshared = [...secret, ...(own(secretColumns([info]), table) ?? [])];
    const versions = others.map((changes) => changes.find((each) => each.table === table)?.rows ?? []);
    const differs = (pick: (row: RowChange) => unknown): boolean =>
      versions.some((version) => !sameJson(version.map(pick), versions[0]?.map(pick)));
    const isSteady = columns.map((column, at) => {
      const isClock = ({ before, after }: RowChange): boolean =>
        after !== undefined && !sameJson(before?.[at], after[at]) && isFromClock(cellText(after[at] ?? null));
      const varies = differs(({ before, after }) => (after ?? before)?.[at]) || rows.some(isClock);
      if (varies) varying.add(`${table}.${column}`);
      return !varies;
    });
    const keys = columns.flatMap((column, at) =>
      info.columns.find((each) => each.name === column)?.primaryKey ? at : [],
    );
    const count = `SELECT count(*) FROM ${name(table)}`;
    for (const { before, after, key } of rows.slice(0, maxRowsPerTable)) {
      const cells = after ?? before ?? [];
      const where = (among: number[]): string =>
        among
          .map((at) => `${name(columns[at] ?? '')} ${cells[at] === null ? 'IS' : '='} ${literal(cells[at] ?? null)}`)
          .join(' AND ');
      const isUsable = (at: number): boolean => {
        const text = cellText(cells[at] ?? null);
        const isSecret = unshared.includes(columns[at] ?? '') || secrets.hide(text) !== text;
        return isSteady[at] === true && !isSecret && !prose.has(cells[at] ?? null) && text.length <= maxValueLength;
      };
      const usable = [...columns.keys()].filter(isUsable);
      const byRowid = keys.length === 0 && before && !differs((row) => row.key) && `rowid = ${literal(key[0] ?? null)}`;
      const place = keys.length > 0 && keys.every(isUsable) ? where(keys) : byRowid;
      const shown = usable.filter((at) => after && !keys.includes(at) && !sameJson(before?.[at], after[at]));
      const list = shown.map((at) => name(columns[at] ?? '')).join(', ');
      if (place && list) queries.push(`SELECT ${list} FROM ${name(table)} WHERE ${place}`);
      else if (place || usable.length > 0) queries.push(`${count} WHERE ${place || where(usable)}`);
    }
    if (!differs(() => null)) queries.push(count);
    if (rows.length > maxRowsPerTable) {
      notes.push(
        t`${counted(rows.length, 'row')} of ${table} changed. The case checks the first ${maxRowsPerTable}, and the total.`,
      );
    }
  }
  if (varying.size > 0) {
    notes.push(
      t`These columns look random or taken from the clock, so they are not checked: ${[...varying].join(', ')}.`,
    );
  }
  return { queries: [...new Set(queries)], notes };
}
