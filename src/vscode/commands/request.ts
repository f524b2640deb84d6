import { hasRequest } from '../../conversation/inspect';
import { UserError } from '../../core/errors';
import { t } from '../../core/l10n';
import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function requestCommands({ actions, chat, focus, json, messages }: Workbench): Commands {
  return {
    /** For the keyboard, which names no row: the model call of the selected step, else the branch's last. */
    async openSelectedRequest() {
      const { turns } = await actions.shown();
      const items = turns.flatMap((turn) =>
        turn.items
          .filter(({ event }) => hasRequest(event))
          .map((item) => [item.key, turn.key, ...(item.kind === 'reply' ? item.calls.map(({ key }) => key) : [])]),
      );
      const [key] = items.find((keys) => keys.includes(focus.key ?? '')) ?? items.at(-1) ?? [];
      if (!key) throw new UserError(t`This branch has made no model call yet, so it has no request.`);
      await json.open(await messages.itemAt(key), 'request', chat.otherColumn);
    },
  };
}
