import { EventEmitter, once } from 'node:events';
import * as vscode from 'vscode';
import type { Agents } from '../agents/agents';
import type { Services } from '../services';
import { type Page, type PageKind, PageTab, type Subject } from './page-tab';
import { bringToFront, freeTitle, hasTitle, type Placement, tabsOf } from './tabs';

/** A tab that was open when the extension host restarted is never restored. */
const restoreMs = 5000;

/** The pages of one kind, with a tab for each subject. They come back after a reload. */
export class Pages<S extends Subject, P extends Page> {
  private readonly open = new Set<PageTab<S, P>>();
  private readonly events = new EventEmitter();
  private readonly viewType: string;
  private readonly agents: Agents;

  constructor(
    { agents, context }: Services,
    private readonly kind: PageKind<S, P>,
  ) {
    this.agents = agents;
    this.viewType = `spotter.${kind.name}`;
    context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(this.viewType, {
        deserializeWebviewPanel: async (panel, state: { subject?: S } | undefined) => {
          // It has none if it was hidden before it was ever drawn.
          if (state?.subject) this.adopt(panel, state.subject);
          else panel.dispose();
          this.events.emit('restored');
        },
      }),
    );
  }

  async show(subject: S, { column, avoid }: Placement): Promise<P> {
    const title = await this.kind.titleOf(this.agents.open(subject.agent), subject);
    for (const tab of tabsOf(this.viewType))
      if (!this.find(subject) && hasTitle(tab.label, title)) await this.restore(tab);
    const found = this.find(subject);
    if (found) {
      found.panel.reveal(found.column === avoid ? column : found.column);
      return found.page;
    }
    const { viewType, kind } = this;
    const panel = vscode.window.createWebviewPanel(viewType, freeTitle(viewType, title), column, kind.options);
    return this.adopt(panel, subject).page;
  }

  private find(wanted: S): PageTab<S, P> | undefined {
    const { keyOf } = this.kind;
    return [...this.open].find(({ subject }) => subject.agent === wanted.agent && keyOf(subject) === keyOf(wanted));
  }

  private adopt(panel: vscode.WebviewPanel, subject: S): PageTab<S, P> {
    const tab = new PageTab(panel, subject, this.kind, this.agents);
    this.open.add(tab);
    panel.onDidDispose(() => this.open.delete(tab));
    return tab;
  }

  /** After a reload, a tab is restored only once it is shown. Until then, its title is all that is known of it. */
  private async restore(tab: vscode.Tab): Promise<void> {
    if ([...this.open].some(({ panel }) => panel.title === tab.label)) return;
    const restored = once(this.events, 'restored', { signal: AbortSignal.timeout(restoreMs) }).catch(() => undefined);
    await bringToFront(tab);
    if (!(await restored)) await vscode.window.tabGroups.close(tab, true);
  }
}
