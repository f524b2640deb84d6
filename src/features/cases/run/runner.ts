import pLimit, { type LimitFunction } from 'p-limit';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { BadFile } from '../../../base/problems';
import { needsAnotherModel } from '../../../conversation/models/model-options';
import { fold } from '../../../core/log/fold';
import { modelLabel, withChoice } from '../../../core/model-names';
import type { ModelChoice } from '../../../core/ports/model';
import { repliesFor } from '../../../providers/script/script';
import { modelCallsIn } from '../../../views/spending';
import { type Case, caseTime } from '../case';
import { modeForRowsIn } from '../data/data-source';
import { SchemaDrift } from '../data/schema-drift';
import type { CaseEnvironment } from '../environment';
import { requireMatchableNevers } from '../file/check-never';
import { requireProgramKeys, runDigestOf } from '../program/run/judge-program';
import { isStartAllowed } from '../program/run/run-program';
import { Recordings, type StoredRecording } from '../recording/recording-files';
import { type CaseResult, type RunResult, summarizeRuns } from '../results';
import type { CaseAgent, StartingState } from './case-agent';
import { recordRun } from './record-run';
import { type RunSetup, runAndJudge } from './run-and-judge';

export const maxRepeat = 1000;
export const defaultConcurrency = 4;

export interface RunPlan {
  mode: 'replay' | 'live' | 'record';
  /** The models to run a case with. Undefined stands for the agent file's own. */
  models(testCase: Case): (ModelChoice | undefined)[];
  repeat?: number;
  /** Tools that act outside the database may run. */
  runsOutside?: boolean;
  concurrency?: number;
  signal: AbortSignal;
  /** Called once for each agent and model before its first call, to handle a download or ask for consent. */
  ready?(caseAgent: CaseAgent, start: StartingState, model: ModelChoice | undefined): Promise<void>;
  onRunStart?(testCase: Case): void;
  onRunEnd?(): void;
  onResult?(result: CaseResult): void;
}

/** The results, in the order of the cases. A case that the signal stopped has none. */
export async function runCases(environment: CaseEnvironment, cases: Case[], plan: RunPlan): Promise<CaseResult[]> {
  const recordings = new Recordings(environment.schemas);
  const results = new Map<Case, (CaseResult | undefined)[]>();
  // One agent at a time, since each has workers, and perhaps servers and a model, of its own.
  for (const agent of new Set(cases.map((each) => each.agent))) {
    if (plan.signal.aborted) break;
    const caseAgent = environment.openAgent(agent);
    const runner = new AgentRunner(caseAgent, recordings, plan);
    const runAll = async (testCase: Case): Promise<void> => {
      const columns = plan.models(testCase).map((model, column) => runner.run(testCase, model, column));
      results.set(testCase, await Promise.all(columns));
    };
    await Promise.all(cases.filter((each) => each.agent === agent).map(runAll)).finally(() => caseAgent.dispose());
  }
  return cases.flatMap((testCase) => (results.get(testCase) ?? []).flatMap((result) => result ?? []));
}

class AgentRunner {
  /** A case takes a slot before it reads any file, so that cases begin in the order in which they are written. */
  private readonly caseLimit: LimitFunction;
  private readonly runLimit: LimitFunction;
  private readonly prepareLimit = pLimit(1);
  private readonly preparedModels = new Map<string, Promise<void> | undefined>();
  /** Why a model cannot be used at all. It is not asked again. */
  private readonly unusable = new Map<string, string | undefined>();
  /** The cases whose own queries cannot be run. They are not run again. */
  private readonly broken = new Map<Case, BadFile>();
  private readonly began = caseTime(new Date().setMilliseconds(0));

  constructor(
    private readonly caseAgent: CaseAgent,
    private readonly recordings: Recordings,
    private readonly plan: RunPlan,
  ) {
    // Tools that act outside the database share whatever they act on.
    const { concurrency = plan.runsOutside ? 1 : defaultConcurrency } = plan;
    this.caseLimit = pLimit(concurrency);
    this.runLimit = pLimit(concurrency);
  }

  async run(testCase: Case, model: ModelChoice | undefined, column: number): Promise<CaseResult | undefined> {
    const label = model ? modelLabel(model) : '';
    const result: CaseResult = {
      ...summarizeRuns([]),
      case: testCase,
      model: label,
      column,
      isReplay: false,
      ms: 0,
      modelCalls: [],
    };
    try {
      await this.caseLimit(() => this.runCase(result, model));
    } catch (error) {
      if (this.plan.signal.aborted) return undefined;
      if (!(error instanceof UserError)) throw error;
      const problems = error instanceof BadFile ? error.problems : undefined;
      Object.assign(result, {
        status: error instanceof SchemaDrift ? 'stale' : 'failed',
        failure: undefined,
        error: error.message,
        problems,
      });
    }
    this.plan.onResult?.(result);
    return result;
  }

  private async runCase(result: CaseResult, model: ModelChoice | undefined): Promise<void> {
    const { mode, repeat = 1, signal } = this.plan;
    signal.throwIfAborted();
    const testCase = result.case;
    // A live run can do without the recording, so one that is damaged must not stop it.
    const recorded = await this.recordings
      .load(testCase)
      .catch((error: unknown) => (mode === 'replay' ? Promise.reject(error) : undefined));
    const times = { replay: recorded?.now, live: undefined, record: recorded?.now ?? this.began };
    const start = await this.startOf(testCase, times[mode]);
    const { program } = start.agent;
    if (program) requireProgramKeys(testCase);
    else if (testCase.ask.length === 0)
      throw new BadFile([
        testCase.locate([], t`This case has no ask, which only a program can do without. Add its question.`),
      ]);
    else await requireMatchableNevers(testCase, start.agent.setup.tools, this.caseAgent.schemas);
    const settings = withChoice(start.agent.setup.model, model);
    const stored = mode === 'replay' ? recorded : undefined;
    const isOwnScript = start.agent.setup.model.provider === 'script' && settings.provider === 'script';
    // A script can be edited, so it is run in place of its recording. The recording is still checked for staleness.
    const isOwnRecording = isOwnScript && stored?.model === modelLabel(settings);
    // A script that the user names is run, even if there is a recording of another model.
    const isOtherScript = model?.provider === 'script' && model.id && stored?.model !== modelLabel(model);
    const usesScript =
      isOtherScript || isOwnRecording || (isOwnScript && (await this.scriptAnswers(settings.id, testCase)));
    const recording = usesScript ? undefined : stored;
    Object.assign(result, { model: recording?.model ?? modelLabel(settings), isReplay: recording !== undefined });
    if (mode === 'replay' && !recording && settings.provider !== 'script') {
      result.error = t`This case has no recording yet. Record it once ("spotter test --record"), or run it live ("spotter test --live").`;
      result.lacksRecording = true;
      return;
    }
    if (program && !isStartAllowed(program, this.plan.runsOutside)) {
      result.error = t`Not run: the case starts the program, whose tools can act outside the database. Allow that with --run-outside, or give the program "effects: database" if they do not.`;
      result.needsOutside = true;
      return;
    }
    const replay = recorded && !recording ? await this.replayFirst(testCase, recorded) : undefined;
    if (replay && (replay.hasBrokenTool || (isOwnRecording && replay.difference && !replay.needsOutside))) {
      Object.assign(result, summarizeRuns([replay]), { model: recorded?.model, isReplay: true });
      return;
    }
    if (!recording) await this.ready(start, model);
    const outside = this.plan.runsOutside || recorded;
    const runOnce = (): Promise<RunResult> =>
      this.runLimit(() => this.runOnce(result, start, { recording, model, outside }));
    const begun = Array.from({ length: repeat }, runOnce);
    // Every run must end before the agent is closed, even if one has failed.
    await Promise.allSettled(begun);
    const runs = await Promise.all(begun);
    Object.assign(result, summarizeRuns(runs));
    if (mode === 'record') result.recorded = await this.runLimit(() => this.record(testCase, start, runs));
  }

  /** A live model adapts to whatever a tool returns, so only a replay can show that the tool is broken. */
  private async replayFirst(testCase: Case, recording: StoredRecording): Promise<RunResult> {
    const { mode, signal } = this.plan;
    const start = await this.startOf(testCase, recording.now);
    return this.runLimit(() =>
      runAndJudge(this.caseAgent, start, testCase, { recording, isBeingReplaced: mode === 'record' }, signal),
    );
  }

  private startOf(testCase: Case, otherwiseAt: string | undefined): Promise<StartingState> {
    return this.caseAgent.startOf(testCase, testCase.now ?? otherwiseAt, this.plan.signal);
  }

  private async scriptAnswers(id: string | undefined, { ask }: Case): Promise<boolean> {
    const script = await this.caseAgent.opened.script(id).catch(() => undefined);
    return script !== undefined && ask.every((question) => repliesFor(script, question));
  }

  private async ready(start: StartingState, model: ModelChoice | undefined): Promise<void> {
    const name = JSON.stringify(model ?? null);
    const prepare = async (): Promise<void> => {
      const { provider, id } = withChoice(start.agent.setup.model, model);
      if (provider === 'script') await this.caseAgent.opened.script(id);
      await this.plan.ready?.(this.caseAgent, start, model);
    };
    if (!this.preparedModels.has(name)) this.preparedModels.set(name, this.prepareLimit(prepare));
    await this.preparedModels.get(name);
  }

  private async runOnce(result: CaseResult, start: StartingState, runSetup: RunSetup): Promise<RunResult> {
    const { signal, onRunStart, onRunEnd } = this.plan;
    const [{ recording, model }, testCase] = [runSetup, result.case];
    const name = JSON.stringify(model ?? null);
    signal.throwIfAborted();
    onRunStart?.(testCase);
    const began = performance.now();
    try {
      if (!recording && this.unusable.has(name)) return { status: 'failed', error: this.unusable.get(name) };
      if (this.broken.has(testCase)) throw this.broken.get(testCase);
      const run = await runAndJudge(this.caseAgent, start, testCase, runSetup, signal);
      const turns = recording
        ? []
        : (run.caseRun?.paths?.flatMap((path) => fold(path).turns) ?? run.caseRun?.turns ?? []);
      result.modelCalls.push(...modelCallsIn(turns));
      const ending = turns.at(-1)?.ending;
      if (needsAnotherModel(ending?.failure)) this.unusable.set(name, ending?.message);
      return run;
    } catch (error) {
      if (error instanceof BadFile) this.broken.set(testCase, error);
      throw error;
    } finally {
      result.ms += performance.now() - began;
      onRunEnd?.();
    }
  }

  /** A failure is recorded too, so that it can be replayed. A run that the model did not finish is not. */
  private async record(testCase: Case, start: StartingState, runs: RunResult[]): Promise<string | undefined> {
    const passed = runs.find(({ status }) => status === 'passed');
    const { caseRun } = passed ?? runs.find(({ error }) => !error) ?? {};
    if (!caseRun) return undefined;
    const { agent } = caseRun;
    const recording = {
      ...(await recordRun(this.caseAgent, start, testCase, caseRun, this.plan.signal)),
      now: testCase.now ? undefined : start.now,
      passedOn: passed && runDigestOf(testCase, start, caseRun),
    };
    return this.recordings.save(testCase, recording, await modeForRowsIn(agent.database));
  }
}
