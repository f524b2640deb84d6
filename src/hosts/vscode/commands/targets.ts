import * as vscode from 'vscode';
import { isObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { AgentHandle } from '../agents/agent-handle';
import { isAgentDocument } from '../agents/agents';
import type { Focus } from '../focus';
import type { MessageItem } from '../messages/rows';
import type { Services } from '../services';
import type { ToolItem } from '../tools/tools-tree';
import { showQuickPick } from '../ui/prompts';

/** What a row's menu passes to a command. The palette and the keys pass nothing, and an editor's title its address. */
export type Target = MessageItem | ToolItem | vscode.Uri | undefined;

export function isMessageItem(target: unknown): target is MessageItem {
  return isObject(target) && 'node' in target;
}

/** The agent that a command is about: its target's, else the one whose file is being edited, else the one in focus. */
export function agentOf(target: Target, { agents, focus, actions }: Services): AgentHandle {
  if (target instanceof vscode.Uri && target.scheme === 'file') return agents.open(target.fsPath);
  if (target instanceof vscode.Uri) return actions.requireAgent();
  return target?.agent ?? focus.editedAgent ?? actions.requireAgent();
}

/** The same, except that with several agents and nothing to go by, the user picks one. */
export async function pickAgent(target: Target, services: Services): Promise<AgentHandle | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  const { all } = services.agents;
  if (target || (document && isAgentDocument(document)) || all.length < 2) return agentOf(target, services);
  const items = all.map((agent) => ({ label: agent.name, description: agent.place, agent }));
  return (await showQuickPick(items, { title: t`Agent` }))?.agent;
}

/** When a command's target is a row of the Messages tree, brings that row's branch into focus. */
export function focusRow(target: unknown, focus: Focus): void {
  if (!isMessageItem(target)) return;
  const { agent, node } = target;
  if (node.branch && (agent !== focus.agent || node.branch !== focus.branch))
    focus.move(agent, { branch: node.branch, key: node.key }, 'tree');
}
