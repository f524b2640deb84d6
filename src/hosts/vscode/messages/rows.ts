import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Controller } from '../../../conversation/controller';
import type { EventTree } from '../../../core/log/event-tree';
import { launchOf } from '../../../core/log/program-runs';
import { conversationNode, nodeIdOf } from '../../../views/tree/tree';
import { lastRowOf, pathToNode, type TreeNode } from '../../../views/tree/tree-node';
import type { AgentHandle } from '../agents/agent-handle';
import type { Agents } from '../agents/agents';
import type { Focus } from '../focus';

export interface MessageItem {
  agent: AgentHandle;
  node: TreeNode;
  parent?: MessageItem;
}

function prefixOf(agent: AgentHandle): string {
  return encodeURIComponent(agent.file);
}

/** Whether the branch is one of the conversations of a program that has not ended. */
function isInRunOf(controller: Controller, tree: EventTree | undefined, branch: string): boolean {
  if (!tree || !controller.runningProgram(tree.id)) return false;
  return launchOf(tree, tree.head(branch)) === tree.launches.at(-1);
}

/** `parent` is the row that `nodes` are under. */
function itemAmong(agent: AgentHandle, nodes: TreeNode[], id: string, parent?: MessageItem): MessageItem | undefined {
  const path = pathToNode(nodes, id);
  if (path.length === 0) return undefined;
  return path.reduce<MessageItem | undefined>((above, node) => ({ agent, node, parent: above }), parent);
}

/** The rows of the Messages view: conversations, their turns, and each entry of agent.messages. */
export class MessageRows {
  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
  ) {}

  async under(parent?: MessageItem): Promise<MessageItem[]> {
    if (parent) return (parent.node.children?.() ?? []).map((node) => ({ agent: parent.agent, node, parent }));
    await this.agents.ready;
    const { all } = this.agents;
    const roots = await Promise.all(all.map((agent) => this.rootsOf(agent)));
    return roots.flat();
  }

  async itemWithId(agent: AgentHandle, id: string): Promise<MessageItem | undefined> {
    const roots = (await this.rootsOf(agent)).map((item) => item.node);
    return itemAmong(agent, roots, id);
  }

  /** The node of a place in the branch in focus; with no key, that of the branch. */
  async itemAt(key: string | undefined): Promise<MessageItem> {
    const shown = await this.focus.shownBranch();
    if (!shown) throw new UserError(t`No conversation is selected. Ask a question in the chat first.`);
    const { agent, branch, log } = shown;
    const conversation = `${prefixOf(agent)}/${log.tree.id}`;
    const whole = log.tree.branches.length > 1 ? `${conversation}/${branch}` : conversation;
    const item = await this.itemWithId(agent, (key && nodeIdOf(prefixOf(agent), log.tree, branch, key)) || whole);
    if (!item) throw new UserError(t`That step is no longer in the conversation.`);
    return item;
  }

  /** The newest row of the branch in focus. */
  async last(): Promise<MessageItem> {
    const question = await this.itemAt((await this.focus.shownBranch())?.turns.at(-1)?.key);
    const { agent, node, parent } = question.parent ?? question;
    return itemAmong(agent, [node], lastRowOf(node).id, parent) ?? question;
  }

  /** How many conversations wait for an approval. */
  async awaitingApproval(): Promise<number> {
    const roots = await this.under();
    const conversations = roots.flatMap(({ node }) => (node.tags.includes('agent') ? (node.children?.() ?? []) : node));
    return conversations.filter(({ held }) => held === 'approval').length;
  }

  /** With several agents, each has a row of its own above its conversations. */
  private async rootsOf(agent: AgentHandle): Promise<MessageItem[]> {
    const { controller, breakpoints } = agent;
    const listed = await controller.list();
    const isFocused = this.focus.agent === agent;
    const today = isFocused && listed.length > 0 ? (await agent.checkedSoFar()).agent?.setup : undefined;
    const nodes = listed.map((conversation) => ({
      // A new conversation folds the others away.
      foldedFor: listed.length,
      ...conversationNode(prefixOf(agent), conversation, {
        today,
        breakpoints,
        current: isFocused ? this.focus.branch : undefined,
        isRunning: (branch) =>
          controller.live(branch) !== undefined ||
          (conversation.log?.tree.latest?.branch === branch && conversation.log.isLockedElsewhere()),
        isOpen: (branch) => isInRunOf(controller, conversation.log?.tree, branch),
        requestOf: (event) => conversation.log && controller.requestOf(conversation.log.tree, event),
      }),
    }));
    if (this.agents.all.length === 1) return nodes.map((node) => ({ agent, node }));
    const { name, place, file } = agent;
    const json = (): unknown => ({ file, conversations: listed.map(({ id }) => id) });
    const node = {
      id: prefixOf(agent),
      label: name,
      description: place,
      icon: 'hubot',
      tags: ['agent'],
      expanded: isFocused,
    };
    return [{ agent, node: { ...node, children: () => nodes, json } }];
  }
}
