import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { Agent } from '../../core/agent';
import { type EventTree, numberOf } from '../../core/log/event-tree';
import { stateOf } from '../../core/log/fold';
import type { Conversation } from '../../core/ports/store';
import { isTestRun, startOf, unappliedOf } from './unapplied';

export const anotherBranchAppliedNotice = t`Another branch of this conversation has been applied, and its rows are in the database. These would come on top of them, so the same thing could be done twice.`;

/** A call that is held after it ran shows its rows, but they cannot be applied until it is recorded as a step. */
export function heldWriteNotice(tree: EventTree, branch: string): string | undefined {
  const stop = stateOf(tree, branch).held?.event.stop;
  return stop?.at === 'result' && stop.call.changes
    ? t`The turn is held after ${summarize(stop.call.name, 64)} ran. Step or continue first, then apply.`
    : undefined;
}

/** Why a branch's calls can be neither applied nor redone, whatever the file holds. */
export function branchObstacle(log: Conversation, branch: string, { database }: Agent): string | undefined {
  if (isTestRun(log.tree, branch))
    return t`This is the run of a test, so it cannot be applied. Ask the question in a new conversation.`;
  if (mayLackStep(log, branch))
    return t`Part of ${log.file} cannot be read, so a step of this branch may be missing, and it cannot be applied. Restore that file, or ask again in a new conversation.`;
  const began = startOf(log.tree, branch)?.database;
  if (database && (began ?? database.name) === database.name) return undefined;
  const [before, now] = [began ?? t`another database`, database?.name ?? t`none`];
  if (startOf(log.tree, branch)?.data?.engine === 'postgres')
    return t`This conversation began on ${before}, and the agent file now names ${now}. Nothing was written. Name that database again, or save the branch as a SQL script.`;
  return t`This conversation began on ${before}, and the agent file now names ${now}. Nothing was written. Name that file again, or save the branch as a new file.`;
}

export function applyObstacle(log: Conversation, branch: string, agent: Agent): string | undefined {
  return unappliedOf(log.tree, branch).changes?.snapshot
    ? t`This branch changes the schema or an FTS3 or FTS4 table, so it cannot be applied. Save it as a new database file instead.`
    : branchObstacle(log, branch, agent);
}

function mayLackStep({ tree, damagedAtEnd }: Conversation, branch: string): boolean {
  const path = tree.path(branch);
  if (path.some(({ parent }, at) => parent !== (path[at - 1]?.id ?? null))) return true;
  const head = path.at(-1);
  const lostAfter = [...tree.lost].filter((number) => number > numberOf(head?.id ?? '')).length + damagedAtEnd;
  // After an ending, one lost event cannot be a write step, which needs a question and a reply before it.
  return lostAfter > (head?.type === 'ending' ? 1 : 0);
}
