import type { Cell } from '../../../../core/log/rows';
import type { ApplyStep, Refusal } from '../../../../core/ports/engine';
import { refusal } from '../../../apply/conflicts';
import type { Baseline, Rehearsal } from '../checks/baseline';
import { locate } from '../checks/rows';
import { checkRules } from '../source/rerun';
import type { Source } from '../source/source';
import { isRoleColumn, type Table } from '../source/tables';
import { approvedRows, isDirect } from './approved-rows';
import { writeByRows } from './by-rows';
import { checkStillNoChange, writeBySql } from './by-sql';
import { Leeway } from './leeway';
import { keep, type StepWork, sequencesOf, undo } from './step';

/** Undefined unless running the step's SQL on the source can show that it would still do the same. */
export function rehearsalOf(step: ApplyStep, baseline: Baseline | undefined): Rehearsal | undefined {
  const rehearsal = baseline?.rehearsals.get(step.step);
  return step.statements && (!step.isCode || rehearsal?.isReproduced) ? rehearsal : undefined;
}

/**
 * The step's SQL runs first, and is kept if its rows come out as approved. If only times and random values differ, it
 * is undone and the approved rows are written. After a refusal the transaction must be rolled back.
 */
export async function writeStep(
  source: Source,
  step: ApplyStep,
  baseline: Baseline | undefined,
  now: (number | undefined)[],
): Promise<Refusal | undefined> {
  const broken = await checkRules(source.session, step);
  if (broken.length > 0) return refusal(step, broken);
  const approved = approvedRows(source, step);
  for (const each of approved) {
    const { conflicts, copies } = await locate(source, each.table, each.rows, true);
    if (conflicts.length > 0) return refusal(step, conflicts);
    each.copies = copies;
  }
  const rehearsal = rehearsalOf(step, baseline);
  const leeway = new Leeway(source, step, { now, variation: rehearsal?.variation });
  const work = { source, step, approved, leeway };
  if (!step.changes) return rehearsal && checkStillNoChange(work, rehearsal);
  const isChecked = rehearsal !== undefined && !canSkipSql(work, rehearsal);
  const run = isChecked ? await writeBySql(work, rehearsal) : undefined;
  if (run) {
    if ('kind' in run) return run;
    if (run.isExact) return keep(work, run);
    await undo(work);
  }
  const written = await writeByRows(work, run);
  return 'kind' in written ? written : keep(work, written);
}

/** A run that has to be undone uses up the ids that its triggers draw. It is spared where it can show nothing new. */
function canSkipSql(work: StepWork, { isReproduced, variation, read }: Rehearsal): boolean {
  const { isUnchanged, rowsOnly } = work.source.plan;
  const { ofEffects, free } = sequencesOf(work);
  const choosesRows = read.length > 0 || work.step.changes?.journal?.direct.some(({ before }) => before);
  // `isUnchanged` can be seconds old. It stands in for the check only where a run would use up a trigger's own number.
  const isTrusted = rowsOnly || (isUnchanged && (!choosesRows || free.length > 0));
  if (!isTrusted || !isReproduced || ofEffects.length + free.length === 0) return false;
  const hasDirect = (test: (table: Table, at: number, cell: Cell) => boolean): boolean =>
    work.approved.some(({ table, rows }) =>
      rows.some((row) => row.inBranch?.some((cell, at) => isDirect(row, at) && test(table, at, cell))),
    );
  // Only a run shows whether such a value came from `current_user`.
  const mayBeRole = hasDirect((table, at, cell) => !isRoleColumn(table, at) && work.source.roles.namesBranchRole(cell));
  return !mayBeRole && hasDirect((table, at) => variation.varies(table.name, at));
}
