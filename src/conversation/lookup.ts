import { messageOf, UserError } from '../base/errors';
import { t } from '../base/l10n';
import type { Conversation, Store } from '../core/ports/store';

export type Listed =
  { id: string; log: Conversation; error?: undefined } | { id: string; log?: undefined; error: string };

/** Newest first. One log that cannot be read does not hide the others. */
export async function listConversations(store: Store): Promise<Listed[]> {
  const listed: Listed[] = [];
  for (const id of await store.ids()) {
    try {
      const log = await store.open(id);
      if (log?.tree.latest) listed.push({ id, log });
    } catch (error) {
      listed.push({ id, error: messageOf(error) });
    }
  }
  const at = ({ log }: Listed): string => log?.tree.latest?.at ?? '';
  return listed.sort((a, b) => at(b).localeCompare(at(a)));
}

export function requireBranch<Log extends Conversation>(log: Log | undefined, branch: string): Log {
  if (!log?.tree.head(branch)) throw unknownBranch(branch);
  return log;
}

export function unknownBranch(branch: string): UserError {
  return new UserError(t`This agent has no branch "${branch}". "spotter show AGENT" lists its branches.`);
}

export function unknownStep(step: string): UserError {
  return new UserError(t`This agent has no step "${step}". "spotter show AGENT BRANCH" lists a branch's steps.`);
}
