import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { PageUpdate } from '../../webview/shared/use-page';
import type { AgentHandle } from '../agents/agent-handle';
import type { Agents } from '../agents/agents';
import { coalesce } from '../ui/coalesce';
import type { Page, PageKind, Subject, Tab } from './page';
import { freeTitle, hasTitle } from './tabs';
import { spotterIcon, WebPage } from './web-page';

const redrawMs = 100;

/** One open page: it keeps the webview, the title and the stored subject in step with the page. */
export class PageTab<S extends Subject, P extends Page> implements Tab<S> {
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

  close(): void {
    this.panel.dispose();
  }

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
