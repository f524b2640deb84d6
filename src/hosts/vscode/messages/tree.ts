import * as vscode from 'vscode';
import { counted, t } from '../../../base/l10n';
import type { Agents } from '../agents/agents';
import type { Focus } from '../focus';
import { coalesce } from '../ui/coalesce';
import { DrawnRows } from '../ui/drawn-rows';
import type { MessageItem, MessageRows } from './rows';
import { rowDecorations, treeItemOf } from './tree-item';

/** It takes no row, since VS Code forgets a command's arguments while it redraws. The selection says which. */
const chooseCommand = '_spotter.chooseRow';

/** The Messages view. It follows the other views while it is visible, and never opens or takes the keyboard. */
export class MessagesTree implements vscode.TreeDataProvider<MessageItem> {
  private readonly changed = new vscode.EventEmitter<MessageItem[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('spotter.messages', {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private readonly drawn = new DrawnRows<MessageItem>((parent) => this.rows.under(parent), treeItemOf);
  private readonly refresh = coalesce(40, () => this.redraw());
  /** The user has chosen a row that VS Code cannot name until it has been drawn again. */
  private isChoosing = false;
  private readonly chooseOnceDrawn = coalesce(0, () => this.isChoosing && this.choose());
  /** The row that the user chose, until it has been unfolded. */
  private chosen: MessageItem | undefined;
  /** The place that was last brought into sight. The user may scroll away from it. */
  private lastRevealed: string | undefined;
  /** A hidden view reads no log, until a loop is held. */
  private hasHeld = false;
  /** A view is reset once as it is hidden, so that VS Code asks for all of its rows when it is shown again. */
  private wasVisible = false;

  constructor(
    private readonly rows: MessageRows,
    agents: Agents,
    private readonly focus: Focus,
    private readonly onChosen: () => void,
    subscriptions: vscode.Disposable[],
  ) {
    subscriptions.push(
      this.view,
      vscode.window.registerFileDecorationProvider(rowDecorations),
      vscode.commands.registerCommand(chooseCommand, () => this.choose()),
      this.view.onDidChangeVisibility(this.refresh),
      agents.onDidChange(({ change }) => {
        this.hasHeld ||= change?.kind === 'event' && change.event.type === 'hold';
        if (change?.kind !== 'delta') this.refresh();
      }),
      focus.onDidMove((origin) => {
        if (origin !== 'tree') this.chosen = this.lastRevealed = undefined;
        this.refresh();
      }),
    );
  }

  getChildren(parent?: MessageItem): Promise<MessageItem[]> {
    // The view's request may cut off that of a reveal, which then needs another turn.
    if (this.drawn.isDrawing) this.refresh();
    return this.drawn.draw(parent);
  }

  /** A reveal asks this last before it requests rows, so here it can be held back or called off. */
  async getParent(item: MessageItem): Promise<MessageItem | undefined> {
    // Of two requests for the same rows VS Code answers only the later, and the view would show none.
    await this.drawn.settled();
    // The reveal would open a view that the user has left.
    if (!this.view.visible) throw new vscode.CancellationError();
    return item.parent;
  }

  getTreeItem(item: MessageItem): vscode.TreeItem {
    if (this.isChoosing) this.chooseOnceDrawn();
    const { children, expanded, branch } = item.node;
    const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    return {
      ...treeItemOf(item),
      collapsibleState: children ? (expanded ? Expanded : Collapsed) : None,
      command: branch ? { command: chooseCommand, title: t`Select` } : undefined,
    };
  }

  private choose(): void {
    const [item] = this.view.selection;
    this.isChoosing = !item;
    if (!item?.node.branch) return;
    this.chosen = item;
    this.focus.move(item.agent, { branch: item.node.branch, key: item.node.key }, 'tree');
    this.onChosen();
  }

  private async redraw(): Promise<void> {
    const { wasVisible } = this;
    this.wasVisible = this.view.visible;
    const outdated = this.view.visible ? await this.drawn.outdated() : wasVisible ? this.drawn.forget() : [];
    // As one event, since a reveal waits only for the first of several.
    if (outdated?.length !== 0) this.changed.fire(outdated);
    if (this.view.visible || this.hasHeld || this.view.badge) await this.countWaiting();
    // A row that is newer than the tree cannot be revealed yet, and brings another redraw.
    if (this.view.visible) await this.revealFocus().catch(() => undefined);
  }

  private async countWaiting(): Promise<void> {
    this.hasHeld = false;
    const value = await this.rows.awaitingApproval();
    const tooltip = t`Waiting for approval: ${counted(value, 'conversation')}`;
    this.view.badge = value > 0 ? { value, tooltip } : undefined;
  }

  /** Keeps the selected step in sight, else the stop, else the newest row. */
  private async revealFocus(): Promise<void> {
    const shown = await this.focus.shownBranch();
    if (!shown) return;
    const { chosen } = this;
    const key = this.focus.key ?? shown.stop?.key;
    const item = await (key ? this.rows.itemAt(key) : this.rows.last());
    // A selection that ran after each new row would take the place of the user's click.
    const select = key !== undefined || !shown.isRunning;
    const place = JSON.stringify([item.node.id, item.node.stop, select]);
    if (chosen !== this.chosen) return;
    if (chosen) await this.reveal(chosen, { select: true, expand: true });
    else if (place !== this.lastRevealed) await this.reveal(item, { select, expand: !!key && !this.focus.isWalking });
    if (chosen !== this.chosen || !this.view.visible) return;
    this.chosen = undefined;
    // VS Code can pass over a row that it has yet to draw, and say nothing. The redraw that brings it tries again.
    if (chosen || !select || this.isSelected(item)) this.lastRevealed = place;
  }

  private isSelected({ node }: MessageItem): boolean {
    return node.id === this.view.selection[0]?.node.id;
  }

  private async reveal(item: MessageItem, { select, expand }: { select: boolean; expand: boolean }): Promise<void> {
    await this.view.reveal(item, { select: select && !this.isSelected(item), expand });
  }
}
