import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { focusRow, type Target } from '../commands/targets';
import type { Services } from '../services';
import { type ApplyPanel, saveBranchAs } from './apply-panel';

export function registerApply(
  { actions, focus }: Services,
  { chat, applyPanel }: { chat: ChatPanel; applyPanel: ApplyPanel },
): Commands {
  return {
    async apply(target: Target) {
      focusRow(target, focus);
      await actions.requireBranch();
      applyPanel.show(chat.otherColumn);
    },
    async saveBranchAs(target: Target) {
      focusRow(target, focus);
      const { agent, branch } = await actions.requireBranch();
      await saveBranchAs(agent, branch);
    },
  };
}
