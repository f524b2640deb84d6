import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { memoByObject } from '../../../base/memo';
import { costOf } from '../../../conversation/models/model-facts';
import { shortDigest } from '../../../features/cases/digest';
import { checkedTimes, defaultTimes, maxTimes, planResample, type ResamplePlan } from '../../../features/resample/plan';
import { resampleReport, resampleResult } from '../../../features/resample/report';
import { type Samples, type SamplesByRequest, sample } from '../../../features/resample/sampling';
import { resampleView } from '../../../features/resample/view';
import type { ResamplePageView, ResampleRequest } from '../../webview/resample/protocol';
import { openAgentFile, saveAgentFile } from '../agent-file/agent-document';
import type { ChatPanel } from '../chat/chat-panel';
import { prepareSettings } from '../models/prepare-model';
import type { Page, PageTab, Subject } from '../pages/page-tab';
import type { Services } from '../services';

const timesKey = 'resampleTimes';

export interface ResampleSubject extends Subject {
  branch: string;
  step: string;
  /** The replies that have been paid for, by a digest of their request. */
  tallies: Record<string, Samples>;
}

const digestOf = memoByObject(({ identity }: ResamplePlan['sides'][number]) => shortDigest(identity));

/** Asks one decision many times. It follows the agent file, and keeps its replies until it is closed. */
export class ResamplePage implements Page {
  private plan: ResamplePlan | undefined;
  /** What the plan was last made from. */
  private plannedFrom: { file: unknown; choice: unknown; problem?: string } | undefined;
  private run: { abort: AbortController; done: number; total: number } | undefined;

  constructor(
    private readonly tab: PageTab<ResampleSubject>,
    private readonly services: Services,
    private readonly chat: ChatPanel,
  ) {
    tab.own({ dispose: () => this.run?.abort.abort() });
  }

  async view(): Promise<ResamplePageView> {
    const plan = await this.currentPlan();
    const { run } = this;
    const findings = resampleResult(plan, this.samplesOf(plan));
    const usage = findings.sides[0]?.replies[0]?.usage ?? (plan.step.type === 'reply' ? plan.step.usage : undefined);
    const costs = plan.sides.map(({ request }) => (usage && costOf(usage, request.model)) ?? Number.NaN);
    return {
      ...resampleView(plan, findings),
      times: this.services.context.workspaceState.get(timesKey, defaultTimes),
      maxTimes,
      replies: findings.sides.map(({ replies }) => replies.length),
      callCost: Math.max(...costs) || undefined,
      progress: run && { done: run.done, total: run.total },
      problem: this.plannedFrom?.problem,
    };
  }

  async handle(request: ResampleRequest): Promise<void> {
    const { agent, column, subject } = this.tab;
    if (request.type === 'ask') await this.ask(request.times, request.afresh);
    else if (request.type === 'stop') this.run?.abort.abort();
    else if (request.type === 'openAgentFile')
      await openAgentFile(agent, column === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One);
    else {
      this.chat.show({ takeFocus: false });
      this.services.focus.move(agent, { branch: subject.branch, key: subject.step });
    }
  }

  /** Resolves to what `spotter resample --json` prints. */
  async ask(amount: unknown, afresh: boolean): Promise<object> {
    const times = checkedTimes(amount);
    if (this.run) throw new UserError(t`This decision is being resampled already. Wait for it, or stop it first.`);
    const { tab } = this;
    const { agent } = tab;
    const run = { abort: new AbortController(), done: 0, total: 0 };
    this.run = run;
    try {
      await this.services.context.workspaceState.update(timesKey, times);
      await saveAgentFile(agent);
      const plan = await this.planAgain();
      this.plan = plan;
      this.plannedFrom = undefined;
      for (const { request } of plan.sides.slice(-1)) await prepareSettings(agent, request.model);
      if (afresh) tab.change({ tallies: {} });
      const onProgress = (done: number, total: number): void => {
        Object.assign(run, { done, total });
        tab.redraw();
      };
      const tallies = this.samplesOf(plan);
      await sample(plan, tallies, agent.controller, { times, signal: run.abort.signal, onProgress });
      return resampleReport(plan, resampleResult(plan, tallies), run.abort.signal.aborted);
    } finally {
      this.run = undefined;
      tab.redraw();
    }
  }

  /** The tallies are the subject's own objects, so each reply is stored with the tab as it arrives. */
  private samplesOf({ sides }: ResamplePlan): SamplesByRequest {
    const { tallies } = this.tab.subject;
    return new Map(
      sides.map((side) => {
        const tally = tallies[digestOf(side)] ?? { replies: [], failures: [] };
        tallies[digestOf(side)] = tally;
        return [side.identity, tally];
      }),
    );
  }

  private planAgain(): Promise<ResamplePlan> {
    const { agent, subject } = this.tab;
    return planResample(agent.controller, subject.step, agent.runOptions().model);
  }

  /** A run keeps the plan that it began with, and a broken file leaves the last one in sight. */
  private async currentPlan(): Promise<ResamplePlan> {
    const { agent } = this.tab;
    const [file, choice] = [await agent.checked(), agent.choice];
    if (this.plan && (this.run || (this.plannedFrom?.file === file && sameJson(this.plannedFrom.choice, choice))))
      return this.plan;
    try {
      const plan = await this.planAgain();
      if (this.run) return this.plan ?? plan;
      this.plan = plan;
      this.plannedFrom = { file, choice };
    } catch (error) {
      if (!this.plan) throw error;
      this.plannedFrom = { file, choice, problem: messageOf(error) };
    }
    return this.plan;
  }
}
