import { counted, t } from '../../base/l10n';
import type { Agent } from '../../core/agent';
import { type EventTree, numberOf } from '../../core/log/event-tree';
import type { EventOf } from '../../core/log/events';
import { stateOf } from '../../core/log/fold';
import type { Changes } from '../../core/log/rows';
import type { Engine } from '../../core/ports/engine';
import { rowCount } from '../../data/cells';
import { mergeChanges } from '../../data/merge-changes';

/* Which of a branch's rows are in the user's file, and whether that file has changed. */

/** A branch's write steps that are not in the user's file yet, and their net effect. */
export interface Unapplied {
  steps: string[];
  changes?: Changes;
}

export function startOf(tree: EventTree, branch: string): EventOf<'start'> | undefined {
  return tree.path(branch).findLast((event) => event.type === 'start');
}

export function unappliedOf(tree: EventTree, branch: string, data = stateOf(tree, branch).data): Unapplied {
  const applied = new Set(tree.applies.flatMap(({ steps }) => steps));
  const writes = data.writes.filter(({ step }) => !applied.has(step));
  return { steps: writes.map(({ step }) => step), changes: mergeChanges(writes.map(({ changes }) => changes)) };
}

export function unappliedLabel(changes: Changes): string {
  const rows = rowCount(changes) > 0 && counted(rowCount(changes), 'row change');
  const schema = changes.schema && counted(changes.schema.length, 'schema change');
  const amount = rows && schema ? t`${rows} and ${schema}` : rows || schema || t`Changes`;
  return changes.snapshot ? t`${amount} that can only be saved as a new file` : t`${amount} not yet applied`;
}

export function isTestRun(tree: EventTree, branch: string): boolean {
  return tree.path(branch).some((event) => event.type === 'start' && event.isTest);
}

/** Whether each write is applied at once. Never on a rerun's branch, which would repeat the first run's writes. */
export function isAutoApplied(tree: EventTree, branch: string, { database }: Agent): boolean {
  return database?.apply === 'auto' && branch === tree.id && !isTestRun(tree, branch);
}

/** The applies, after an event, of steps that this branch never took. */
function othersAfter(tree: EventTree, branch: string, event: string | undefined): EventOf<'applied'>[] {
  const own = new Set(tree.path(branch).map(({ id }) => id));
  return tree.applies.filter(
    ({ id, steps }) => numberOf(id) > numberOf(event ?? '') && steps.some((step) => !own.has(step)),
  );
}

/** Whether the latest apply was another branch's, and this branch has not started again from the file since. */
export function isAnotherBranchApplied(tree: EventTree, branch: string): boolean {
  const path = tree.path(branch);
  // A redo's start does not count, because a redo repeats the same calls. Nor do a program's, which share one snapshot.
  const start = path.findLast(
    ({ type }, at) => type === 'start' && path[at + 1]?.type !== 'rerun' && tree.launches.length === 0,
  );
  const last = tree.applies.at(-1);
  return last !== undefined && othersAfter(tree, branch, start?.id).includes(last);
}

export const fileChangedNotice = t`The database file has changed since this conversation began, or is a copy. The conversation keeps the data that it began with.`;

/** Whether the user's file holds anything that the branch does not know of: another program's rows, or a branch's. */
export async function hasFileChanged(
  tree: EventTree,
  branch: string,
  { database: source }: Agent,
  database: Engine,
): Promise<boolean> {
  const start = startOf(tree, branch);
  if (!source || !start?.data) return Boolean(source) !== Boolean(start?.data);
  const { fingerprint } = tree.applies.findLast(({ id }) => numberOf(id) > numberOf(start.id)) ?? start.data;
  if (!fingerprint || othersAfter(tree, branch, start.id).length > 0) return true;
  return (start.database ?? source.name) !== source.name || database.hasChanged(source, { fingerprint });
}
