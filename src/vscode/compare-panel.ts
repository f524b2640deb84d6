import * as vscode from 'vscode';
import {
  type Comparison,
  compareBranches,
  compareData,
  comparisonReport,
  type DataOutcome,
} from '../conversation/compare/comparison';
import { rowsView } from '../conversation/compare/rows-view';
import { comparisonView } from '../conversation/compare/view';
import { messageOf } from '../core/errors';
import { conversationOf } from '../core/event-tree';
import { t } from '../core/l10n';
import type { CompareRequest, CompareUpdate } from '../webview/compare/protocol';
import type { AgentHandle } from './agent-handle';
import { pickBranch } from './branch-picker';
import { coalesce } from './coalesce';
import { WebPage } from './web-page';
import type { Workbench } from './workbench';

interface Subject {
  agent: AgentHandle;
  branches: [string, string];
}

/** One page serves each comparison in turn, and follows its branches as they grow. */
export class ComparePanel implements vscode.Disposable {
  private open: { panel: vscode.WebviewPanel; page: WebPage<CompareRequest, CompareUpdate> } | undefined;
  private subject: Subject | undefined;
  private shown: CompareUpdate | undefined;
  /** The rows are compared again only when the data of a branch has moved. */
  private rows:
    | { states: string; abort: AbortController; outcome: Promise<DataOutcome>; known?: DataOutcome }
    | undefined;
  private draws = 0;

  constructor(private readonly workbench: Workbench) {}

  /** Resolves to what `spotter diff --json` prints. */
  async show(subject: Subject): Promise<object> {
    const comparison = await compareBranches(subject.agent.controller, ...subject.branches);
    this.subject = subject;
    if (this.open) this.open.panel.reveal();
    else this.create();
    return comparisonReport(comparison, await this.draw(subject.agent, comparison));
  }

  dispose(): void {
    this.open?.panel.dispose();
  }

  private create(): void {
    const { agents, chat, context } = this.workbench;
    const panel = vscode.window.createWebviewPanel('spotter.compare', t`Compare Branches`, chat.otherColumn, {
      enableFindWidget: true,
    });
    const page = new WebPage<CompareRequest, CompareUpdate>(panel.webview, context.extensionPath, 'compare', {
      onReady: () => this.send(this.shown),
      onRequest: (request) => this.handle(request),
    });
    this.open = { panel, page };
    const refresh = coalesce(300, () => this.refresh());
    const following = agents.onDidChange(({ change }) => {
      const conversations = this.subject?.branches.map(conversationOf) ?? [];
      if (change?.kind === 'event' ? conversations.includes(conversationOf(change.event.id)) : change?.kind !== 'delta')
        refresh();
    });
    panel.onDidDispose(() => {
      following.dispose();
      this.rows?.abort.abort();
      this.open = this.subject = this.shown = this.rows = undefined;
    });
  }

  private async handle(request: CompareRequest): Promise<void> {
    if (!this.subject) return;
    const { agent, branches } = this.subject;
    const [first, second] = branches;
    if (request.type === 'open') {
      this.workbench.chat.show({ takeFocus: false });
      this.workbench.focus.move(agent, { branch: request.branch, key: request.key });
    } else if (request.type === 'swap') await this.show({ agent, branches: [second, first] });
    else {
      const picked = (await pickBranch(agent, request.letter === 'A' ? second : first))?.branch;
      if (picked) await this.show({ agent, branches: request.letter === 'A' ? [picked, second] : [first, picked] });
    }
  }

  private async refresh(): Promise<void> {
    const { subject } = this;
    if (!subject) return;
    try {
      const comparison = await compareBranches(subject.agent.controller, ...subject.branches);
      if (this.subject === subject) void this.draw(subject.agent, comparison);
    } catch (error) {
      if (this.subject !== subject) return;
      this.draws++;
      this.send({ error: t`These branches can no longer be compared. ${messageOf(error)}` });
    }
  }

  private async draw(agent: AgentHandle, comparison: Comparison): Promise<DataOutcome> {
    const draw = ++this.draws;
    const states = JSON.stringify(
      [comparison.first, comparison.second].map(({ data }) => [data.image, data.writes.at(-1)?.step]),
    );
    if (this.rows?.states !== states) {
      this.rows?.abort.abort();
      const abort = new AbortController();
      const outcome = compareData(agent.controller.ports.database, comparison, abort.signal);
      this.rows = { states, abort, outcome: outcome.catch((error: unknown) => ({ error: messageOf(error) })) };
    }
    const { rows } = this;
    const view = comparisonView(comparison);
    if (!rows.known) this.send({ view });
    rows.known = await rows.outcome;
    if (draw === this.draws) this.send({ view, rows: rowsView(comparison, rows.known) });
    return rows.known;
  }

  private send(update: CompareUpdate | undefined): void {
    if (!this.open || !update) return;
    this.shown = update;
    this.open.page.update(update);
  }
}
