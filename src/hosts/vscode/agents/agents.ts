import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { agentFileGlob, hasAgentFileName, hasSpotterKey, maxFileBytes } from '../../../agent-file/names';
import { readTextFile } from '../../../base/files/text-file';
import { type Host, openAgent } from '../../../compose';
import type { Change } from '../../../conversation/commands';
import { AgentHandle } from './agent-handle';

const goneAfterMs = 1000;

export function isAgentDocument(document: vscode.TextDocument): boolean {
  return document.uri.scheme === 'file' && hasAgentFileName(document.uri.path) && hasSpotterKey(document.getText());
}

/** The workspace's agent files, kept in step with the disk. */
export class Agents {
  private readonly handles = new Map<string, { handle: AgentHandle; watchers: vscode.Disposable }>();
  private readonly changed = new vscode.EventEmitter<{ agent?: AgentHandle; change?: Change }>();
  private readonly filesChanged = new vscode.EventEmitter<AgentHandle>();
  /** `change` is the controller's. Without it, something else about the agent, or the list of them, has changed. */
  readonly onDidChange = this.changed.event;
  /** The agent file, or a file beside it such as its database. */
  readonly onDidChangeFiles = this.filesChanged.event;
  private readonly renamed = new vscode.EventEmitter<{ agent: AgentHandle; oldFile: string }>();
  readonly onDidRename = this.renamed.event;
  /** Resolves once the workspace has been searched for agent files. */
  readonly ready: Promise<void>;

  constructor(
    readonly host: Host,
    readonly memory: vscode.Memento,
    subscriptions: vscode.Disposable[],
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher(agentFileGlob);
    const noticeFile = (uri: vscode.Uri): Promise<void> => this.ready.then(() => this.noticeFile(uri.fsPath));
    subscriptions.push(
      watcher,
      watcher.onDidCreate(noticeFile),
      watcher.onDidChange(noticeFile),
      watcher.onDidDelete(noticeFile),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (uri.scheme === 'file' && hasAgentFileName(uri.path)) void noticeFile(uri);
        // A prompt's file, and what a tool's code imports, can be anywhere in the workspace.
        else if (/\.(md|txt|py|[cm]?[jt]s)$/.test(uri.path)) this.recheckFiles();
      }),
      vscode.workspace.onDidRenameFiles(async ({ files }) => {
        for (const { oldUri, newUri } of files) {
          if (!this.find(oldUri.fsPath) || !hasAgentFileName(newUri.path)) continue;
          // Opened first, since the chat closes when there is no agent.
          const agent = this.open(newUri.fsPath);
          await this.remove(oldUri.fsPath);
          await agent.adopt(oldUri.fsPath);
          this.renamed.fire({ agent, oldFile: oldUri.fsPath });
          this.changed.fire({});
        }
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.ready.then(() => this.scan())),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration('spotter')) this.recheckFiles();
      }),
      // The user may have logged in to AWS in another window.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.recheckModels()),
    );
    this.ready = this.scan();
  }

  get all(): AgentHandle[] {
    return [...this.handles.values()].map(({ handle }) => handle).sort((a, b) => a.file.localeCompare(b.file));
  }

  find(file: string | undefined): AgentHandle | undefined {
    return file === undefined ? undefined : this.handles.get(vscode.Uri.file(file).fsPath)?.handle;
  }

  /** Also for a file outside the workspace. */
  open(path: string): AgentHandle {
    const file = vscode.Uri.file(path).fsPath;
    const known = this.find(file);
    if (known) return known;
    const agent: AgentHandle = new AgentHandle(openAgent(file, this.host), this.memory, () =>
      this.changed.fire({ agent }),
    );
    agent.controller.onChange((change) => {
      // A program's database can become known when the program opens it.
      if (agent.program.current && change.kind === 'event' && change.event.type === 'start') agent.invalidate();
      if (change.kind === 'event' && change.event.type === 'question') agent.recheckServer();
      this.changed.fire({ agent, change });
    });
    const watch = (pattern: string, listener: () => void): vscode.Disposable => {
      const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(dirname(file), pattern));
      for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(listener);
      return watcher;
    };
    const watchers = vscode.Disposable.from(
      watch('*', () => this.invalidate(agent)),
      // Another window, or the command line, may be writing.
      watch('.spotter/conversations/**', () => this.changed.fire({ agent })),
    );
    this.handles.set(file, { handle: agent, watchers });
    this.changed.fire({ agent });
    return agent;
  }

  recheckModels(): void {
    for (const agent of this.all) agent.recheckModel();
  }

  recheckFiles(): void {
    for (const agent of this.all) this.invalidate(agent);
  }

  /** Makes the views read the logs again. */
  redraw(): void {
    this.changed.fire({});
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((agent) => this.remove(agent.file)));
  }

  private invalidate(agent: AgentHandle): void {
    agent.invalidate();
    this.filesChanged.fire(agent);
    // Some editors save by deleting the file and writing it again.
    if (!existsSync(agent.file)) setTimeout(() => existsSync(agent.file) || this.remove(agent.file), goneAfterMs);
  }

  private async scan(): Promise<void> {
    const uris = await vscode.workspace.findFiles(agentFileGlob, '**/node_modules/**');
    await Promise.all(uris.map((uri) => this.noticeFile(uri.fsPath)));
  }

  /** An agent stays known while its file is broken, so that its conversations can still be opened. */
  private async noticeFile(file: string): Promise<void> {
    const known = this.find(file);
    if (known) return this.invalidate(known);
    if (/[\\/]node_modules[\\/]/.test(file)) return;
    if (hasSpotterKey(await readTextFile(file, 'agent file', maxFileBytes).catch(() => ''))) this.open(file);
  }

  private async remove(file: string): Promise<void> {
    const entry = this.handles.get(file);
    this.handles.delete(file);
    entry?.watchers.dispose();
    this.changed.fire({});
    await entry?.handle.opened.dispose();
    entry?.handle.program.terminal.dispose();
  }
}
