import { olderFirst } from '../../../features/compare/candidates';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { isMessageItem, type Target } from '../commands/targets';
import type { Services } from '../services';
import { pickBranch } from './branch-picker';
import { ComparePanel } from './compare-panel';

export function registerCompare(services: Services, chat: ChatPanel): Commands {
  const { actions } = services;
  const panel = new ComparePanel(services, chat);
  return {
    async compareBranches(target: Target | string, second?: unknown) {
      const { agent, branch } =
        typeof target === 'string'
          ? { agent: actions.requireAgent(), branch: target }
          : isMessageItem(target) && target.node.branch
            ? { agent: target.agent, branch: target.node.branch }
            : await actions.requireBranch();
      if (typeof second === 'string') return panel.show(agent, [branch, second]);
      const { tree } = await agent.controller.open(branch);
      const [only, ...more] = tree.branches.filter((other) => other !== branch);
      const other = only && more.length === 0 ? { tree, branch: only } : await pickBranch(agent, branch);
      return other && panel.show(agent, olderFirst({ tree, branch }, other));
    },
  };
}
