import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { hasRequest } from '../../../core/log/sent-request';
import type { MessageItem } from '../messages/rows';
import type { Workbench } from '../workbench';
import type { Commands } from './register';
import { isMessageItem, type Target } from './targets';

export function requestCommands({ actions, chat, focus, json, messages }: Workbench): Commands {
  /** The model call of the selected step, else the branch's last. */
  const selectedCall = async (): Promise<MessageItem> => {
    const { turns } = await actions.shown();
    const items = turns.flatMap((turn) =>
      turn.items
        .filter(({ event }) => hasRequest(event))
        .map((item) => [item.key, turn.key, ...(item.kind === 'reply' ? item.calls.map(({ key }) => key) : [])]),
    );
    const [key] = items.find((keys) => keys.includes(focus.key ?? '')) ?? items.at(-1) ?? [];
    if (!key) throw new UserError(t`This branch has made no model call yet, so it has no request.`);
    return messages.itemAt(key);
  };
  const open = async (target: Target): Promise<void> =>
    json.open(isMessageItem(target) ? target : await selectedCall(), 'request', chat.otherColumn);
  return {
    openRequest: open,
    openSelectedRequest: open,
  };
}
