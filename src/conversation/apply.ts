import type { Agent } from '../core/agent';
import { rowCount } from '../core/cells';
import type { ApplyOutcome, Database, DataState } from '../core/database';
import { ApplyInDoubt, UserError } from '../core/errors';
import { type EventTree, numberOf } from '../core/event-tree';
import type { EventBody, EventOf } from '../core/events';
import { fold } from '../core/fold';
import { counted, t } from '../core/l10n';
import { mergeChanges } from '../core/merge-changes';
import type { Changes } from '../core/rows';

/** A branch's write steps that are not in the user's file yet, and their net effect. */
export interface Unapplied {
  steps: string[];
  changes?: Changes;
}

function appliedSteps(tree: EventTree): Set<string> {
  return new Set(tree.applies.flatMap(({ steps }) => steps));
}

function startOf(tree: EventTree, branch: string): EventOf<'start'> | undefined {
  return tree.path(branch).findLast((event) => event.type === 'start');
}

function unappliedWrites(tree: EventTree, branch: string): DataState['writes'] {
  const applied = appliedSteps(tree);
  return fold(tree.path(branch)).data.writes.filter(({ step }) => !applied.has(step));
}

function netOf(writes: DataState['writes']): Unapplied {
  return { steps: writes.map(({ step }) => step), changes: mergeChanges(writes.map(({ changes }) => changes)) };
}

export function unappliedOf(tree: EventTree, branch: string): Unapplied {
  return netOf(unappliedWrites(tree, branch));
}

export function unappliedLabel(changes: Changes): string {
  const rows = rowCount(changes) > 0 && counted(rowCount(changes), 'row change');
  const schema = changes.schema && counted(changes.schema.length, 'schema change');
  const amount = rows && schema ? t`${rows} and ${schema}` : rows || schema || t`Changes`;
  return changes.image ? t`${amount} that can only be saved as a new file` : t`${amount} not yet applied`;
}

export const unappliableNotice = t`This branch changes the schema or a virtual table, so it cannot be applied. Save it as a new database file instead.`;

export const rivalNotice = t`Another branch of this conversation has been applied. Its rows stay in the file, and these come on top of them.`;

function appliesSince(tree: EventTree, start: EventOf<'start'> | undefined): EventOf<'applied'>[] {
  return tree.applies.filter(({ id }) => numberOf(id) > numberOf(start?.id ?? ''));
}

/** Whether steps that this branch never took have been applied to the file. */
export function hasRivalRows(tree: EventTree, branch: string): boolean {
  const own = new Set(fold(tree.path(branch)).data.writes.map(({ step }) => step));
  return appliesSince(tree, startOf(tree, branch)).some(({ steps }) => steps.some((step) => !own.has(step)));
}

/** Whether each write is applied as it is made. On a rerun it is not: that would write again what the first run did. */
export function isLive(tree: EventTree, branch: string, { database }: Agent): boolean {
  return database?.apply === 'auto' && branch === tree.id;
}

export const movedNotice = t`The database file has changed since this conversation began, or is a copy. The conversation keeps the data that it began with.`;

/** Whether the user's file holds anything that the branch does not know of: another program's rows, or a branch's. */
export async function fileHasMoved(
  tree: EventTree,
  branch: string,
  { database: source }: Agent,
  database: Database,
): Promise<boolean> {
  const start = startOf(tree, branch);
  if (!source || !start?.data) return Boolean(source) !== Boolean(start?.data);
  const { fingerprint } = appliesSince(tree, start).at(-1) ?? start.data;
  if (!fingerprint || hasRivalRows(tree, branch)) return true;
  return (start.database ?? source.name) !== source.name || database.hasChanged(source, { fingerprint });
}

/** Writes what is unapplied. `note` appends an event to the conversation. */
export async function applyBranch(
  tree: EventTree,
  branch: string,
  agent: Agent,
  database: Database,
  note: (event: EventBody) => void,
): Promise<ApplyOutcome> {
  const writes = unappliedWrites(tree, branch);
  const source = agent.database;
  const began = startOf(tree, branch)?.database;
  if (writes.length === 0) return { kind: 'applied', rows: 0 };
  if (!source || (began ?? source.name) !== source.name) {
    const [before, now] = [began ?? t`another database`, source?.name ?? t`none`];
    throw new UserError(
      t`This conversation began on ${before}, and the agent file now names ${now}. Nothing was written. Name that file again, or save the branch as a new file.`,
    );
  }
  // An apply that was cut short may be in the file. That can be told only from the same steps, so they go first.
  const cutShort = tree.applying.every((step, index) => writes[index]?.step === step) ? tree.applying.length : 0;
  let rows = 0;
  for (const batch of [writes.slice(0, cutShort), writes.slice(cutShort)]) {
    const { steps, changes } = netOf(batch);
    if (!changes) continue;
    const hadMoved = await fileHasMoved(tree, branch, agent, database);
    const wasKnown = tree.applying;
    note({ type: 'applying', steps });
    const outcome = await database.apply(source, changes, steps).catch((error: unknown) => {
      if (error instanceof UserError && !(error instanceof ApplyInDoubt)) note({ type: 'applying', steps: wasKnown });
      throw error;
    });
    if (outcome.kind === 'conflict') {
      note({ type: 'applying', steps: wasKnown });
      return (await fileHasMoved(tree, branch, agent, database)) ? outcome : { ...outcome, isOwn: true };
    }
    rows += outcome.rows;
    note({
      type: 'applied',
      steps,
      rows: outcome.rows,
      fingerprint: hadMoved ? undefined : await database.fingerprint(source),
    });
  }
  return { kind: 'applied', rows };
}
