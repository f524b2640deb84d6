import { t } from '../../../base/l10n';
import type { TableChanges } from '../../../core/log/rows';
import type { ApplyOutcome, ApplyStep, Conflict } from '../../../core/ports/engine';
import { aboutStep, differences, isAccountedFor, refusals } from './differences';
import type { LiveConnection } from './live-connection';
import { replacedParents } from './parents';
import type { Receipt } from './receipt';
import type { Rehearsal } from './rehearsal';
import type { TableEdit } from './table-edit';
import type { Trial } from './trial';
import { planEdits, writeRows } from './write-rows';

const listedConflicts = 20;

/**
 * Commits every step or none, and with no receipt never commits. `net` is what the steps come to together. Closing the
 * connection undoes what was written and not committed.
 */
export function writeSteps(
  live: LiveConnection,
  rehearsal: Rehearsal,
  net: TableChanges[],
  receipt?: Receipt,
): ApplyOutcome {
  const tryStep = rehearsal.triesOn(live);
  live.beginWriting();
  const { edits, conflicts: unfit } = planEdits(live, net);
  if (receipt && unfit.length === 0 && hasAllChanges(edits, receipt)) return { kind: 'applied', rows: 0 };
  const isBlind = rehearsal.steps.some(({ step, trial }) => !isAccountedFor(step, trial));
  const changedTable = isBlind ? rehearsal.firstChangeIn(live) : undefined;
  for (const { step, trial: expected } of rehearsal.steps) {
    const conflicts = writeStep(live, step, [expected, tryStep(step)], rehearsal.foreignKeys);
    if (conflicts.length === 0 && changedTable && !isAccountedFor(step, expected))
      conflicts.push(aboutStep(t`ran SQL that cannot be checked, and ${changedTable} has changed since`));
    if (conflicts.length > 0) return refusal(step, conflicts);
  }
  if (!receipt) return { kind: 'applied', rows: 0 };
  receipt.write(edits.flatMap((edit) => edit.tallies()).map((tally) => tally.copies + tally.amount));
  try {
    live.exec('COMMIT');
  } catch (error) {
    receipt.discard();
    throw error;
  }
  return { kind: 'applied', rows: edits.reduce((sum, { rows }) => sum + rows.length, 0) };
}

/** The trial only vouches for the step. What is written is the approved rows, with their own times and random values. */
function writeStep(
  live: LiveConnection,
  step: ApplyStep,
  [expected, trial]: [Trial, Trial],
  foreignKeys: boolean,
): Conflict[] {
  const refused = refusals(step, expected, trial);
  if (!live.isInTransaction) return refused.length > 0 ? refused : [aboutStep(t`rolls the whole transaction back`)];
  const inRows = writeRows(live, step.changes?.tables ?? [], foreignKeys);
  // A constraint or a missing table shows in the rows too, and there it names one.
  const isConstraint = trial.results.some(({ error = '' }) => /constraint failed|^no such/.test(error));
  if (inRows.length + refused.length > 0) return isConstraint && inRows.length > 0 ? inRows : [...refused, ...inRows];
  const replaced = replacedParents(expected.parents, trial.parents);
  return replaced.length > 0 || !isAccountedFor(step, expected) ? replaced : differences(step, expected, trial);
}

function hasAllChanges(edits: TableEdit[], receipt: Receipt): boolean {
  // Without a receipt the same rows are someone else's write, and taking them for ours would lose an update.
  const noted = receipt.read();
  if (!noted || !edits.every((edit) => edit.hasKeyedChanges())) return false;
  return edits
    .flatMap((edit) => edit.tallies())
    .every(({ copies, amount }, at) =>
      amount < 0 ? copies <= (noted[at] ?? 0) : copies >= (noted[at] ?? Number.POSITIVE_INFINITY),
    );
}

function refusal({ step, tool, call }: ApplyStep, conflicts: Conflict[]): ApplyOutcome {
  const listed = conflicts.slice(0, listedConflicts).map((conflict) => ({ step, tool, call, ...conflict }));
  return { kind: 'conflict', conflicts: listed, more: conflicts.length - listed.length };
}
