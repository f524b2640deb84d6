import { sameJson } from '../base/json';
import type { Cell, Journal, RowChange, TableChanges } from '../core/log/rows';

/**
 * On a server, a row with no key is known by its values, so an update is a delete and an insert. This joins the two
 * again, where the journal shows that a statement made the one into the other. The values stay those of `changes`.
 */
export function withUpdatesJoined(changes: TableChanges, { direct }: Journal): TableChanges {
  const { table, rows } = changes;
  const [first] = rows;
  const hasKey = (first?.before ?? first?.after)?.some((cell) => sameJson(cell, first?.key[0]));
  if (hasKey || !rows.some(({ before }) => before) || !rows.some(({ after }) => after)) return changes;

  // By its latest values: what each updated row was at first.
  const origins = new Piles<Cell[]>();
  for (const { table: written, before, after } of direct) {
    const origin = written === table && before && (origins.take(before) ?? before);
    if (origin && after) origins.add(after, origin);
  }
  const deleted = new Piles<RowChange>();
  for (const row of rows) if (row.before) deleted.add(row.before, row);
  const joined = new Set<RowChange>();
  const updated = rows.map((row) => {
    const origin = row.after && origins.take(row.after);
    const old = origin && deleted.take(origin);
    if (!old) return row;
    joined.add(old);
    return { ...old, after: row.after };
  });
  return { ...changes, rows: updated.filter((row) => !joined.has(row)) };
}

/** Things filed under a row's values, which equal rows share. */
class Piles<T> {
  private readonly piles = new Map<string, T[]>();

  add(cells: Cell[], thing: T): void {
    const name = JSON.stringify(cells);
    const pile = this.piles.get(name) ?? [];
    pile.push(thing);
    this.piles.set(name, pile);
  }

  take(cells: Cell[]): T | undefined {
    return this.piles.get(JSON.stringify(cells))?.pop();
  }
}
