import { ownRowsOf } from '../../catalog/catalog';
import type { Source } from '../source/source';
import type { Baseline } from './baseline';

/**
 * Keeps what the steps read as it is until the commit: the rows where they were found by key, and else their tables.
 * Others can still read both. What the role may only read cannot be locked.
 */
export async function lockWhatIsRead(source: Source, baseline: Baseline | undefined): Promise<void> {
  const { session, lookup, tables, drift, plan } = source;
  const reads = [...(baseline?.rehearsals.values() ?? [])].flatMap(({ read, keyedReads }) =>
    read.flatMap((name) => {
      const table = tables.find(name);
      // Locking a row takes UPDATE.
      return table ? { table, rows: table.may.UPDATE ? keyedReads.get(name) : undefined } : [];
    }),
  );
  const deletedFrom = plan.steps
    .flatMap(({ changes }) => changes?.journal?.counts ?? [])
    .flatMap(({ table, deleted }) => (deleted > 0 ? tables.get(table) : []));
  const whole = [
    ...reads.flatMap(({ table, rows }) => (rows ? [] : table)),
    ...deletedFrom.filter(({ may }) => !may.UPDATE),
  ].filter(({ may }) => may.lock);
  if (whole.length > 0) await session.batch(`LOCK TABLE ${[...new Set(whole.map(ownRowsOf))].sort()} IN SHARE MODE`);
  for (const { table, rows = [] } of reads) {
    const inSource = rows.map((cells) => drift.row(table.name, cells));
    await lookup.byKey(table, inSource, { lock: 'SHARE' });
  }
}
