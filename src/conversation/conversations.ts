import { messageOf } from '../base/errors';
import { counted, t } from '../base/l10n';
import type { ConversationLog, Store } from '../core/ports/store';

export type Listed =
  { id: string; log: ConversationLog; error?: undefined } | { id: string; log?: undefined; error: string };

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

export function damageNotice({ damagedLines, file }: ConversationLog): string | undefined {
  if (damagedLines.length === 0) return undefined;
  const [lines, numbers] = [counted(damagedLines.length, 'line'), damagedLines.slice(0, 5).join(', ')];
  return t`${lines} of ${file} (${numbers}) could not be read. The rest is shown, but a step and its row changes may be missing.`;
}
