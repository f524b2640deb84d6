import * as vscode from 'vscode';
import { costOf } from '../conversation/model-facts';
import { checkedTimes, defaultTimes, maxTimes, type Plan, planResample } from '../conversation/resample/plan';
import { findingsOf, resampleReport } from '../conversation/resample/report';
import { sample, type Tallies } from '../conversation/resample/sampling';
import { resampleView } from '../conversation/resample/view';
import { messageOf, UserError } from '../core/errors';
import { sameJson } from '../core/json';
import { t } from '../core/l10n';
import type { ResampleRequest, ResampleUpdate } from '../webview/resample/protocol';
import { openAgentFile, saveAgentFile } from './agent-document';
import type { AgentHandle } from './agent-handle';
import { coalesce } from './coalesce';
import { readyModelIfAgreed } from './model-download';
import { WebPage } from './web-page';
import type { Workbench } from './workbench';

const timesKey = 'resampleTimes';

/** The page of one decision. It follows the agent file, and keeps the replies that it has paid for until it is closed. */
export class ResamplePanel {
  readonly panel: vscode.WebviewPanel;
  private readonly page: WebPage<ResampleRequest, ResampleUpdate>;
  private readonly tallies: Tallies = new Map();
  private run: { abort: AbortController; done: number; total: number } | undefined;
  private problem: string | undefined;
  private readonly redraw = coalesce(50, () => this.draw());

  constructor(
    private readonly workbench: Workbench,
    private readonly agent: AgentHandle,
    private plan: Plan,
  ) {
    const { agents, chat, context } = workbench;
    this.panel = vscode.window.createWebviewPanel('spotter.resample', t`Resample`, chat.otherColumn);
    this.page = new WebPage(this.panel.webview, context.extensionPath, 'resample', {
      onReady: () => this.draw(),
      onRequest: (request) => this.handle(request),
    });
    let seen: { file: unknown; choice: unknown } | undefined;
    // Most news is of a log that grew, which is no reason to load the agent again.
    const follow = coalesce(200, async () => {
      const [file, choice] = [await agent.checked(), agent.choice];
      if (seen?.file === file && sameJson(seen.choice, choice)) return;
      seen = { file, choice };
      await this.follow();
    });
    const following = agents.onDidChange(({ change }) => change || follow());
    this.panel.onDidDispose(() => {
      following.dispose();
      this.run?.abort.abort();
    });
  }

  /** Resolves to what `spotter resample --json` prints. */
  async ask(amount: unknown, afresh: boolean): Promise<object> {
    const times = checkedTimes(amount);
    if (this.run) throw new UserError(t`This decision is being resampled already. Wait for it, or stop it first.`);
    const { agent, tallies } = this;
    const run = { abort: new AbortController(), done: 0, total: 0 };
    this.run = run;
    try {
      await this.workbench.context.workspaceState.update(timesKey, times);
      await saveAgentFile(agent);
      const plan = await this.planAgain();
      this.plan = plan;
      this.problem = undefined;
      await readyModelIfAgreed(agent, agent.choice);
      if (afresh) tallies.clear();
      const onProgress = (done: number, total: number): void => {
        Object.assign(run, { done, total });
        this.redraw();
      };
      await sample(plan, tallies, agent.controller.ports, { times, signal: run.abort.signal, onProgress });
      return resampleReport(plan, findingsOf(plan, tallies), run.abort.signal.aborted);
    } finally {
      this.run = undefined;
      await this.follow();
    }
  }

  private async handle(request: ResampleRequest): Promise<void> {
    const { chat, focus } = this.workbench;
    const { id, branch } = this.plan.step;
    if (request.type === 'ask') await this.ask(request.times, request.afresh);
    else if (request.type === 'stop') this.run?.abort.abort();
    else if (request.type === 'openAgentFile') {
      await openAgentFile(
        this.agent,
        this.panel.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One,
      );
    } else {
      chat.show({ takeFocus: false });
      focus.move(this.agent, { branch, key: id });
    }
  }

  private planAgain(): Promise<Plan> {
    return planResample(this.agent.controller, this.plan.step.id, this.agent.runOptions().model);
  }

  /** A run keeps the plan that it began with. */
  private async follow(): Promise<void> {
    try {
      const plan = await this.planAgain();
      if (!this.run) this.plan = plan;
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.redraw();
  }

  private draw(): void {
    const { plan, run, problem } = this;
    const findings = findingsOf(plan, this.tallies);
    const usage = findings.arms[0]?.replies[0]?.usage ?? (plan.step.type === 'reply' ? plan.step.usage : undefined);
    const costs = plan.arms.map(({ request }) => (usage && costOf(usage, request.model)) ?? Number.NaN);
    this.page.update({
      view: resampleView(plan, findings),
      times: this.workbench.context.workspaceState.get(timesKey, defaultTimes),
      maxTimes,
      replies: findings.arms.map(({ replies }) => replies.length),
      callCost: Math.max(...costs) || undefined,
      progress: run && { done: run.done, total: run.total },
      problem,
    });
  }
}
