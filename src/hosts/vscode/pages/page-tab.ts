import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Change } from '../../../conversation/commands';
import type { PageName } from '../../webview/protocol';
import type { PageUpdate } from '../../webview/shared/use-page';
import type { AgentHandle } from '../agents/agent-handle';
import type { Agents } from '../agents/agents';
import { coalesce } from '../ui/coalesce';
import { freeTitle, hasTitle } from './tabs';
import { spotterIcon, WebPage } from './web-page';

const redrawMs = 100;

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
  create(tab: PageTab<S>): P;
}

/** One open page: it keeps the webview, the title and the stored subject in step with the page. */
export class PageTab<S extends Subject, P extends Page = Page> {
  readonly page: P;
  readonly redraw = coalesce(redrawMs, () => this.draw());
  private readonly webPage: WebPage<{ type: string }, PageUpdate<unknown>>;
  private readonly closing = new AbortController();
  private drawing = Promise.resolve();
  private drawn: string | undefined;
  /** Without the number that `freeTitle` may have added. */
  private title: string | undefined;

  constructor(
    readonly panel: vscode.WebviewPanel,
    public subject: S,
    private readonly kind: PageKind<S, P>,
    private readonly agents: Agents,
  ) {
    const { root } = agents.host;
    panel.iconPath = spotterIcon(root);
    panel.onDidDispose(() => this.closing.abort());
    this.page = kind.create(this);
    this.webPage = new WebPage(panel.webview, root, kind.name, {
      onReady: () => {
        this.drawn = undefined;
        return this.draw();
      },
      onRequest: async (request) => {
        try {
          await this.page.handle(request);
        } finally {
          // Before the reply to the request, so that a button is enabled again only once its result is drawn.
          await this.draw();
        }
      },
    });
    this.own(
      agents.onDidChange(({ agent, change }) => {
        if (agent && agent.file !== this.subject.agent) return;
        if (!change || (change.kind !== 'delta' && this.page.follows?.(change))) this.redraw();
      }),
    );
    this.own(
      agents.onDidRename(({ agent, oldFile }) => {
        if (oldFile === this.subject.agent) this.change({ agent: agent.file } as Partial<S>);
      }),
    );
  }

  /** Throws when its file is gone. */
  get agent(): AgentHandle {
    const file = this.subject.agent;
    const agent = this.agents.find(file) ?? (existsSync(file) && this.agents.open(file));
    if (!agent) throw new UserError(t`${basename(file)} has been moved or deleted. Put it back, or close this page.`);
    return agent;
  }

  get column(): vscode.ViewColumn {
    return this.panel.viewColumn ?? vscode.ViewColumn.Active;
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  change(part: Partial<S>): void {
    this.subject = { ...this.subject, ...part };
    this.redraw();
  }

  /** Disposes of it when the tab closes. */
  own(subscription: vscode.Disposable): void {
    this.closed.addEventListener('abort', () => subscription.dispose());
  }

  /** One at a time, so that a slow view never arrives after a newer one. */
  private draw(): Promise<void> {
    this.drawing = this.drawing.then(async () => {
      await this.agents.ready;
      if (this.closed.aborted || !(this.panel.visible || this.kind.options?.retainContextWhenHidden)) return;
      const shown = await this.readView().catch((error: unknown) => ({ problem: messageOf(error) }));
      if (this.closed.aborted) return;
      const update = { ...shown, title: this.panel.title, subject: this.subject };
      const text = JSON.stringify(update);
      if (text !== this.drawn) this.webPage.update(update);
      this.drawn = text;
    });
    return this.drawing;
  }

  private async readView(): Promise<{ view: unknown }> {
    const view = await this.page.view();
    const title = await this.kind.titleOf(this.agent, this.subject);
    const isNamed = this.title === undefined ? hasTitle(this.panel.title, title) : this.title === title;
    if (!isNamed) this.panel.title = freeTitle(this.panel.viewType, title);
    this.title = title;
    return { view };
  }
}
