import { UserError } from '../../base/errors';
import { BadFile } from '../../base/problems';
import { countedInEnglish } from '../../base/text';
import type { ApplyOptions } from '../../conversation/apply/apply';
import { conflictText } from '../../conversation/apply/conflicts';
import { anotherBranchAppliedNotice, applyObstacle } from '../../conversation/apply/obstacles';
import { isAnotherBranchApplied, unappliedOf } from '../../conversation/apply/unapplied';
import type { OpenAgent } from '../../conversation/open-agent';
import type { Conflict } from '../../core/ports/engine';
import { rowCount } from '../../data/cells';
import { changesView, wholeChangesView } from '../../data/display/row-changes';
import { report } from './terminal';
import { printChanges, warnIfDamaged } from './transcript';

/** The JSON that `apply` prints. Programs depend on it. */
interface ApplyReport {
  status: 'applied' | 'pending' | 'conflict' | 'refused';
  rows: number;
  conflicts: Conflict[];
  error: { message: string } | null;
}

export interface ApplyFlags extends ApplyOptions {
  dryRun?: boolean;
  full?: boolean;
}

/** Shows a branch's unapplied rows, and then writes exactly those. */
export async function applyAndReport(
  { controller }: OpenAgent,
  branch: string,
  flags: ApplyFlags = {},
): Promise<ApplyReport> {
  const log = await controller.open(branch);
  warnIfDamaged(log);
  const { tree } = log;
  const { steps, changes } = unappliedOf(tree, branch);
  const refused = (status: ApplyReport['status'], message: string, conflicts: Conflict[] = []): ApplyReport => {
    report(message, 'error');
    return { status, rows: 0, conflicts, error: { message } };
  };
  const view = flags.full ? wholeChangesView(changes) : changesView(changes);
  if (changes) printChanges(report, view);
  if (view.isPartial) report('"spotter apply --dry-run --full" shows every row and value whole.', 'plain');
  const obstacle = (changes || log.damagedLines.length > 0) && applyObstacle(log, branch, await controller.agent());
  if (obstacle) return refused('refused', obstacle);
  if (flags.dryRun) {
    if (changes && isAnotherBranchApplied(tree, branch)) report(anotherBranchAppliedNotice, 'warning');
    report(`${countedInEnglish(rowCount(changes), 'row change')} not yet applied. Nothing was written.`);
    return { status: 'pending', rows: rowCount(changes), conflicts: [], error: null };
  }
  try {
    const outcome = await controller.apply(branch, steps, flags);
    if (outcome.kind === 'conflict') {
      const flagsToUse =
        outcome.isOwn || outcome.remedy === 'byHand'
          ? ''
          : '\n"spotter apply --redo" runs its approved calls again, as a new branch.';
      return refused('conflict', conflictText(outcome) + flagsToUse, outcome.conflicts);
    }
    report(
      outcome.rows > 0 ? `Applied ${countedInEnglish(outcome.rows, 'row change')}.` : 'There is nothing to apply.',
      'good',
    );

    return { status: 'applied', rows: outcome.rows, conflicts: [], error: null };
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof BadFile) throw error;
    return refused('refused', error.message);
  }
}
