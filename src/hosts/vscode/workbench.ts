import * as vscode from 'vscode';
import type { Host } from '../../compose';
import { Actions } from './actions';
import { Agents, isAgentDocument } from './agents/agents';
import { followOtherWriters } from './agents/other-writers';
import { ApplyPanel } from './apply/apply-panel';
import { ChatPanel } from './chat/chat-panel';
import { handleChatRequest } from './chat/chat-requests';
import { DatabaseView } from './database/database-view';
import { offerMcpServers } from './exchange/mcp-offer';
import { Focus } from './focus';
import { MessageRows } from './messages/rows';
import { MessagesTree } from './messages/tree';
import { ToolsTree } from './tools/tools-tree';
import { TryPanel } from './tools/try-panel';
import { coalesce } from './ui/coalesce';
import { JsonDocuments } from './ui/json-documents';

/** The editor's views, and what they share. */
export class Workbench {
  readonly agents: Agents;
  readonly focus: Focus;
  readonly actions: Actions;
  readonly chat: ChatPanel;
  readonly messages: MessageRows;
  readonly json: JsonDocuments;
  readonly tryPanel: TryPanel;
  readonly applyPanel: ApplyPanel;

  constructor(
    readonly context: vscode.ExtensionContext,
    host: Host,
  ) {
    const agents = new Agents(host, context.workspaceState);
    const focus = new Focus(agents, context.workspaceState);
    this.agents = agents;
    this.focus = focus;
    this.actions = new Actions(focus);
    this.chat = new ChatPanel(agents, focus, (request) => handleChatRequest(request, this));
    this.messages = new MessageRows(agents, focus);
    this.json = new JsonDocuments(agents, this.messages);
    this.tryPanel = new TryPanel(this);
    this.applyPanel = new ApplyPanel(this);

    // Ahead of every view, so that a key or a menu already offers what a view shows.
    const publish = coalesce(0, () => this.publishContext());
    context.subscriptions.push(
      ...[agents, this.chat, this.json],
      new MessagesTree(this.messages, agents, focus, () => this.chat.showIfClosed()),
      new ToolsTree(agents, focus),
      new DatabaseView(agents, focus, this.actions),
      followOtherWriters(agents, focus),
      offerMcpServers(agents),
      agents.onDidChange(({ change }) => change?.kind !== 'delta' && publish()),
      focus.onDidMove(publish),
      vscode.window.onDidChangeActiveTextEditor(publish),
      vscode.window.onDidChangeVisibleTextEditors(publish),
      vscode.debug.onDidChangeActiveDebugSession(publish),
    );
    publish();
  }

  /** What the menus, keys and welcome views of package.json depend on. */
  private async publishContext(): Promise<void> {
    await this.agents.ready;
    const shown = await this.focus.shown();
    const document = vscode.window.activeTextEditor?.document;
    const at = shown?.stop?.hold.stop.at;
    const values = {
      agents: this.agents.all.length === 0 ? 'none' : 'some',
      hasBranch: shown !== undefined,
      state: shown?.isRunning ? 'running' : at === 'approval' ? 'approval' : at ? 'held' : 'idle',
      isBeforeModel: at === 'model',
      // The debug toolbar's Approve acts on the agent in focus, so it is offered only for the one being debugged.
      debugsShownAgent: this.focus.agent?.file === vscode.debug.activeDebugSession?.configuration.agent,
      stepMode: this.focus.stepMode,
      // VS Code compares these itself, so a key works as soon as the file is open. A remote window uses the second.
      shownAgentPaths: this.focus.agent ? [this.focus.agent.uri.fsPath, this.focus.agent.uri.path] : [],
      showsAgentFile: vscode.window.visibleTextEditors.some((editor) => isAgentDocument(editor.document)),
      inAgentFile: document !== undefined && isAgentDocument(document),
    };
    await Promise.all(
      Object.entries(values).map(([key, value]) =>
        vscode.commands.executeCommand('setContext', `spotter.${key}`, value),
      ),
    );
  }
}
