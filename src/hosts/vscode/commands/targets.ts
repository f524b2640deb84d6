import * as vscode from 'vscode';
import { isObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { AgentHandle } from '../agents/agent-handle';
import { isAgentDocument } from '../agents/agents';
import type { MessageItem } from '../messages/rows';
import type { ToolItem } from '../tools/tools-tree';
import { showQuickPick } from '../ui/prompts';
import type { Workbench } from '../workbench';

/** What a row's menu passes to a command. The palette and the keys pass nothing, and an editor's title its address. */
export type Target = MessageItem | ToolItem | vscode.Uri | undefined;

export function isMessageItem(target: unknown): target is MessageItem {
  return isObject(target) && 'node' in target;
}

/** The agent that a command is about: its target's, else the one whose file is being edited, else the one in focus. */
export function agentOf(target: Target, { agents, focus, actions }: Workbench): AgentHandle {
  if (target instanceof vscode.Uri && target.scheme === 'file') return agents.open(target.fsPath);
  if (target instanceof vscode.Uri) return actions.agent();
  return target?.agent ?? focus.edited ?? actions.agent();
}

/** The same, except that with several agents and nothing to go by, the user picks one. */
export async function pickAgent(target: Target, workbench: Workbench): Promise<AgentHandle | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  const { all } = workbench.agents;
  if (target || (document && isAgentDocument(document)) || all.length < 2) return agentOf(target, workbench);
  const items = all.map((agent) => ({ label: agent.name, description: agent.place, agent }));
  return (await showQuickPick(items, { title: t`Agent` }))?.agent;
}

/** The node that a command is about, whose branch comes into focus. With no target, the selected place. */
export async function nodeOf(target: Target, { focus, messages }: Workbench): Promise<MessageItem> {
  if (!isMessageItem(target)) return messages.itemAt(focus.key);
  const { agent, node } = target;
  if (node.branch && (agent !== focus.agent || node.branch !== focus.branch))
    focus.move(agent, { branch: node.branch, key: node.key }, 'tree');
  return target;
}
