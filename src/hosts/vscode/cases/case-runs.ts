import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { escapeControls } from '../../../base/plain-text';
import { formatProblem } from '../../../base/problems';
import type { Case } from '../../../features/cases/case';
import type { CaseEnvironment, KeptRun } from '../../../features/cases/environment';
import { type CaseResult, rateText, spendingIn, verdictMessage, warningsOf } from '../../../features/cases/results';
import { maxRepeat, type RunPlan, runCases } from '../../../features/cases/run/runner';
import { spendingText } from '../../../views/spending';
import { saveEdits } from '../agent-file/agent-document';
import type { ChatPanel } from '../chat/chat-panel';
import { prepareModel } from '../models/prepare-model';
import type { Services } from '../services';
import { showInputBox } from '../ui/prompts';
import { showError } from '../ui/show-error';
import { showSidebar } from '../ui/sidebar';
import { messagesOf, outputLines, problemMessage } from './case-messages';
import type { CaseTree } from './case-tree';

const repeatKey = 'liveRepeat';

/** A failure's message, or the item of a case or of its file. The palette gives none, and means the latest. */
export type RunTarget = { message: vscode.TestMessage } | vscode.TestItem | undefined;

/** The Testing view's profiles, on the runner that the command line uses. */
export class CaseRuns implements vscode.Disposable {
  /** The last run of each case that did not pass, until the user asks to open it. */
  private readonly last = new Map<vscode.TestItem, { id: string; result: CaseResult; kept?: KeptRun }>();
  private readonly replayProfile: vscode.TestRunProfile;
  private readonly closing = new AbortController();

  constructor(
    private readonly services: Services,
    private readonly chat: ChatPanel,
    private readonly environment: CaseEnvironment,
    private readonly tree: CaseTree,
  ) {
    const { Run, Debug } = vscode.TestRunProfileKind;
    const profile = (label: string, mode: RunPlan['mode'], runsOutside = false): vscode.TestRunProfile =>
      tree.tests.createRunProfile(
        label,
        Run,
        async (request) => void (await this.run(request, mode, runsOutside)),
        mode === 'replay' && !runsOutside,
      );
    this.replayProfile = profile(t`Replay`, 'replay');
    profile(t`Live`, 'live').configureHandler = () => void this.askRepeat();
    profile(t`Record`, 'record');
    profile(t`Replay, with outside effects`, 'replay', true);
    profile(t`Live, with outside effects`, 'live', true);
    profile(t`Record, with outside effects`, 'record', true);
    tree.tests.createRunProfile(t`Debug`, Debug, (request) => this.debug(request), true);
  }

  replay(item: vscode.TestItem): Promise<CaseResult[]> {
    return this.run(new vscode.TestRunRequest([item], undefined, this.replayProfile, false, true), 'replay');
  }

  async open(target: RunTarget, where: 'chat' | 'debugger'): Promise<void> {
    const isTarget = (item: vscode.TestItem, id: string): boolean =>
      target && 'message' in target
        ? target.message.contextValue === id
        : [undefined, item, item.parent].includes(target);
    const run = [...this.last].findLast(([item, { id }]) => isTarget(item, id))?.[1];
    if (!run) throw new UserError(t`No such failed run is at hand. Run the case again, then open it.`);
    run.kept = await this.show(run.result, where === 'debugger', run.kept);
  }

  dispose(): void {
    this.closing.abort();
  }

  private async run(request: vscode.TestRunRequest, mode: RunPlan['mode'], runsOutside = false): Promise<CaseResult[]> {
    const { agents, context } = this.services;
    const run = this.tree.tests.createTestRun(request);
    const abort = new AbortController();
    run.token.onCancellationRequested(() => abort.abort());
    const unfinished = new Map<Case, vscode.TestItem>();
    try {
      for (const [testCase, item] of await this.requestedCases(request, run)) unfinished.set(testCase, item);
      const cases = [...unfinished.keys()];
      for (const item of unfinished.values()) run.enqueued(item);
      await saveEdits(cases.map(({ agent }) => agent));
      const withItem = (testCase: Case, use: (item: vscode.TestItem) => void): void => {
        const item = unfinished.get(testCase);
        if (item) use(item);
      };
      const results = await runCases(this.environment, cases, {
        mode,
        runsOutside,
        models: ({ agent }) => [mode === 'replay' ? agents.open(agent).choice : agents.open(agent).runOptions().model],
        repeat: mode === 'live' ? context.workspaceState.get(repeatKey, 1) : 1,
        signal: AbortSignal.any([abort.signal, this.closing.signal]),
        ready: async ({ opened }, _start, model) => {
          // A case with its own data runs even where the agent's database is missing.
          const agent = agents.open(opened.file);
          if ((await agent.checked()).agent) await prepareModel(agent, model);
        },
        onRunStart: (testCase) => withItem(testCase, (item) => run.started(item)),
        onResult: (result) => {
          withItem(result.case, (item) => this.report(run, item, result));
          unfinished.delete(result.case);
        },
      });
      const spending = spendingText(spendingIn(results));
      if (spending) run.appendOutput(outputLines(t`Tokens: ${spending}`));
      for (const item of unfinished.values()) run.skipped(item);
      return results;
    } catch (error) {
      run.appendOutput(outputLines(messageOf(error)));
      for (const item of unfinished.values()) run.errored(item, new vscode.TestMessage(messageOf(error)));
      return [];
    } finally {
      run.end();
    }
  }

  /** The cases that a request stands for, as their files are now. */
  private async requestedCases(
    { include, exclude = [] }: vscode.TestRunRequest,
    run: vscode.TestRun,
  ): Promise<Map<Case, vscode.TestItem>> {
    if (!include) await this.tree.scan();
    const asked = include ?? [...this.tree.tests.items].map(([, item]) => item);
    const cases = new Map<Case, vscode.TestItem>();
    for (const fileItem of new Set(asked.map((item) => item.parent ?? item))) {
      if (!fileItem.uri || exclude.includes(fileItem)) continue;
      await saveEdits([fileItem.uri.fsPath]);
      const found = await this.tree.read(fileItem.uri);
      if (!found || (found.manual && !include)) continue;
      // None of its cases can run, so none may keep the mark of an earlier run.
      const unrun = found.problems.length > 0 ? [fileItem, ...[...fileItem.children].map(([, item]) => item)] : [];
      for (const item of unrun) run.errored(item, found.problems.map(problemMessage));
      for (const problem of found.problems) run.appendOutput(outputLines(formatProblem(problem)));
      for (const testCase of found.cases) {
        const item = this.tree.itemOf(testCase);
        if (item && !exclude.includes(item) && (asked.includes(fileItem) || asked.includes(item)))
          cases.set(testCase, item);
      }
    }
    return cases;
  }

  private report(run: vscode.TestRun, item: vscode.TestItem, result: CaseResult): void {
    const { status, caseRun, failure, difference, model, isReplay, runs, recorded, ms } = result;
    const facts = [
      isReplay ? t`replayed: ${model}` : model,
      runs > 1 && rateText(result),
      recorded && t`recorded`,
      ...warningsOf(result),
    ];
    const about = facts.filter(Boolean).join('; ');
    run.appendOutput(
      outputLines(`${result.case.name}${about && ` [${about}]`}\n${verdictMessage(result)}`),
      undefined,
      item,
    );
    this.last.delete(item);
    if (status === 'passed') {
      run.passed(item, ms);
      return;
    }
    const id = caseRun && `spotter.run ${randomUUID()}`;
    if (id) this.last.set(item, { id, result });
    run[failure || difference ? 'failed' : 'errored'](item, messagesOf(result, id), ms);
  }

  /** Replays the cases, and opens the debugger at the step where the first failing one goes wrong. */
  private async debug(request: vscode.TestRunRequest): Promise<void> {
    const results = (await this.run(request, 'replay')).filter(({ caseRun }) => caseRun);
    const result = results.find(({ status }) => status !== 'passed') ?? results[0];
    if (!result) return;
    await this.show(result, true).catch(showError);
  }

  private async show(result: CaseResult, isDebugged: boolean, earlier?: KeptRun): Promise<KeptRun | undefined> {
    const { caseRun, failure, difference, case: testCase } = result;
    if (!caseRun) return undefined;
    const { agents, focus } = this.services;
    const agent = agents.open(testCase.agent);
    const isStillThere = earlier && (await agent.controller.open(earlier.branch).catch(() => undefined));
    const place = failure?.key ?? difference?.key ?? caseRun.turns[0]?.key;
    const kept = isStillThere ? earlier : await this.environment.keep(caseRun, testCase.name, agent.opened, place);
    agents.redraw();
    focus.move(agent, kept, isDebugged ? 'debugger' : 'command');
    if (isDebugged) {
      const launch = { type: 'spotter', request: 'launch', name: testCase.name, agent: agent.file };
      await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(agent.uri), {
        ...launch,
        branch: kept.branch,
        step: kept.key,
      });
      vscode.debug.activeDebugConsole.appendLine(escapeControls(verdictMessage(result)));
    } else {
      await showSidebar();
      this.chat.show({ takeFocus: true });
    }
    return kept;
  }

  private async askRepeat(): Promise<void> {
    const { workspaceState } = this.services.context;
    const answer = await showInputBox({
      title: t`Runs of each case in a live test`,
      prompt: t`With more than one, each case shows its pass rate. Each run asks the model.`,
      value: `${workspaceState.get(repeatKey, 1)}`,
      validateInput: (text) =>
        /^[1-9]\d*$/.test(text.trim()) && Number(text) <= maxRepeat
          ? undefined
          : t`Give a whole number from 1 to ${maxRepeat}.`,
    });
    if (answer) await workspaceState.update(repeatKey, Number(answer));
  }
}
