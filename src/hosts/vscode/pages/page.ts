import type * as vscode from 'vscode';
import type { Change } from '../../../conversation/commands';
import type { PageName } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';

/** What a page is about, as plain data. Its webview keeps it, and after a reload the page is made from it again. */
export interface Subject {
  /** The agent file's path. */
  agent: string;
}

/** What a page shows, and what its buttons do. */
export interface Page {
  /** Asked whenever its agent has changed, and after each request. What it throws is shown in its place. */
  view(): unknown;
  /** What it throws is shown as the reason for a refusal. */
  handle(request: { type: string }): unknown;
  /** Whether this change to a conversation can affect the view. By default, none can. */
  follows?(change: Change): boolean;
}

export interface PageKind<S extends Subject, P extends Page> {
  name: PageName;
  options?: vscode.WebviewPanelOptions;
  /** Of one agent's subjects, those with the same key share a tab. */
  keyOf(subject: S): string;
  /** Throws when there is no such subject. */
  titleOf(agent: AgentHandle, subject: S): Promise<string>;
  create(tab: Tab<S>): P;
}

/** What a page has of the tab that it is in. */
export interface Tab<S extends Subject> {
  readonly subject: S;
  /** Throws when its file is gone. */
  readonly agent: AgentHandle;
  readonly column: vscode.ViewColumn;
  readonly closed: AbortSignal;
  change(part: Partial<S>): void;
  redraw(): void;
  close(): void;
  /** Disposes of it when the tab closes. */
  own(subscription: vscode.Disposable): void;
}
