import { t } from '../../../../base/l10n';
import type { Cell } from '../../../../core/log/rows';
import type { Conflict } from '../../../../core/ports/engine';
import type { Write } from '../../branch/net-rows';
import type { Source } from '../source/source';
import { columnNames, identityOf, isSame, keyOf, pick, type Table } from '../source/tables';

/** How many of a row the table has, by the row's identity. */
export type Copies = Map<string, number>;

/** Finds the rows that are to be changed or deleted, and reports those that are not as the branch found them. */
export async function locate(
  { lookup }: Source,
  table: Table,
  writes: Write[],
  lock: boolean,
): Promise<{ conflicts: Conflict[]; copies: Copies }> {
  const olds = new Map(writes.flatMap(({ before }) => (before ? [[identityOf(before), before] as const] : [])));
  // Locking a row takes UPDATE, which a role that only deletes, or leaves a table to triggers, may lack.
  const found = await lookup.byKey(
    table,
    [...olds.values()],
    lock && table.may.UPDATE ? { lock: 'NO KEY UPDATE' } : {},
  );
  const today = new Map([...olds.keys()].map((identity, at) => [identity, found[at] ?? []]));
  const copies: Copies = new Map([...today].map(([identity, rows]) => [identity, rows.length]));
  const conflicts = writes.flatMap(({ before, after }): Conflict | [] => {
    const now = before && today.get(identityOf(before))?.pop();
    if (isSame(now, before)) return [];
    const versions = { table: table.name, columns: columnNames(table), found: before, wanted: after, now };
    if (table.key.length === 0) return { ...versions, reason: t`was changed or deleted by another program` };
    return { ...versions, reason: now ? t`was changed by another program` : t`was deleted by another program` };
  });
  return { conflicts, copies };
}

/** `released` are the keys of the rows that the plan changes, which may give their values up. */
export async function takenValues(
  { lookup }: Source,
  table: Table,
  writes: Write[],
  released: Set<string>,
): Promise<Conflict[]> {
  const conflicts = new Map<Write, Conflict>();
  for (const columns of table.uniques) {
    const valuesOf = (cells: Cell[] = []): Cell[] => pick(table, columns, cells);
    const fresh = writes.filter(({ before, after }) => after && !isSame(valuesOf(before), valuesOf(after)));
    const holders = await lookup.byColumns(
      table,
      columns,
      fresh.map(({ after }) => valuesOf(after)),
    );
    const reason = columns.every((name) => table.key.includes(name))
      ? t`has a key that a row of the database has taken`
      : t`has a unique value that a row of the database has taken (${columns.join(', ')})`;
    for (const [at, write] of fresh.entries()) {
      const now = holders[at]?.[0];
      if (!now || released.has(identityOf(keyOf(table, now))) || conflicts.has(write)) continue;
      const { before: found, after: wanted } = write;
      conflicts.set(write, { table: table.name, columns: columnNames(table), reason, found, wanted, now });
    }
  }
  return [...conflicts.values()];
}
