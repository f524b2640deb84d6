import { t } from '../../../../base/l10n';
import type { Refusal } from '../../../../core/ports/engine';
import { failed, refusal, stepConflict } from '../../../apply/conflicts';
import { endStep, refusalOf } from '../source/rerun';
import { isDirect } from './approved-rows';
import { type Comparison, compareRows, conflictsIn } from './compare';
import { type Batch, waysToWrite, writeBatch } from './direct-rows';
import { inSavepoint, type StepWork, sequencesOf, undo } from './step';

/**
 * Writes the rows that the step's statements wrote, for the source's triggers and cascades to follow. `run` is given if
 * its SQL has just come out right, so that the data is not the cause of what goes wrong. Its savepoint stays open.
 */
export async function writeByRows(work: StepWork, run: Comparison | undefined): Promise<Comparison | Refusal> {
  const { source, step } = work;
  const isChecked = run !== undefined;
  const { ids, tables } = source;
  const { filling, ofEffects, free } = sequencesOf(work);
  let taken = await ids.reserve(step, filling, 'step', tables);
  // Triggers draw now, and must not get the ids of a later step's own rows.
  if (taken.length === 0) taken = await ids.reserve(step, ofEffects, 'plan', tables);
  if (taken.length > 0) return refusal(step, taken);
  const [together = [], singly] = waysToWrite(source, step.changes?.journal?.direct ?? [], run?.written ?? []);
  let outcome = await writeBatches(work, together, isChecked);
  if ('kind' in outcome && singly) {
    await undo(work);
    const second = await writeBatches(work, singly, isChecked);
    if (!('kind' in second)) outcome = second;
  }
  if ('kind' in outcome) return outcome;
  // A sequence that fills no column may be a trigger's to draw from, so it was left until now.
  await ids.noteRun(step, true);
  taken = await ids.reserve(step, free, 'step', tables);
  return taken.length > 0 ? refusal(step, taken) : outcome;
}

async function writeBatches(work: StepWork, batches: Batch[], isChecked: boolean): Promise<Comparison | Refusal> {
  const { source, step, approved, leeway } = work;
  const [error, counts] = await inSavepoint(work, () =>
    refusalOf(source.session, async () => {
      for (const batch of batches) await writeBatch(source, batch);
      await endStep(source.session);
    }),
  );
  const cause = stepConflict(
    t`cannot be written as approved, because of what a trigger, a rule or a view does with its rows`,
  );
  const remedy = isChecked && sequencesOf(work).free.length > 0 ? 'redoThenRowsOnly' : 'byHand';
  if (error !== undefined)
    return isChecked ? refusal(step, [cause, failed({ error })], remedy) : refusal(step, [failed({ error })]);
  const comparison = await compareRows(source, approved, (table, row, at, written) => {
    const wanted = row.after?.[at] ?? null;
    if (!isDirect(row, at)) return leeway.allows(table, at, wanted, written);
    return leeway.isTime(table, at, wanted, written) || source.roles.explain(wanted, written);
  });
  const conflicts = conflictsIn(comparison, step.changes?.journal?.counts ?? [], counts);
  if (conflicts.length === 0) return comparison;
  const isOverridden = isChecked || batches.length === 0 || comparison.isOverridden;
  return isOverridden ? refusal(step, [cause, ...conflicts], remedy) : refusal(step, conflicts);
}
