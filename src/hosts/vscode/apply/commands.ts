import { basename } from 'node:path';
import { t } from '../../../base/l10n';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { focusRow, type Target } from '../commands/targets';
import { Pages } from '../pages/pages';
import type { Services } from '../services';
import { ApplyPage, databaseOf, saveBranchAs } from './apply-page';

export function registerApply(services: Services, chat: ChatPanel): Commands {
  const { actions, focus } = services;
  const pages = new Pages(services, {
    name: 'apply',
    keyOf: () => '',
    titleOf: async (agent) => t`Apply to ${basename(await databaseOf(agent))}`,
    create: (tab) => new ApplyPage(tab, services),
  });
  return {
    async apply(target: Target) {
      focusRow(target, focus);
      const { agent } = await actions.requireBranch();
      await pages.show({ agent: agent.file }, { column: chat.otherColumn });
    },
    async saveBranchAs(target: Target) {
      focusRow(target, focus);
      const { agent, branch } = await actions.requireBranch();
      await saveBranchAs(agent, branch);
    },
  };
}
