import { isBigInteger, type Json, own } from '../../../base/json';
import type { Dialect } from '../../../data/sql/dialect';
import { type ChangeKind, isUpdate, type ListedRow, type Row, type Value } from '../case';
import { argumentMask, fits } from '../masks';
import type { ChangedRow, ChangedRows } from '../run/net-changes';
import { isLongDecimal } from '../run/run-data';
import { pairUp } from './pairing';

/** An expected row of any kind: `where` is about the row as it was, and `set` about the row as it is. */
export interface WantedRow {
  where: Row;
  set: Row;
  /** Its place in its list. */
  index: number;
}

/** The rows left over after matching: expected but missing, and found but not expected. */
export interface UnmatchedRows {
  list: ChangedRows;
  missing: WantedRow[];
  extra: ChangedRow[];
}

/** The calls' arguments, each with its name. */
export type Arguments = [name: string, value: Json][];
export type Equal = (wanted: Value, found: Value | undefined, column: string) => boolean;

const mostRenumbered = 500;

export function wantedRow(kind: ChangeKind, row: ListedRow, index: number): WantedRow {
  if (isUpdate(row)) return { where: row.where ?? {}, set: row.set, index };
  return kind === 'deleted' ? { where: row, set: {}, index } : { where: {}, set: row, index };
}

/** Rounds fractions, since the order of arithmetic changes their last digits. */
function comparable(value: Value | undefined): Value | undefined {
  if (typeof value === 'boolean') return Number(value);
  if (typeof value !== 'number') return value;
  // An integer too large for a number is read from YAML as text.
  if (isBigInteger(String(value))) return String(value);
  return Number.isInteger(value) ? value : Number(value.toPrecision(14));
}

function isMasked(value: Value | undefined): value is string {
  return typeof value === 'string' && value.includes('{{');
}

export function isSameValue(wanted: Value, found: Value | undefined, { isWrittenAs }: Dialect): boolean {
  if (comparable(wanted) === comparable(found)) return true;
  // A number can be written in quotes, to keep its digits. Text is no number, unless it has too many digits for one.
  const isText = typeof found === 'string' && (typeof wanted !== 'number' || isLongDecimal(found));
  const isQuoted = typeof found === 'number' && typeof wanted === 'string';
  if (!isWrittenAs || !(isText || isQuoted)) return false;
  return (
    (typeof wanted !== 'string' || !/^-?\d{1,9}(\.\d+)?$/.test(wanted) || isQuoted) &&
    isWrittenAs(wanted, String(found))
  );
}

/** Whether no other value, as `comparable` has it, can be the same. */
function hasOneSpelling(value: Value | undefined, { isWrittenAs }: Dialect): boolean {
  if (isMasked(value)) return false;
  if (!isWrittenAs || value === null || typeof value === 'boolean') return true;
  return typeof value === 'string' ? !/^-?\d/.test(value) : typeof value === 'number' && Math.abs(value) < 1e9;
}

export function valueMatcher(given: Arguments, dialect: Dialect): Equal {
  return (wanted, found) => {
    if (isSameValue(wanted, found, dialect)) return true;
    if (!isMasked(wanted) || found === null || found === undefined) return false;
    const filled = given.map(([name, value]) => wanted.replaceAll(argumentMask(name), () => String(value)));
    return [wanted, ...filled].some((text) => fits(String(found), text));
  };
}

/** An update may change no column that is not listed. */
export function wrongColumns(kind: ChangeKind, wanted: WantedRow, found: ChangedRow, equal: Equal): string[] {
  const unequal = (values: Row, row: Row): string[] =>
    Object.entries(values).flatMap(([column, value]) => (equal(value, own(row, column), column) ? [] : column));
  const unlisted = kind === 'updated' ? found.set.filter((column) => !Object.hasOwn(wanted.set, column)) : [];
  return [...unequal(wanted.where, found.before), ...unequal(wanted.set, found.after), ...unlisted];
}

export function unmatchedRowsOf(list: ChangedRows, wanted: WantedRow[], equal: Equal, dialect: Dialect): UnmatchedRows {
  // For speed, rows are compared only within buckets that agree on the columns which every expected row has unmasked.
  const plainIn = (side: 'where' | 'set'): string[] =>
    Object.keys(wanted[0]?.[side] ?? {}).filter((column) =>
      wanted.every((row) => Object.hasOwn(row[side], column) && hasOneSpelling(row[side][column], dialect)),
    );
  const [where, set] = [plainIn('where'), plainIn('set')];
  const buckets = new Map<string, [WantedRow[], ChangedRow[]]>();
  const bucketOf = (before: Row, after: Row): [WantedRow[], ChangedRow[]] => {
    const values = [...where.map((column) => own(before, column)), ...set.map((column) => own(after, column))];
    const key = JSON.stringify(values.map(comparable));
    const bucket = buckets.get(key) ?? [[], []];
    buckets.set(key, bucket);
    return bucket;
  };
  for (const row of wanted) bucketOf(row.where, row.set)[0].push(row);
  for (const row of list.rows) bucketOf(row.before, row.after)[1].push(row);
  const pairings = [...buckets.values()].map(([some, found]) =>
    pairUp(some, found, (one, other) => wrongColumns(list.kind, one, other, equal).length === 0),
  );
  const extra = new Set(pairings.flatMap((pairing) => pairing.extra));
  return {
    list,
    missing: pairings.flatMap(({ missing }) => missing),
    extra: list.rows.filter((row) => extra.has(row)),
  };
}

/** Whether the rows differ only in new rows' ids and references to them, as when calls come in another order. */
export function differOnlyInNewIds(all: UnmatchedRows[], equal: Equal): boolean {
  if (all.some(({ missing, extra }) => missing.length !== extra.length || extra.length > mostRenumbered)) return false;
  const renumbered = new Set<string>();
  const pairOff = ({ list, missing, extra }: UnmatchedRows): UnmatchedRows => {
    const id = list.kind === 'inserted' ? list.idColumn : undefined;
    const newIds = new Set(list.rows.map(({ after }) => id && after[id]));
    const alike: Equal = (wanted, found, column) =>
      equal(wanted, found, column) ||
      (column === id && newIds.has(wanted)) ||
      renumbered.has(JSON.stringify([wanted, found]));
    const { pairs, ...left } = pairUp(
      missing,
      extra,
      (one, other) => wrongColumns(list.kind, one, other, alike).length === 0,
    );
    if (id) for (const [{ set }, { after }] of pairs) renumbered.add(JSON.stringify([set[id], after[id]]));
    return { list, ...left };
  };
  let left = all;
  for (let known = -1; known < renumbered.size; left = left.map(pairOff)) known = renumbered.size;
  return left.every(({ missing }) => missing.length === 0);
}
