import * as vscode from 'vscode';
import { isObject } from '../../core/json';
import type { AgentHandle } from '../agent-handle';
import { isAgentDocument } from '../agents';
import type { MessageItem } from '../messages-tree';
import type { ToolItem } from '../tools-tree';
import type { Workbench } from '../workbench';

/** What a menu passes to a command. The palette and the keys pass nothing, and an editor's title its own address. */
export type Target = MessageItem | ToolItem | vscode.Uri | undefined;

export function isMessageItem(target: Target): target is MessageItem {
  return isObject(target) && 'node' in target;
}

/** The agent that a command is about, which comes into focus. */
export function agentOf(target: Target, { agents, focus, actions }: Workbench): AgentHandle {
  const isFile = target instanceof vscode.Uri && target.scheme === 'file';
  const agent = isFile ? agents.open(target.fsPath) : target && 'agent' in target ? target.agent : actions.agent();
  if (agent !== focus.agent) focus.move(agent, {});
  return agent;
}

/** With no target: the agent file being edited, else the user's pick among several. */
export async function pickAgent(target: Target, workbench: Workbench): Promise<AgentHandle | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  const implied = target ?? (document && isAgentDocument(document) ? document.uri : undefined);
  const { all } = workbench.agents;
  if (implied || all.length < 2) return agentOf(implied, workbench);
  const items = all.map((agent) => ({ label: agent.name, description: agent.place, uri: agent.uri }));
  const picked = await vscode.window.showQuickPick(items, { title: 'Agent' });
  return picked && agentOf(picked.uri, workbench);
}

/** The node that a command is about, whose branch comes into focus. With no target, the selected place. */
export async function nodeOf(target: Target, { focus, messages }: Workbench): Promise<MessageItem> {
  if (!isMessageItem(target)) return messages.itemAt(focus.key);
  const { agent, node } = target;
  if (node.branch && (agent !== focus.agent || node.branch !== focus.branch))
    focus.move(agent, { branch: node.branch, key: node.key }, 'tree');
  return target;
}
