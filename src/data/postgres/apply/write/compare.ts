import { t } from '../../../../base/l10n';
import { multisetDifference } from '../../../../base/multiset';
import type { Cell } from '../../../../core/log/rows';
import type { Conflict } from '../../../../core/ports/engine';
import { extraReason, missingReason } from '../../../apply/conflicts';
import type { DriftedRow } from '../source/drift';
import { momentOf } from '../source/moments';
import { type Counts, sumOf } from '../source/rerun';
import type { Source } from '../source/source';
import { columnNames, identityOf, isSame, keyOf, type Table } from '../source/tables';
import { type ApprovedRow, type ApprovedTable, isDirect } from './approved-rows';

/* Compares what has been written since the open savepoint with what was approved. */

/** Whether a value may stand in place of the approved one. */
type Allowance = (table: Table, row: ApprovedRow, at: number, written: Cell) => boolean;

export interface Comparison {
  conflicts: Conflict[];
  /** Rows that triggers add, with other values than the branch's. */
  effects: Conflict[];
  /** Every value that a statement wrote is the approved one, but for those that the source sets in any case. */
  isExact: boolean;
  /** One of them differs where it may not. */
  isOverridden: boolean;
  written: DriftedRow[];
}

export async function compareRows(source: Source, approved: ApprovedTable[], allows: Allowance): Promise<Comparison> {
  const result: Comparison = { conflicts: [], effects: [], isExact: true, isOverridden: false, written: [] };
  for (const each of approved) {
    const { table } = each;
    const conflict = (row: ApprovedRow, reason: string, instead?: Cell[]): Conflict => {
      const { before, after } = row;
      return {
        table: table.name,
        columns: columnNames(table),
        reason,
        found: before,
        wanted: after,
        now: before,
        instead,
      };
    };
    for (const row of await survivors(source, each)) result.conflicts.push(conflict(row, missingReason(row)));
    for (const [row, written] of await pairUp(source, each, allows)) {
      if (!written) {
        result.conflicts.push(conflict(row, missingReason(row)));
        continue;
      }
      const differing = differences(row, written);
      const refused = differing.filter((at) => !allows(table, row, at, written[at] ?? null));
      const isOverridden = refused.some((at) => isDirect(row, at));
      result.isOverridden ||= isOverridden;
      const list = row.before || isOverridden ? result.conflicts : result.effects;
      if (refused.length > 0) list.push(conflict(row, t`would now get other values`, written));
      if (differing.some((at) => isDirect(row, at) && !isSetBySource(source, table, row, at, written)))
        result.isExact = false;
      result.written.push({ table: table.name, approved: row.inBranch ?? [], written });
    }
  }
  return result;
}

function isSetBySource({ roles }: Source, table: Table, row: ApprovedRow, at: number, written: Cell[]): boolean {
  const isStamp = row.before && table.stamped.includes(table.columns[at]?.name ?? '') && momentOf(written[at]);
  return Boolean(isStamp) || roles.explain(row.after?.[at] ?? null, written[at] ?? null);
}

/** Rows say more than counts do, so a shortfall is reported by its rows if it can be. */
export function conflictsIn({ conflicts }: Comparison, expected: Counts, actual: Counts): Conflict[] {
  return [...conflicts, ...countConflicts(expected, actual, conflicts.length === 0)];
}

/** The writes beyond the expected ones. With `orFewer`, those that are lacking too. */
export function countConflicts(expected: Counts, actual: Counts, orFewer: boolean): Conflict[] {
  const negated = expected.map(({ table, inserted, updated, deleted }) => ({
    table,
    inserted: -inserted,
    updated: -updated,
    deleted: -deleted,
  }));
  return sumOf([...actual, ...negated]).flatMap(({ table, inserted, updated, deleted }) => {
    const kinds = [
      [inserted, { after: [] }],
      [updated, { before: [], after: [] }],
      [deleted, { before: [] }],
    ] satisfies [number, ApprovedRow][];
    return kinds.flatMap(([amount, kind]) =>
      amount > 0 || (amount < 0 && orFewer)
        ? { table, columns: [], reason: amount > 0 ? extraReason(kind) : missingReason(kind) }
        : [],
    );
  });
}

/** The rows that should be gone, and are not. */
async function survivors({ lookup }: Source, { table, rows, copies }: ApprovedTable): Promise<ApprovedRow[]> {
  const deleted = rows.filter(({ after }) => !after);
  const olds = new Map(deleted.map(({ before = [] }) => [identityOf(before), before]));
  const found = await lookup.byKey(table, [...olds.values()]);
  const gone = [...olds].flatMap(([identity, before], at): ApprovedRow[] =>
    Array(Math.max(0, (copies.get(identity) ?? 0) - (found[at]?.length ?? 0))).fill({ before }),
  );
  return multisetDifference(deleted, gone, ({ before }) => identityOf(before));
}

/** Finds what became of each changed or added row. An added row can have another key now, or none. */
async function pairUp(
  { lookup }: Source,
  { table, rows }: ApprovedTable,
  allows: Allowance,
): Promise<Map<ApprovedRow, Cell[] | undefined>> {
  const kept = rows.filter(({ after }) => after);
  const pairs = new Map<ApprovedRow, Cell[] | undefined>(kept.map((row) => [row, undefined]));
  const afters = table.key.length > 0 ? kept.map(({ after = [] }) => after) : [];
  let free = (await lookup.byKey(table, afters, { written: true })).flat();
  const lacking = kept.length - free.length;
  if (lacking > 0 && kept.some(({ before }) => !before)) {
    const known = new Set(free.map(identityOf));
    free = [...free, ...(await lookup.written(table, lacking, (cells) => !known.has(identityOf(cells))))];
  }
  const pairBy = (those: ApprovedRow[], groupOf: (cells: Cell[]) => unknown, mustFit = false): void => {
    const groups = new Map<string, Cell[][]>();
    for (const cells of free.toReversed()) {
      const name = identityOf(groupOf(cells));
      if (!groups.get(name)?.push(cells)) groups.set(name, [cells]);
    }
    for (const row of those.filter((each) => !pairs.get(each))) {
      const group = groups.get(identityOf(groupOf(row.after ?? []))) ?? [];
      const place = group.findLastIndex(
        (cells) => !mustFit || differences(row, cells).every((at) => allows(table, row, at, cells[at] ?? null)),
      );
      if (place >= 0) pairs.set(row, group.splice(place, 1)[0]);
    }
    const used = new Set(pairs.values());
    free = free.filter((cells) => !used.has(cells));
  };
  const [changed, added] = [kept.filter(({ before }) => before), kept.filter(({ before }) => !before)];
  pairBy(changed, (cells) => keyOf(table, cells));
  pairBy(added, (cells) => cells);
  pairBy(added, () => 'any', true);
  pairBy(added, (cells) => keyOf(table, cells));
  pairBy(added, () => 'any');
  return pairs;
}

function differences({ after = [] }: ApprovedRow, written: Cell[]): number[] {
  return [...after.keys()].filter((at) => !isSame(after[at], written[at]));
}
