import { basename } from 'node:path';
import * as vscode from 'vscode';
import { counted, t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { showError } from '../ui/show-error';
import type { AgentHandle } from './agent-handle';
import type { Agents } from './agents';

/** Long enough for a rename in the editor to have taken its conversations along. */
const settleMs = 2000;

/** A rename by git or in a terminal looks like one file gone and another new, so the user is asked. */
export function askAboutRenamedAgents(agents: Agents, memory: vscode.Memento): vscode.Disposable {
  const seen = new WeakSet<AgentHandle>();

  const ask = async (agent: AgentHandle): Promise<void> => {
    if (agents.find(agent.file) !== agent) return;
    for (const { agentFile, conversations } of await agent.opened.leftBehind()) {
      const declined = `notRenamed:${agentFile}:${agent.file}`;
      if (memory.get(declined)) continue;
      const [old, amount] = [basename(agentFile), counted(conversations, 'conversation')];
      const message = t`${old} is gone, and left ${amount}. Was it renamed to ${basename(agent.file)}?`;
      const [yes, no] = [t`Yes, Move Conversations`, t`No`];
      const answer = await vscode.window.showInformationMessage(withoutLinks(message), yes, no);
      if (answer === no) await memory.update(declined, true);
      if (answer === yes) return agent.adopt(agentFile).finally(() => agents.redraw());
    }
  };

  const checkNewAgents = (): void => {
    for (const agent of agents.all) {
      if (seen.has(agent)) continue;
      seen.add(agent);
      setTimeout(() => ask(agent).catch(showError), settleMs);
    }
  };
  checkNewAgents();
  return agents.onDidChange(({ change }) => change || checkNewAgents());
}
