import type { Agent } from '../core/agent';
import { rowCount } from '../core/cells';
import type { ApplyOutcome, Database } from '../core/database';
import { UserError } from '../core/errors';
import type { EventTree } from '../core/event-tree';
import type { EventBody, EventOf } from '../core/events';
import { fold } from '../core/fold';
import { mergeChanges } from '../core/merge-changes';
import type { Changes } from '../core/rows';
import { count } from '../core/text';

/** A branch's write steps that are not in the user's file yet, and their net effect. */
export interface Unapplied {
  steps: string[];
  changes?: Changes;
}

function appliedSteps(tree: EventTree): Set<string> {
  return new Set(tree.applies.flatMap(({ steps }) => steps));
}

function startOf(tree: EventTree, branch: string): EventOf<'start'> | undefined {
  return tree.path(branch).find((event) => event.type === 'start');
}

export function unappliedOf(tree: EventTree, branch: string): Unapplied {
  const applied = appliedSteps(tree);
  const writes = fold(tree.path(branch)).data.writes.filter(({ step }) => !applied.has(step));
  return { steps: writes.map(({ step }) => step), changes: mergeChanges(writes.map(({ changes }) => changes)) };
}

export function unappliedLabel(changes: Changes): string {
  const parts = [
    rowCount(changes) > 0 && count(rowCount(changes), 'row change'),
    changes.schema && count(changes.schema.length, 'schema change'),
  ];
  return `${parts.filter(Boolean).join(' and ') || 'Changes'} not yet applied`;
}

export const movedNotice =
  'The database file has changed since this conversation began, and the conversation does not see that.';

/** Whether the user's file holds anything that the branch does not know of: another program's rows, or a branch's. */
export async function fileHasMoved(
  tree: EventTree,
  branch: string,
  { database: source }: Agent,
  database: Database,
): Promise<boolean> {
  const start = startOf(tree, branch);
  if (!source || !start?.data) return Boolean(source) !== Boolean(start?.data);
  const own = new Set(fold(tree.path(branch)).data.writes.map(({ step }) => step));
  const { fingerprint } = tree.applies.at(-1) ?? start.data;
  if (!fingerprint || [...appliedSteps(tree)].some((step) => !own.has(step))) return true;
  return (start.database ?? source.name) !== source.name || database.hasChanged(source, { fingerprint });
}

/** Writes what is unapplied. `record` is the event to append when something has been settled. */
export async function applyBranch(
  tree: EventTree,
  branch: string,
  agent: Agent,
  database: Database,
): Promise<ApplyOutcome & { record?: EventBody }> {
  const { steps, changes } = unappliedOf(tree, branch);
  if (!changes) return { kind: 'applied', rows: 0 };
  const source = agent.database;
  const began = startOf(tree, branch)?.database;
  if (!source || (began ?? source.name) !== source.name) {
    const names = `began on ${began ?? 'another database'}, and the agent file now names ${source?.name ?? 'none'}`;
    throw new UserError(
      `This conversation ${names}. Nothing was written. Name that file again, or save the branch as a new file.`,
    );
  }
  const hadMoved = await fileHasMoved(tree, branch, agent, database);
  const outcome = await database.apply(source, changes);
  if (outcome.kind === 'conflict') return outcome;
  const fingerprint = hadMoved ? undefined : await database.fingerprint(source);
  return { ...outcome, record: { type: 'applied', steps, rows: outcome.rows, fingerprint } };
}
