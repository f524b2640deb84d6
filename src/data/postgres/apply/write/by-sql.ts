import type { Cell } from '../../../../core/log/rows';
import type { Conflict, Refusal } from '../../../../core/ports/engine';
import { extraReason, failed, refusal } from '../../../apply/conflicts';
import type { Rehearsal } from '../checks/baseline';
import { truncation } from '../checks/first-checks';
import { type Counts, rerun, tableWithOid } from '../source/rerun';
import { columnNames, isSame, type Table } from '../source/tables';
import { type Comparison, compareRows, conflictsIn, countConflicts } from './compare';
import { otherReads } from './reads';
import { inSavepoint, type StepWork, undo } from './step';

/** Runs the step's own SQL, which shows whether it would still do the same. Its savepoint stays open. */
export async function writeBySql(work: StepWork, rehearsal: Rehearsal): Promise<Comparison | Refusal> {
  const { source, step, approved, leeway } = work;
  const counts = await runStatements(work, rehearsal);
  if ('kind' in counts) return counts;
  const taken = await source.ids.reserve(step, source.ids.names, 'step', source.tables);
  if (taken.length > 0) return refusal(step, taken);
  const comparison = await compareRows(source, approved, (table, { after }, at, written) =>
    leeway.allows(table, at, after?.[at] ?? null, written),
  );
  const expected = rehearsal.isReproduced ? rehearsal.counts : (step.changes?.journal?.counts ?? []);
  const conflicts = conflictsIn(comparison, expected, counts);
  return conflicts.length > 0 ? refusal(step, conflicts) : comparison;
}

/** A step that changed no row must still change none, although it may set rows to the values that they have. */
export async function checkStillNoChange(work: StepWork, rehearsal: Rehearsal): Promise<Refusal | undefined> {
  const { source, step } = work;
  const { lookup, ids, tables } = source;
  // An insert that does nothing still draws an id, which a later step was given.
  const taken = await ids.reserve(step, rehearsal.drawnFrom, 'plan', tables);
  if (taken.length > 0) return refusal(step, taken);
  const counts = await runStatements(work, rehearsal);
  if ('kind' in counts) return counts;
  const surplus = countConflicts(rehearsal.isReproduced ? rehearsal.counts : [], counts, false);
  if (surplus.length > 0) return refusal(step, surplus);
  const written = new Map<Table, Cell[][]>();
  for (const { table, inserted, updated } of counts)
    written.set(tables.get(table), await lookup.written(tables.get(table), inserted + updated));
  await undo(work);
  for (const [table, rows] of written) {
    const found = await lookup.byKey(table, rows);
    const conflicts = rows.flatMap((after, at): Conflict | [] => {
      const before = found[at]?.[0];
      if (isSame(before, after)) return [];
      const reason = extraReason({ before, after });
      return { table: table.name, columns: columnNames(table), reason, now: before, instead: after };
    });
    if (conflicts.length > 0) return refusal(step, conflicts);
  }
  return undefined;
}

async function runStatements(work: StepWork, rehearsal: Rehearsal): Promise<Counts | Refusal> {
  const { source, step } = work;
  const { session, tables, ids, drift } = source;
  const [results, counts] = await inSavepoint(work, () => rerun(session, step));
  const failure = results.find(({ error }, at) => error && (!step.isCode || error !== rehearsal.results[at]?.error));
  await ids.noteRun(step, !failure);
  if (failure) return refusal(step, [failed(failure)]);
  // Emptying a table that was empty in the branch left no trace in the log.
  const { rows } = await session.query(`SELECT relation FROM pg_locks JOIN pg_class c ON c.oid = relation
    WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND age(c.xmin) <= 0`);
  const [emptied] = rows.flatMap(([oid]) => tableWithOid(tables.catalog, Number(oid)) ?? []);
  if (emptied) return refusal(step, [truncation(emptied)], 'byHand');
  const reads = step.isCode ? otherReads(results, rehearsal, drift) : [];
  return reads.length > 0 ? refusal(step, reads) : counts;
}
