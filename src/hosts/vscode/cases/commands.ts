import { openWorkshop } from '../../../compose';
import type { Commands } from '../commands/register';
import { isMessageItem, nodeOf, type Target } from '../commands/targets';
import type { Workbench } from '../workbench';
import { CaseRuns, type RunTarget } from './case-runs';
import { CaseTree } from './case-tree';
import { SavePanel } from './save-panel';

export function caseCommands(workbench: Workbench): Commands {
  const { actions, agents, context, focus } = workbench;
  const workshop = openWorkshop(agents.host);
  const tree = new CaseTree(workshop.schemas);
  const runs = new CaseRuns(workbench, workshop, tree);
  const panel = new SavePanel(workbench, { workshop, tree, runs });
  context.subscriptions.push(tree, runs, workshop);
  return {
    /** From a turn's node, with a turn's key, or for the selected turn, which is the last when none is. */
    async saveAsTest(target: Target | string) {
      const node =
        typeof target !== 'string' && isMessageItem(target) ? (await nodeOf(target, workbench)).node : undefined;
      const { agent, branch } = await actions.shown();
      const key = typeof target === 'string' ? target : (node?.key ?? node?.step ?? focus.key);
      await panel.show(agent, branch, key);
    },
    openTestRun: (target: RunTarget) => runs.open(target, 'chat'),
    debugTestRun: (target: RunTarget) => runs.open(target, 'debugger'),
  };
}
