import { createHash } from 'node:crypto';
import { multisetDifference } from '../../base/multiset';
import type { Cell } from '../../core/log/rows';
import { excerpts, type RowDifference, type TableDifference } from '../../core/ports/data-difference';
import { cellText } from '../cells';

/** Visits the rows that the other state may lack, always in the same order. Rows with one `name` are one row. */
export type RowScan = (visit: (read: () => { values: Cell[]; name: string }) => void) => void;

/** A row without its values, which are read again only if it is listed. */
interface RowDigest {
  at: number;
  digest: string;
  name: string;
}

export interface TableSources {
  table: string;
  columns: string[];
  first: RowScan;
  second: RowScan;
}

const maxCellLength = 20_000;
const digestLength = 44;

/** Rows with equal values cancel out, wherever they are stored, so the order of two inserts makes no difference. */
export function matchRows({ table, columns, first, second }: TableSources, maxRows: number): TableDifference {
  const [ones, others] = [digestsIn(first), digestsIn(second)];
  const unpaired = new Set(multisetDifference(others, ones, ({ digest }) => digest));
  const byName = new Map([...unpaired].map((row) => [row.name, row]));
  const inFirst = multisetDifference(ones, others, ({ digest }) => digest).map((row) => {
    const counterpart = byName.get(row.name);
    return { first: row.at, second: counterpart && unpaired.delete(counterpart) ? counterpart.at : undefined };
  });
  const inSecond = [...unpaired].slice(0, maxRows).map(({ at }) => ({ first: undefined, second: at }));
  const changed = inFirst.filter((pair) => pair.second !== undefined).length;

  const pairs = fairShare<{ first?: number; second?: number }>(inFirst, inSecond, maxRows);
  const firstRows = valuesAt(first, new Set(pairs.flatMap((pair) => pair.first ?? [])));
  const secondRows = valuesAt(second, new Set(pairs.flatMap((pair) => pair.second ?? [])));
  const rows = pairs.map((pair) => listed({ first: firstRows.get(pair.first), second: secondRows.get(pair.second) }));
  return { table, columns, onlyFirst: inFirst.length - changed, onlySecond: unpaired.size, changed, rows };
}

/** Neither side may crowd the other out of the list. */
export function fairShare<Pair>(inFirst: Pair[], inSecond: Pair[], maxRows: number): Pair[] {
  const room = Math.max(Math.ceil(maxRows / 2), maxRows - inSecond.length);
  return [...inFirst.slice(0, room), ...inSecond].slice(0, maxRows);
}

function digestsIn(source: RowScan): RowDigest[] {
  const digests: RowDigest[] = [];
  source((read) => {
    const { values, name } = read();
    digests.push({ at: digests.length, digest: digestOf(values), name });
  });
  return digests;
}

function valuesAt(source: RowScan, wanted: Set<number>): Map<number | undefined, Cell[]> {
  const found = new Map<number | undefined, Cell[]>();
  let at = 0;
  if (wanted.size > 0) {
    source((read) => {
      if (wanted.has(at)) found.set(at, read().values);
      at++;
    });
  }
  return found;
}

/** For a row whose primary key is not known. Two branches give one rowid to unrelated rows, so that is not enough. */
export function nameByPlace(key: Cell[], values: Cell[]): string {
  return digestOf([...key, values[0] ?? null]);
}

function digestOf(values: Cell[]): string {
  const identity = JSON.stringify(values);
  return identity.length <= digestLength ? identity : createHash('sha256').update(identity).digest('base64');
}

/** With the columns that differ, and its long values cut. */
export function listed({ first, second }: RowDifference): RowDifference {
  const row: RowDifference = { ...(first && { first: [...first] }), ...(second && { second: [...second] }) };
  for (const [at, cell] of (first ?? second ?? []).entries()) {
    const other = second ? (second[at] ?? null) : cell;
    if (JSON.stringify([cell]) !== JSON.stringify([other])) row.differs = [...(row.differs ?? []), at];
    const texts = [cellText(cell), cellText(other)] as const;
    const [one, two] = excerpts(...texts, maxCellLength);
    if (row.first && texts[0].length > maxCellLength) row.first[at] = one;
    if (row.second && texts[1].length > maxCellLength) row.second[at] = two;
    if (texts.some((text) => text.length > maxCellLength)) row.cut = true;
  }
  return row;
}
