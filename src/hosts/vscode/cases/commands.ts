import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { openCaseEnvironment } from '../../../compose';
import { saveAgentFile } from '../agent-file/agent-document';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { focusRow, isMessageItem, type Target } from '../commands/targets';
import { Pages } from '../pages/pages';
import type { Services } from '../services';
import { CaseRuns, type RunTarget } from './case-runs';
import { CaseTree } from './case-tree';
import { SavePage, type SaveSubject, turnAt } from './save-page';

export function registerCases(services: Services, chat: ChatPanel): Commands {
  const { actions, agents, context, focus } = services;
  const environment = openCaseEnvironment(agents.host);
  const tree = new CaseTree(environment.schemas, context.subscriptions);
  const runs = new CaseRuns(services, chat, environment, tree);
  const pages = new Pages<SaveSubject, SavePage>(services, {
    name: 'saveCase',
    keyOf: ({ branch, turn }) => `${branch} ${turn}`,
    titleOf: async (agent, { branch, turn }) =>
      t`Save as test: ${summarize((await turnAt(agent, branch, turn)).event.text, 24)}`,
    create: (tab) => new SavePage(tab, { environment, tree, runs }),
  });
  context.subscriptions.push(runs, environment);
  return {
    /** From a turn's node, with a turn's key, or for the selected turn, which is the last when none is. */
    async saveAsTest(target: Target | string) {
      focusRow(target, focus);
      const node = isMessageItem(target) ? target.node : undefined;
      const { agent, branch } = await actions.requireBranch();
      const key = typeof target === 'string' ? target : (node?.key ?? node?.step ?? focus.key);
      const turn = (await turnAt(agent, branch, key)).key;
      await saveAgentFile(agent);
      const page = await pages.show({ agent: agent.file, branch, turn }, { column: chat.otherColumn });
      page.resetDraft();
    },
    openTestRun: (target: RunTarget) => runs.open(target, 'chat'),
    debugTestRun: (target: RunTarget) => runs.open(target, 'debugger'),
  };
}
