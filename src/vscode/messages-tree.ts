import * as vscode from 'vscode';
import { listConversations } from '../conversation/conversations';
import { requestOf } from '../conversation/inspect';
import { conversationNode, nodeIdOf } from '../conversation/views/tree';
import { pathToNode, type TreeNode } from '../conversation/views/tree-node';
import { UserError } from '../core/errors';
import { t } from '../core/l10n';
import type { AgentHandle } from './agent-handle';
import type { Agents } from './agents';
import { coalesce } from './coalesce';
import { DrawnRows } from './drawn-rows';
import type { Focus } from './focus';
import { themeIcon } from './icons';
import { readBranch } from './read-branch';

export interface MessageItem {
  agent: AgentHandle;
  node: TreeNode;
  parent?: MessageItem;
}

const chooseCommand = '_spotter.chooseNode';

/** A row's label can be coloured only through a decoration on an address. */
const unseenScheme = 'spotter-unseen';
const dimmed = new vscode.ThemeColor('disabledForeground');

function isUnseen(item: MessageItem | undefined): boolean {
  return item !== undefined && (item.node.unseen === true || isUnseen(item.parent));
}

function treeItemOf(element: MessageItem): vscode.TreeItem {
  const { node } = element;
  const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem(node.label, node.children ? (node.expanded ? Expanded : Collapsed) : None);
  return Object.assign(item, {
    id: node.id,
    description: node.description,
    tooltip: node.tooltip ?? node.label,
    iconPath: isUnseen(element)
      ? new vscode.ThemeIcon(node.unseen ? 'eye-closed' : node.icon, dimmed)
      : themeIcon(node.icon, node.tone),
    resourceUri: isUnseen(element) ? vscode.Uri.from({ scheme: unseenScheme, path: '/' }) : undefined,
    contextValue: `,${node.tags.join(',')},`,
    accessibilityInformation: { label: [node.label, node.description].filter(Boolean).join(', ') },
  });
}

function prefixOf(agent: AgentHandle): string {
  return encodeURIComponent(agent.file);
}

/** The Messages view: conversations, their turns, and each entry of agent.messages. */
export class MessagesTree implements vscode.TreeDataProvider<MessageItem>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<MessageItem[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('spotter.messages', {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private readonly rows = new DrawnRows<MessageItem>((parent) => this.rowsUnder(parent), treeItemOf);
  private readonly subscriptions: vscode.Disposable[];
  /** The nodes that were selected from here. The news of it can come late, and must not pass for the user's choice. */
  private readonly revealed = new Set<string>();
  private lastSelected: string | undefined;
  /** A click during a redraw is reported as no selection, since VS Code has forgotten the rows until it has them again. */
  private isSelectionUnknown = false;
  private readonly readSelectionAgain = coalesce(0, () => this.isSelectionUnknown && this.readSelection());
  private lastStop: string | undefined;
  private wanted: 'nothing' | 'if visible' | 'always' = 'nothing';
  private readonly refresh = coalesce(40, () => this.redraw());

  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
    private readonly onChosen: () => void,
  ) {
    this.subscriptions = [
      this.view,
      vscode.window.registerFileDecorationProvider({
        provideFileDecoration: ({ scheme }) => (scheme === unseenScheme ? { color: dimmed } : undefined),
      }),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && this.refresh()),
      focus.onDidMove((origin) => {
        // The debugger's views are in the same sidebar, and must not be covered.
        if (origin !== 'tree') this.wanted = focus.key && origin !== 'debugger' ? 'always' : 'if visible';
        this.refresh();
      }),
      this.view.onDidChangeSelection(() => this.readSelection()),
      // A click on the row that is selected already changes no selection, though the other views may have moved on.
      vscode.commands.registerCommand(chooseCommand, async (item: MessageItem) => {
        this.choose(item);
        await this.view.reveal(item, { expand: true });
      }),
    ];
  }

  get selection(): MessageItem | undefined {
    return this.view.selection[0];
  }

  getChildren(parent?: MessageItem): Promise<MessageItem[]> {
    return this.rows.draw(parent);
  }

  getParent(item: MessageItem): MessageItem | undefined {
    return item.parent;
  }

  getTreeItem(element: MessageItem): vscode.TreeItem {
    const { node } = element;
    if (this.isSelectionUnknown) this.readSelectionAgain();
    // A row with a command is not folded by a click, which suits a step: the click is to look at it.
    const isStep = !node.children || node.tags.includes('call') || node.tags.includes('reply');
    const command = isStep ? { command: chooseCommand, title: t`Select`, arguments: [element] } : undefined;
    return Object.assign(treeItemOf(element), { command });
  }

  async itemWithId(agent: AgentHandle, id: string): Promise<MessageItem | undefined> {
    const roots = (await this.rootsOf(agent)).map((item) => item.node);
    return pathToNode(roots, id).reduce<MessageItem | undefined>(
      (parent, node) => ({ agent, node, parent }),
      undefined,
    );
  }

  /** The node of a place in the branch in focus; with no key, that of the branch. */
  async itemAt(key: string | undefined): Promise<MessageItem> {
    const shown = await this.focus.shown();
    if (!shown) throw new UserError(t`No conversation is selected. Ask a question in the chat first.`);
    const { agent, branch, log } = shown;
    const conversation = `${prefixOf(agent)}/${log.tree.id}`;
    const whole = log.tree.branches.length > 1 ? `${conversation}/${branch}` : conversation;
    const item = await this.itemWithId(agent, (key && nodeIdOf(prefixOf(agent), log.tree, branch, key)) || whole);
    if (!item) throw new UserError(t`That step is no longer in the conversation.`);
    return item;
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private readSelection(): void {
    const item = this.selection;
    this.isSelectionUnknown = !item;
    if (!item) return;
    const { id } = item.node;
    const isChoice = !this.revealed.delete(id) && id !== this.lastSelected;
    this.lastSelected = id;
    if (isChoice) this.choose(item);
  }

  private choose(item: MessageItem | undefined): void {
    if (!item?.node.branch) return;
    this.focus.move(item.agent, { branch: item.node.branch, key: item.node.key }, 'tree');
    this.onChosen();
  }

  private async rowsUnder(parent?: MessageItem): Promise<MessageItem[]> {
    if (parent?.node.branch && !parent.node.key) await this.read(parent.agent, parent.node.branch);
    if (parent) return (parent.node.children?.() ?? []).map((node) => ({ agent: parent.agent, node, parent }));
    await this.agents.ready;
    const { all } = this.agents;
    const roots = await Promise.all(all.map((agent) => this.rootsOf(agent)));
    return roots.flat();
  }

  private async read({ controller }: AgentHandle, branch: string): Promise<void> {
    const log = await controller.open(branch).catch(() => undefined);
    if (log) await readBranch(log.tree, branch);
  }

  /** With several agents, each has a row of its own above its conversations. */
  private async rootsOf(agent: AgentHandle): Promise<MessageItem[]> {
    const { controller, breakpoints } = agent;
    const listed = await listConversations(controller.ports.store);
    const isFocused = this.focus.agent === agent;
    const today = isFocused && listed.length > 0 ? (await agent.checked()).agent?.setup : undefined;
    const nodes = listed.map((conversation) =>
      conversationNode(prefixOf(agent), conversation, {
        today,
        breakpoints,
        current: isFocused ? this.focus.branch : undefined,
        isRunning: (branch) =>
          controller.live(branch) !== undefined ||
          (conversation.log?.tree.latest?.branch === branch && conversation.log.isLockedElsewhere()),
        requestOf: (event) => conversation.log && requestOf(conversation.log.tree, event, controller.ports.providers),
      }),
    );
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

  /** Follows the selection of the other views, and goes to each new stop. */
  private async redraw(): Promise<void> {
    const { wanted } = this;
    this.wanted = 'nothing';
    const outdated = this.view.visible ? await this.rows.outdated() : this.rows.forget();
    // As one event, since a reveal waits only for the first of several.
    if (outdated?.length !== 0) this.changed.fire(outdated);
    const shown = await this.focus.shown();
    const isNewStop = shown?.stop !== undefined && shown.stop.hold.id !== this.lastStop;
    this.lastStop = shown?.stop?.hold.id;
    if (!shown || (wanted === 'nothing' && !isNewStop) || (wanted !== 'always' && !this.view.visible)) return;
    const key = this.focus.key ?? shown.stop?.key;
    const place = await this.itemAt(key ?? shown.turns.at(-1)?.key);
    const item = key ? place : (place.parent ?? place);
    if (key && item.node.id !== this.selection?.node.id) this.revealed.add(item.node.id);
    // A refresh that overtakes the reveal makes it fail, and brings the next one.
    await this.view
      .reveal(item, { select: key !== undefined, expand: !this.focus.isWalking })
      .then(undefined, () => this.revealed.delete(item.node.id));
  }
}
