import { olderFirst } from '../../../features/compare/candidates';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { isMessageItem, type Target } from '../commands/targets';
import { Pages } from '../pages/pages';
import type { Services } from '../services';
import { pickBranch } from './branch-picker';
import { ComparePage, type CompareSubject, titleOf } from './compare-page';

export function registerCompare(services: Services, chat: ChatPanel): Commands {
  const { actions } = services;
  const pages = new Pages<CompareSubject, ComparePage>(services, {
    name: 'compare',
    options: { enableFindWidget: true },
    keyOf: ({ branches }) => branches.toSorted().join(),
    titleOf,
    create: (tab) => new ComparePage(tab, services.focus, chat),
  });
  const show = async (agent: AgentHandle, branches: [string, string]): Promise<object> =>
    (await pages.show({ agent: agent.file, branches }, { column: chat.otherColumn })).compare(branches);
  return {
    async compareBranches(target: Target | string, second?: unknown) {
      const { agent, branch } =
        typeof target === 'string'
          ? { agent: actions.requireAgent(), branch: target }
          : isMessageItem(target) && target.node.branch
            ? { agent: target.agent, branch: target.node.branch }
            : await actions.requireBranch();
      if (typeof second === 'string') return show(agent, [branch, second]);
      const { tree } = await agent.controller.open(branch);
      const [only, ...more] = tree.branches.filter((other) => other !== branch);
      const other = only && more.length === 0 ? { tree, branch: only } : await pickBranch(agent, branch);
      return other && show(agent, olderFirst({ tree, branch }, other));
    },
  };
}
