import { createHash } from 'node:crypto';
import { cellText } from '../../core/cells';
import { excerpts, type RowDifference, type TableDifference } from '../../core/data-difference';
import type { Cell } from '../../core/rows';
import { identityOf } from '../values';

/** Visits, the same way each time, the rows that the other state may lack. Rows with one `name` are one row. */
export type RowSource = (visit: (values: Cell[], name: string) => void) => void;

export interface TableSources {
  table: string;
  columns: string[];
  first: RowSource;
  second: RowSource;
}

const maxCellLength = 300;
const digestLength = 44;

/**
 * Rows with equal values cancel out, wherever they are stored, so the order of two inserts makes no difference. The
 * sources are read twice so that only the listed rows are ever held whole.
 */
export function matchRows({ table, columns, first, second }: TableSources, maxRows: number): TableDifference {
  const surplus = new Map<string, number>();
  const tally = (digest: string, by: number): void => {
    const amount = (surplus.get(digest) ?? 0) + by;
    if (amount === 0) surplus.delete(digest);
    else surplus.set(digest, amount);
  };
  const isLeftOver = (values: Cell[], sign: 1 | -1): boolean => {
    const digest = digestOf(values);
    if (Math.sign(surplus.get(digest) ?? 0) !== sign) return false;
    tally(digest, -sign);
    return true;
  };
  first((values) => tally(digestOf(values), 1));
  second((values) => tally(digestOf(values), -1));
  const counts = { onlyFirst: 0, onlySecond: 0, changed: 0 };
  if (surplus.size === 0) return { table, columns, ...counts, rows: [] };

  const inFirst: RowDifference[] = [];
  const inSecond: RowDifference[] = [];
  const unpaired = new Map<string, RowDifference | undefined>();
  first((values, name) => {
    if (!isLeftOver(values, 1)) return;
    counts.onlyFirst++;
    const row = inFirst.length < maxRows ? { first: values } : undefined;
    if (row) inFirst.push(row);
    unpaired.set(name, row);
  });
  second((values, name) => {
    if (!isLeftOver(values, -1)) return;
    const row = unpaired.get(name);
    if (row) row.second = values;
    if (unpaired.delete(name)) {
      counts.onlyFirst--;
      counts.changed++;
    } else if (counts.onlySecond++ < maxRows) inSecond.push({ second: values });
  });
  // Neither side may crowd the other out of the list.
  const fromFirst = inFirst.slice(0, Math.max(Math.ceil(maxRows / 2), maxRows - inSecond.length));
  return { table, columns, ...counts, rows: [...fromFirst, ...inSecond].slice(0, maxRows).map(listed) };
}

/** For a row whose primary key is not known. Two branches give one rowid to unrelated rows, so that is not enough. */
export function nameByPlace(key: Cell[], values: Cell[]): string {
  return digestOf([...key, values[0] ?? null]);
}

function digestOf(values: Cell[]): string {
  const identity = identityOf(values);
  return identity.length <= digestLength ? identity : createHash('sha256').update(identity).digest('base64');
}

function listed({ first, second }: RowDifference): RowDifference {
  const row: RowDifference = { ...(first && { first: [...first] }), ...(second && { second: [...second] }) };
  for (const [at, cell] of (first ?? second ?? []).entries()) {
    const other = second ? (second[at] ?? null) : cell;
    if (identityOf([cell]) !== identityOf([other])) row.differs = [...(row.differs ?? []), at];
    const texts = [cellText(cell), cellText(other)] as const;
    const [one, two] = excerpts(...texts, maxCellLength);
    if (row.first && texts[0].length > maxCellLength) row.first[at] = one;
    if (row.second && texts[1].length > maxCellLength) row.second[at] = two;
    if (texts.some((text) => text.length > maxCellLength)) row.cut = true;
  }
  return row;
}
