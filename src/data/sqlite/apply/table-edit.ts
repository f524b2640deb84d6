import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Cell, RowChange } from '../../../core/log/rows';
import type { Conflict } from '../../../core/ports/engine';
import type { KeyedRow } from '../schema/table-shape';
import { identityOf } from '../values';
import { resultCodeOf, resultCodes } from './live-connection';
import type { LiveTable } from './live-table';

/** How many more rows have these values after the changes than before. */
export interface NetCount {
  values: Cell[];
  amount: number;
}

/** By the identity of what `pick` takes from each row. Values that are only moved between rows are left out. */
export function netCounts(rows: RowChange[], pick: (values: Cell[]) => string): Map<string, NetCount> {
  const totals = new Map<string, NetCount>();
  const add = (values: Cell[], amount: number): void => {
    const identity = pick(values);
    totals.set(identity, { values, amount: (totals.get(identity)?.amount ?? 0) + amount });
  };
  for (const { before, after } of rows) {
    if (before) add(before, -1);
    if (after) add(after, 1);
  }
  return new Map([...totals].filter(([, { amount }]) => amount !== 0));
}

/** A keyless row's content: how many copies of it the file has, and how many the changes add or take away. */
export interface KeylessCount {
  copies: number;
  amount: number;
}

/** One table's changes, compared with the rows that the file has now. */
export class TableEdit {
  private readonly keyless: Map<string, KeyedRow[]>;
  private readonly targets = new Map<RowChange, KeyedRow>();

  constructor(
    readonly table: LiveTable,
    readonly rows: RowChange[],
  ) {
    const sides = rows.flatMap(({ before, after }) => [before, after]).filter((values) => values !== undefined);
    this.keyless = table.findByContent(sides.filter((values) => !table.hasKey(values)));
  }

  /** Whether every row that has a key is already as the changes leave it. */
  hasKeyedChanges(): boolean {
    const net = this.netCounts();
    return [...net].every(([content, { values, amount }]) => {
      if (this.keyless.has(content)) return true;
      const now = this.table.findByKey(values);
      if (!now) return amount < 0;
      const current = this.table.contentOf(now.values);
      return amount > 0 ? current === content : (net.get(current)?.amount ?? 0) > 0;
    });
  }

  /** For each row that has a key, whether the file has it as the changes found it or left it. */
  versions(): ('found' | 'left' | 'other')[] {
    const { table } = this;
    return this.rows.flatMap(({ before, after }) => {
      if (!table.hasKey(after ?? before ?? [])) return [];
      const now = table.findByKey(after ?? before ?? [])?.values;
      const is = (values: Cell[] | undefined): boolean =>
        (values && table.contentOf(values)) === (now && table.contentOf(now));
      return is(after) ? 'left' : is(before) ? 'found' : 'other';
    });
  }

  keylessCounts(): KeylessCount[] {
    if (this.keyless.size === 0) return [];
    return [...this.netCounts()].flatMap(([content, { amount }]) => {
      const rows = this.keyless.get(content);
      return rows ? [{ copies: rows.length, amount }] : [];
    });
  }

  /** Finds each row that is to be changed or deleted, and reports those that are not as the branch found them. */
  locate(): Conflict[] {
    const { table, targets } = this;
    const unclaimed = new Map(
      [...this.keyless].map(([content, rows]) => [content, new Map(rows.map((row) => [identityOf(row.key), row]))]),
    );
    const claim = (change: RowChange, before: Cell[], anyRowid: boolean): boolean => {
      if (table.hasKey(before)) return false;
      const identical = unclaimed.get(table.contentOf(before));
      const row = anyRowid ? identical?.values().next().value : identical?.get(identityOf(change.key));
      if (row) targets.set(change, row);
      return row !== undefined && identical?.delete(identityOf(row.key)) === true;
    };
    // Among identical rows, the one that still has the branch's rowid is the likeliest to be the same row.
    for (const change of this.rows) if (change.before) claim(change, change.before, false);
    return this.rows.flatMap((change) => {
      const { before } = change;
      if (!before || targets.has(change) || claim(change, before, true)) return [];
      if (!table.hasKey(before)) return [table.conflict(t`was changed or deleted by another program`, change)];
      const now = table.findByKey(before);
      if (!now) return [table.conflict(t`was deleted by another program`, change)];
      if (table.contentOf(now.values) !== table.contentOf(before)) {
        return [table.conflict(t`was changed by another program`, change, now.values)];
      }
      targets.set(change, now);
      return [];
    });
  }

  /** Writes the new rows and those that `locate` found. After a conflict the transaction must be rolled back. */
  write(): Conflict[] {
    const { table, targets } = this;
    const inserts: RowChange[] = [];
    for (const [{ after }, { key }] of targets) if (!after) table.delete(key);
    for (const [change, target] of targets) {
      const { after } = change;
      if (!after || constraintError(() => table.update(target, after)) === undefined) continue;
      // Rows that swap unique values block each other, so this one is deleted now and inserted after the rest.
      table.delete(target.key);
      inserts.push({ ...change, key: target.key });
    }
    const displaced: RowChange[] = [];
    const conflicts = [...inserts, ...this.rows.filter(({ before }) => !before)].flatMap((change) => {
      if (!table.hasHiddenRowid || table.isFree(change.key)) return this.insert(change, change.key);
      displaced.push(change);
      return [];
    });
    return [...conflicts, ...displaced.flatMap((change) => this.insert(change))];
  }

  private netCounts(): Map<string, NetCount> {
    return netCounts(this.rows, (values) => this.table.contentOf(values));
  }

  private insert(change: RowChange, key?: Cell[]): Conflict[] {
    const { table } = this;
    const { after } = change;
    const rule = after && constraintError(() => table.insert(after, key));
    if (!after || rule === undefined) return [];
    if (!rule.startsWith('UNIQUE')) return [table.conflict(t`would break a rule of the file (${rule})`, change)];
    const holder = table.findByKey(after);
    if (holder) return [table.conflict(t`has a key that a row of the file has taken`, change, holder.values)];
    const reason = t`has a unique value that a row of the file has taken (${rule.replace(/^[^:]*: /, '')})`;
    return [table.conflict(reason, change, table.findByUniqueValue(after)?.values)];
  }
}

/** SQLite's message when a constraint stops the write. Only that statement is undone. */
function constraintError(write: () => void): string | undefined {
  try {
    write();
    return undefined;
  } catch (error) {
    if (resultCodeOf(error) !== resultCodes.constraint) throw error;
    return messageOf(error);
  }
}
