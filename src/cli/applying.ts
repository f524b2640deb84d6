import type { OpenAgent } from '../compose';
import { fileHasMoved, hasRivalRows, rivalNotice, unappliableNotice, unappliedOf } from '../conversation/apply';
import type { Controller } from '../conversation/controller';
import { conflictText } from '../conversation/views/conflicts';
import { rowCount } from '../core/cells';
import type { Conflict } from '../core/database';
import { UserError } from '../core/errors';
import type { EventTree } from '../core/event-tree';
import { fold } from '../core/fold';
import { BadFile } from '../core/problems';
import { count } from '../core/text';
import { report } from './terminal';
import { printChanges, warnIfDamaged } from './transcript';

/** The JSON that `apply` prints. Programs depend on it. */
export interface ApplyReport {
  status: 'applied' | 'pending' | 'conflict' | 'refused';
  rows: number;
  conflicts: Conflict[];
  error: { message: string } | null;
}

/** Shows a branch's unapplied rows, and then writes exactly those. */
export async function applyAndReport(
  { controller }: OpenAgent,
  branch: string,
  isDryRun: boolean,
): Promise<ApplyReport> {
  const log = await controller.open(branch);
  warnIfDamaged(log);
  const { tree } = log;
  const { steps, changes } = unappliedOf(tree, branch);
  const refused = (status: ApplyReport['status'], message: string, conflicts: Conflict[] = []): ApplyReport => {
    report(message, 'error');
    return { status, rows: 0, conflicts, error: { message } };
  };
  if (changes) printChanges(report, changes);
  if (changes?.image) return refused('refused', unappliableNotice);
  if (changes && hasRivalRows(tree, branch)) report(rivalNotice, 'warning');
  if (isDryRun) {
    report(`${count(rowCount(changes), 'row change')} not yet applied. Nothing was written.`);
    return { status: 'pending', rows: rowCount(changes), conflicts: [], error: null };
  }
  try {
    const outcome = await controller.apply(branch, steps);
    if (outcome.kind === 'conflict') return refused('conflict', conflictText(outcome), outcome.conflicts);
    report(outcome.rows > 0 ? `Applied ${count(outcome.rows, 'row change')}.` : 'There is nothing to apply.', 'good');
    if (steps.length === 0) await warnIfUndone(controller, tree, branch);
    return { status: 'applied', rows: outcome.rows, conflicts: [], error: null };
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof BadFile) throw error;
    return refused('refused', error.message);
  }
}

/** A file that was restored from a backup has lost rows that the log knows as applied. */
async function warnIfUndone(controller: Controller, tree: EventTree, branch: string): Promise<void> {
  if (fold(tree.path(branch)).data.writes.length === 0) return;
  if (!(await fileHasMoved(tree, branch, await controller.agent(), controller.ports.database))) return;
  report(
    "This branch's rows were applied earlier, and the file has changed since. If they are gone from it, --save-as writes the branch to a new file.",
    'warning',
  );
}
