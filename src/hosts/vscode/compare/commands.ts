import { olderFirst } from '../../../features/compare/candidates';
import type { Commands } from '../commands/register';
import { isMessageItem, type Target } from '../commands/targets';
import type { Workbench } from '../workbench';
import { pickBranch } from './branch-picker';
import { ComparePanel } from './compare-panel';

export function compareCommands(workbench: Workbench): Commands {
  const { actions } = workbench;
  const panel = new ComparePanel(workbench);
  return {
    async compareBranches(target: Target | string, second?: unknown) {
      const { agent, branch } =
        typeof target === 'string'
          ? { agent: actions.agent(), branch: target }
          : isMessageItem(target) && target.node.branch
            ? { agent: target.agent, branch: target.node.branch }
            : await actions.shown();
      if (typeof second === 'string') return panel.show(agent, [branch, second]);
      const { tree } = await agent.controller.open(branch);
      const [only, ...more] = tree.branches.filter((other) => other !== branch);
      const other = only && more.length === 0 ? { tree, branch: only } : await pickBranch(agent, branch);
      return other && panel.show(agent, olderFirst({ tree, branch }, other));
    },
  };
}
