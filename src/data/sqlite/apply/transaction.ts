import { t } from '../../../base/l10n';
import type { TableChanges } from '../../../core/log/rows';
import type { ApplyOutcome, ApplyStep, Conflict } from '../../../core/ports/engine';
import { refusal, stepConflict } from '../../apply/conflicts';
import type { Baseline } from './baseline';
import type { CommitRecord } from './commit-record';
import { findDifferences, findRefusals, isReproduced } from './differences';
import type { DryRun } from './dry-run';
import { rowWritesOf } from './index-writes';
import type { LiveConnection } from './live-connection';
import { replacedParents } from './parents';
import type { TableEdit } from './table-edit';
import { planEdits, writeRows } from './write-rows';

/**
 * Commits every step or none, and never commits without a `record`. `net` is the steps' changes merged. Closing the
 * connection undoes what was written and not committed.
 */
export function writeSteps(
  live: LiveConnection,
  baseline: Baseline,
  net: TableChanges[],
  record?: CommitRecord,
): ApplyOutcome {
  const dryRunOnFile = baseline.dryRunnerOn(live);
  live.beginWriting();
  const { edits, conflicts: tableConflicts } = planEdits(live, net);
  if (record && tableConflicts.length === 0 && hasAllChanges(edits, record)) return { kind: 'applied', rows: 0 };
  const hasUncheckedStep = baseline.steps.some(({ step, expected }) => !isReproduced(step, expected));
  const changedTable = hasUncheckedStep && !baseline.plan.rowsOnly ? baseline.firstChangeIn(live) : undefined;
  for (const { step, expected } of baseline.steps) {
    const conflicts = writeStep(live, step, [expected, dryRunOnFile(step)], baseline.foreignKeys);
    if (conflicts.length > 0) return refusal(step, conflicts);
    if (changedTable && !isReproduced(step, expected)) {
      const reason = t`ran SQL that cannot be checked, and ${changedTable} has changed since`;
      return refusal(step, [stepConflict(reason)], 'rowsOnly');
    }
  }
  if (!record) return { kind: 'applied', rows: 0 };
  record.write(edits.flatMap((edit) => edit.keylessCounts()).map((each) => each.copies + each.amount));
  try {
    live.exec('COMMIT');
  } catch (error) {
    record.discard();
    throw error;
  }
  return { kind: 'applied', rows: edits.reduce((sum, { rows }) => sum + rows.length, unlistedRows(baseline)) };
}

/** An index without text has a size for each of its entries. A command, such as 'optimize', counts as one change. */
function unlistedRows({ plan }: Baseline): number {
  const counts = plan.steps.flatMap(({ changes: { unlisted = [], storage = [] } = {} }) =>
    unlisted.map((name) => storage.find(({ table }) => table === `${name}_docsize`)?.rows.length ?? 1),
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

/** The dry run only checks the step. What is written is the approved rows, with their own times and random values. */
function writeStep(
  live: LiveConnection,
  step: ApplyStep,
  [expected, actual]: [DryRun, DryRun],
  foreignKeys: boolean,
): Conflict[] {
  const refused = findRefusals(step, expected, actual);
  if (!live.isInTransaction) return refused.length > 0 ? refused : [stepConflict(t`rolls the whole transaction back`)];
  const inRows = writeRows(live, rowWritesOf(live, step, expected, actual), foreignKeys);
  // A constraint or a missing table shows in the rows too, and there it names one.
  const isConstraint = actual.results.some(({ error = '' }) => /constraint failed|^no such/.test(error));
  if (inRows.length + refused.length > 0) return isConstraint && inRows.length > 0 ? inRows : [...refused, ...inRows];
  const replaced = replacedParents(expected.parents, actual.parents);
  return replaced.length > 0 || !isReproduced(step, expected) ? replaced : findDifferences(step, expected, actual);
}

function hasAllChanges(edits: TableEdit[], record: CommitRecord): boolean {
  // Without a record the same rows are someone else's write, and taking them for ours would lose an update.
  const noted = record.read();
  if (!noted || !edits.every((edit) => edit.hasKeyedChanges())) return false;
  return edits
    .flatMap((edit) => edit.keylessCounts())
    .every(({ copies, amount }, at) =>
      amount < 0 ? copies <= (noted[at] ?? 0) : copies >= (noted[at] ?? Number.POSITIVE_INFINITY),
    );
}
