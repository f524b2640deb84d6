import type { Cell, TableChanges } from '../../../../core/log/rows';
import type { ApplyPlan, Presence } from '../../../../core/ports/engine';
import { mergeChanges } from '../../../merge-changes';
import type { Catalog } from '../../catalog/catalog';
import type { Drift } from '../source/drift';
import type { Lookup } from '../source/lookup';
import { columnNames, isSame } from '../source/tables';

/** By table with no key: how many equals each of its changed rows had before the first step. */
type KeylessCopies = Map<string, number[]>;

export function netChangesOf({ steps }: ApplyPlan): TableChanges[] {
  return mergeChanges(steps.flatMap(({ changes }) => changes ?? []))?.tables ?? [];
}

export async function keylessCopies(lookup: Lookup, catalog: Catalog, plan: ApplyPlan): Promise<KeylessCopies> {
  const copies: KeylessCopies = new Map();
  for (const { table, rows } of netChangesOf(plan)) {
    const relation = catalog.require(table);
    const contents = relation.key.length > 0 ? [] : rows.map(({ before, after }) => after ?? before ?? []);
    const found = await lookup.byKey(relation, contents);
    copies.set(
      table,
      found.map(({ length }) => length),
    );
  }
  return copies;
}

export async function presenceIn(
  lookup: Lookup,
  catalog: Catalog,
  plan: ApplyPlan,
  drift: Drift,
  copies?: KeylessCopies,
): Promise<Presence> {
  const versions = new Set<'found' | 'left' | 'other'>();
  for (const { table, columns, rows } of netChangesOf(plan)) {
    const relation = catalog.find(table);
    if (!relation || !isSame(columnNames(relation), columns)) return 'changed';
    if (!relation.isGranted) continue;
    const sides = rows.map(({ before, after }) =>
      [before, after].map((cells): Cell[] | undefined => cells && drift.row(table, cells)),
    );
    const today = await lookup.byKey(
      relation,
      sides.map(([before, after]) => after ?? before ?? []),
    );
    for (const [at, [before, after]] of sides.entries()) {
      const now = today[at] ?? [];
      const growth = now.length - (copies?.get(table)?.[at] ?? (after ? 0 : 1));
      if (relation.key.length === 0) versions.add((after ? growth > 0 : growth < 0) ? 'left' : 'found');
      else versions.add(isSame(now[0], after) ? 'left' : isSame(now[0], before) ? 'found' : 'other');
    }
  }
  if (versions.size === 0 || versions.has('left')) return 'present';
  return versions.has('found') ? 'undone' : 'changed';
}
