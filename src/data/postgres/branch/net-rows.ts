import { createHash } from 'node:crypto';
import { multisetDifference } from '../../../base/multiset';
import type { DataState } from '../../../core/log/data-state';
import type { Cell, RowChange, TableChanges } from '../../../core/log/rows';
import { keyIdentity } from '../../merge-changes';
import type { Relation } from '../catalog/catalog';

export type Write = Pick<RowChange, 'before' | 'after'>;

/** What a table's writes come to. A sum of its rows needs neither a key nor the order of the writes. */
export function netRows(relation: Relation, writes: Write[], state: DataState): TableChanges {
  const [olds, news] = [
    writes.map(({ before }) => before).filter((cells) => cells !== undefined),
    writes.map(({ after }) => after).filter((cells) => cells !== undefined),
  ];
  const [gone, come] = withoutCommon(olds, news);
  const columns = relation.columns.map(({ name }) => name);
  const places = relation.key.map((name) => columns.indexOf(name));
  const rows =
    places.length > 0 ? pairByKey(gone, come, places) : numberRows(gone, come, surplusIn(state, relation.name));
  return { table: relation.name, columns, rows };
}

/** Most often a row is written once, and then no old version is a new one. */
function withoutCommon(olds: Cell[][], news: Cell[][]): [Cell[][], Cell[][]] {
  const gone = multisetDifference(olds, news, identityOf);
  return [gone, gone.length === olds.length ? news : multisetDifference(news, olds, identityOf)];
}

function pairByKey(gone: Cell[][], come: Cell[][], places: number[]): RowChange[] {
  const rows = new Map<string | number, RowChange>();
  const note = (side: keyof Write, cells: Cell[]): void => {
    const key = places.map((at) => cells[at] ?? null);
    const identity = keyIdentity(key);
    const row = rows.get(identity) ?? { key };
    row[side] = cells;
    rows.set(identity, row);
  };
  for (const cells of gone) note('before', cells);
  for (const cells of come) note('after', cells);
  return [...rows.values()];
}

/**
 * Equal rows of a table with no key are told apart by a number. It counts from the snapshot, and so needs no scan: the
 * first one added is 1, and the first of the snapshot's to be deleted is 0.
 */
function numberRows(gone: Cell[][], come: Cell[][], surplus: Map<Cell | undefined, number>): RowChange[] {
  const keyOf = (cells: Cell[], change: 1 | -1): Cell[] => {
    const digest = digestOf(cells);
    const count = surplus.get(digest) ?? 0;
    surplus.set(digest, count + change);
    return [digest, Math.max(count, count + change)];
  };
  return [
    ...gone.map((before) => ({ key: keyOf(before, -1), before })),
    ...come.map((after) => ({ key: keyOf(after, 1), after })),
  ];
}

/** The key of a row that the state has, given how many equal rows follow it. */
export function keylessKeys(state: DataState, table: string): (cells: Cell[], equalsAfter: number) => Cell[] {
  const surplus = surplusIn(state, table);
  return (cells, equalsAfter) => [digestOf(cells), (surplus.get(digestOf(cells)) ?? 0) - equalsAfter];
}

function digestOf(cells: Cell[]): string {
  return createHash('sha256').update(identityOf(cells)).digest('base64url').slice(0, 22);
}

/** By digest: how many more such rows the state has than its snapshot. */
function surplusIn({ writes }: DataState, name: string): Map<Cell | undefined, number> {
  const surplus = new Map<Cell | undefined, number>();
  const tables = writes.flatMap(({ changes }) => changes.tables).filter(({ table }) => table === name);
  for (const {
    key: [digest],
    after,
  } of tables.flatMap(({ rows }) => rows))
    surplus.set(digest, (surplus.get(digest) ?? 0) + (after ? 1 : -1));
  return surplus;
}

function identityOf(cells: Cell[]): string {
  return JSON.stringify(cells);
}
