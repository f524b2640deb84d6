import { openWorkshop } from '../../../compose';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { focusRow, isMessageItem, type Target } from '../commands/targets';
import type { Services } from '../services';
import { CaseRuns, type RunTarget } from './case-runs';
import { CaseTree } from './case-tree';
import { SavePanel } from './save-panel';

export function registerCases(services: Services, chat: ChatPanel): Commands {
  const { actions, agents, context, focus } = services;
  const workshop = openWorkshop(agents.host);
  const tree = new CaseTree(workshop.schemas);
  const runs = new CaseRuns(services, chat, workshop, tree);
  const panel = new SavePanel(services, chat, { workshop, tree, runs });
  context.subscriptions.push(tree, runs, workshop);
  return {
    /** From a turn's node, with a turn's key, or for the selected turn, which is the last when none is. */
    async saveAsTest(target: Target | string) {
      focusRow(target, focus);
      const node = isMessageItem(target) ? target.node : undefined;
      const { agent, branch } = await actions.requireBranch();
      const key = typeof target === 'string' ? target : (node?.key ?? node?.step ?? focus.key);
      await panel.show(agent, branch, key);
    },
    openTestRun: (target: RunTarget) => runs.open(target, 'chat'),
    debugTestRun: (target: RunTarget) => runs.open(target, 'debugger'),
  };
}
