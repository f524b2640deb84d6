import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import type { ChatRequest, ChatState, ChatUpdate } from '../../webview/protocol';
import type { Agents } from '../agents/agents';
import type { Focus } from '../focus';
import { tabsOf } from '../pages/tabs';
import { spotterIcon, WebPage } from '../pages/web-page';
import { coalesce } from '../ui/coalesce';
import { Drafts } from './chat-drafts';
import { chatState } from './chat-state';

const viewType = 'spotter.chat';

/** The one chat, in the editor area. Its page holds nothing, so it can be hidden, closed or reloaded at any time. */
export class ChatPanel {
  readonly drafts: Drafts;
  private open: { panel: vscode.WebviewPanel; page: WebPage<ChatRequest, ChatUpdate> } | undefined;
  /** Each turn as the page has it, so that only those that changed are sent again. */
  private sent = new Map<string, string>();
  /** What to tell the page after the next state. */
  private afterState: ChatUpdate[] = [];
  private isReady = false;
  /** A place that is drawn though it is not selected: the user is reading there. */
  private kept: string | undefined;
  /** The draft that the page has in its box, and its text when the focus first moved after that. */
  private draftShown: string | undefined;
  private left: ChatState['left'];
  private readonly refresh = coalesce(15, () => this.sendState());
  private readonly stream = coalesce(40, () => {
    const live = this.focus.agent?.controller.live(this.focus.branch);
    if (live && this.isReady) this.open?.page.update({ type: 'live', live });
  });

  constructor(
    private readonly agents: Agents,
    private readonly focus: Focus,
    private readonly onRequest: (request: ChatRequest) => unknown,
    subscriptions: vscode.Disposable[],
  ) {
    this.drafts = new Drafts(agents.memory, this.refresh);
    subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(viewType, {
        deserializeWebviewPanel: async (panel) => this.adopt(panel),
      }),
      agents.onDidChange(({ change }) => {
        if (change?.kind === 'delta') return this.stream();
        void this.drafts.advanceAll();
        this.refresh();
      }),
      agents.onDidRename(({ agent, oldFile }) => this.drafts.followRename(oldFile, agent.file)),
      focus.onDidMove((origin) => {
        if (this.draftShown) this.left ??= { id: this.draftShown, text: this.drafts.textOf(this.draftShown) };
        if (focus.key && origin !== 'chat') this.afterState = [{ type: 'reveal', key: focus.key }];
        this.refresh();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        // An event with no edit is the one that says the file became dirty, or clean.
        if (contentChanges.length === 0 && document.uri.fsPath === focus.agent?.file) this.refresh();
      }),
    );
  }

  get column(): vscode.ViewColumn | undefined {
    return this.open?.panel.viewColumn;
  }

  /** The column beside which files and JSON open, so that they do not cover the chat. */
  get otherColumn(): vscode.ViewColumn {
    return this.open?.panel.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
  }

  /** Opens a chat that is closed. One behind another tab stays there: the user put it there. */
  showIfClosed(): void {
    if (!this.open) this.show({ takeFocus: false });
  }

  show({ takeFocus, column }: { takeFocus: boolean; column?: vscode.ViewColumn }, then?: ChatUpdate): void {
    if (takeFocus) this.afterState.push(then ?? { type: 'focus' });
    if (this.open) this.open.panel.reveal(column, !takeFocus);
    else {
      // After a reload, a chat that has stayed hidden has a tab and no panel yet.
      const [unrestored] = tabsOf(viewType);
      const viewColumn =
        column ??
        unrestored?.group.viewColumn ??
        (vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
      this.adopt(
        vscode.window.createWebviewPanel(
          viewType,
          'Spotter',
          { viewColumn, preserveFocus: !takeFocus },
          { enableFindWidget: true },
        ),
      );
      if (unrestored) void vscode.window.tabGroups.close(unrestored, true);
    }
    this.refresh();
  }

  keep(key: string, { reveal }: { reveal: boolean }): void {
    this.kept = key;
    if (reveal) this.afterState.push({ type: 'reveal', key });
    this.refresh();
  }

  private adopt(panel: vscode.WebviewPanel): void {
    if (this.open) return void panel.dispose();
    const { root } = this.agents.host;
    panel.iconPath = spotterIcon(root);
    const page = new WebPage<ChatRequest, ChatUpdate>(panel.webview, root, 'chat', {
      onReady: () => {
        this.sent.clear();
        this.isReady = true;
        this.refresh();
      },
      onRequest: this.onRequest,
    });
    this.open = { panel, page };
    this.isReady = false;
    panel.onDidChangeViewState(() => {
      if (!panel.visible) this.isReady = false;
    });
    panel.onDidDispose(() => {
      this.open = undefined;
    });
  }

  private async sendState(): Promise<void> {
    await this.agents.ready;
    if (!this.open) return;
    const { agent, branch } = this.focus;
    if (!agent) return void this.open.panel.dispose();
    if (!this.isReady) return;
    const state = await chatState(agent, this.focus, this.kept);
    // Another state follows, and this one would put the wrong draft in the box for a moment.
    if (agent !== this.focus.agent || branch !== this.focus.branch) return this.refresh();
    const draft = this.drafts.view(agent.file, state.branch);
    const left = draft.id === this.left?.id ? undefined : this.left;
    [this.draftShown, this.left] = [draft.id, undefined];
    const known = this.sent;
    this.sent = new Map(state.turns.map((turn) => [turn.key, JSON.stringify(turn)]));
    const turns = state.turns.map((turn) => (known.get(turn.key) === this.sent.get(turn.key) ? turn.key : turn));
    if (!this.open) return;
    this.open.panel.title = t`Chat: ${state.agent}`;
    for (const update of [
      { type: 'state', state: { ...state, turns, draft, left } } as const,
      ...this.afterState.splice(0),
    ])
      this.open.page.update(update);
  }
}
