import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Workbench } from '../workbench';
import type { Commands } from './register';
import { isMessageItem, nodeOf, type Target } from './targets';

export function playCommands(workbench: Workbench): Commands {
  return {
    async playModel(target: Target) {
      if (isMessageItem(target)) await nodeOf(target, workbench);
      const stop = (await workbench.focus.shown())?.stop;
      if (stop?.hold.stop.at !== 'model') {
        throw new UserError(
          t`The loop is not held before a model call. Turn on step mode, then ask a question or step to the next model call.`,
        );
      }
      workbench.chat.show({ takeFocus: true }, { type: 'reveal', key: stop.key, edit: true });
    },
  };
}
