import { own } from '../../../base/json';
import { counted, formatNumber, t } from '../../../base/l10n';
import { hiddenMark } from '../../../base/secrets';
import { excerpts } from '../../../core/ports/data-difference';
import type { Row } from '../case';
import type { ChangedRow, ChangedRows } from '../run/net-changes';
import type { WantedRow } from './rows';

const mostRows = 5;

export function countMessage({ table, kind, rows }: ChangedRows, expected: number): string {
  const [got, wanted] = [counted(rows.length, 'row'), formatNumber(expected)];
  if (kind === 'inserted') return t`The calls inserted ${got} into ${table}, and the case expects ${wanted}.`;
  return kind === 'updated'
    ? t`The calls updated ${got} of ${table}, and the case expects ${wanted}.`
    : t`The calls deleted ${got} from ${table}, and the case expects ${wanted}.`;
}

export function valueMessage(list: ChangedRows, wanted: WantedRow, found: ChangedRow, [column = '']: string[]): string {
  const { table, kind, secret } = list;
  const isOtherRow = kind === 'deleted' || (Object.hasOwn(wanted.where, column) && !found.set.includes(column));
  if (isOtherRow) {
    const [got, want] = [picked(found.before, found.where, secret), wanted.where].map((row) => pairsOf(row).join(', '));
    return t`The calls changed another row of ${table}: ${got ?? ''}, and the case expects ${want ?? ''}.`;
  }
  const shown = (row: Row): string => JSON.stringify(own(row, column) ?? null);
  const isListed = Object.hasOwn(wanted.set, column);
  const [got, want] = excerpts(
    shown(picked(found.after, [column], secret)),
    shown(isListed ? wanted.set : picked(found.before, [column], secret)),
    80,
  );
  return isListed
    ? t`${table}.${column} is ${got}, and the case expects ${want}.`
    : t`${table}.${column} changed from ${want} to ${got}, and the case expects no such change.`;
}

export function wantedLines(rows: WantedRow[]): string[] {
  return linesOf(rows, (row) => row);
}

export function foundLines({ secret }: ChangedRows, rows: ChangedRow[]): string[] {
  return linesOf(rows, ({ before, after, where, set }) => ({
    where: picked(before, where, secret),
    set: picked(after, set, secret),
  }));
}

function picked(row: Row, columns: string[], secret: string[]): Row {
  const cellOf = (column: string): Row[string] => own(row, column) ?? null;
  return Object.fromEntries(
    columns.map((column) => [column, secret.includes(column) && cellOf(column) !== null ? hiddenMark : cellOf(column)]),
  );
}

function pairsOf(row: Row): string[] {
  return Object.entries(row).map(([column, value]) => `${column}: ${JSON.stringify(value)}`);
}

/** A line for each value, so that a narrow diff still shows the one that differs. */
function linesOf<T>(rows: T[], partsOf: (row: T) => Pick<WantedRow, 'where' | 'set'>): string[] {
  const lines = rows.slice(0, mostRows).flatMap((row) => {
    const { where, set } = partsOf(row);
    const name = pairsOf(where).join(', ');
    return [`  ${name ? t`row ${name}` : t`row`}`, ...pairsOf(set).map((pair) => `    ${pair}`)];
  });
  return rows.length > mostRows ? [...lines, `  ${t`… and ${formatNumber(rows.length - mostRows)} more`}`] : lines;
}
