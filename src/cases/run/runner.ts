import { needsAnotherModel } from '../../conversation/model-options';
import { modelCallsIn } from '../../conversation/views/spending';
import { isRewound } from '../../core/agent';
import { UserError } from '../../core/errors';
import { t } from '../../core/l10n';
import { type ModelChoice, modelLabel, withChoice } from '../../core/model-names';
import { BadFile, type Problem } from '../../core/problems';
import { repliesFor } from '../../core/script';
import { modeForRowsOf } from '../../files/privacy';
import type { Case } from '../case';
import { clockTest } from '../clock';
import { brokenQueries, unknownTools } from '../file/case-problems';
import { judgeLive, judgeReplay } from '../judge/judge';
import { type Recording, steadyRecording } from '../recording/recording';
import { Recordings } from '../recording/recording-files';
import { allowingFor } from '../recording/stand-ins';
import { type CaseResult, type RunResult, tally } from '../results';
import type { Workshop } from '../workshop';
import type { Bench, Start } from './bench';
import { limiter } from './limiter';
import { play, probe, type Replier } from './play';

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
  /** Called once for each agent and model before it is asked, to see to a download or a consent. */
  ready?(bench: Bench, start: Start, model: ModelChoice | undefined): Promise<void>;
  onRunStart?(testCase: Case): void;
  onRunEnd?(): void;
  onResult?(result: CaseResult): void;
}

/** The results, in the order of the cases. A case that the signal stopped has none. */
export async function runCases(workshop: Workshop, cases: Case[], plan: RunPlan): Promise<CaseResult[]> {
  const recordings = new Recordings(workshop.schemas);
  const results = new Map<Case, (CaseResult | undefined)[]>();
  // One agent at a time, since each has workers, and perhaps servers and a model, of its own.
  for (const agent of new Set(cases.map((each) => each.agent))) {
    if (plan.signal.aborted) break;
    const bench = workshop.bench(agent);
    const runner = new AgentRunner(bench, recordings, plan);
    const runAll = async (testCase: Case): Promise<void> => {
      const columns = plan.models(testCase).map((model, column) => runner.run(testCase, model, column));
      results.set(testCase, await Promise.all(columns));
    };
    await Promise.all(cases.filter((each) => each.agent === agent).map(runAll)).finally(() => bench.dispose());
  }
  return cases.flatMap((testCase) => (results.get(testCase) ?? []).flatMap((result) => result ?? []));
}

class AgentRunner {
  private readonly inTurn: ReturnType<typeof limiter>;
  private readonly asking = limiter(1);
  /** For what may not overlap: tools that act outside the database share whatever they act on. */
  private readonly alone = limiter(1);
  private readonly readied = new Map<string, Promise<void> | undefined>();
  /** Why a model cannot be used at all. It is not asked again. */
  private readonly unusable = new Map<string, string | undefined>();
  /** The cases whose own queries cannot be run. They are not run again. */
  private readonly broken = new Map<Case, Problem[]>();

  constructor(
    private readonly bench: Bench,
    private readonly recordings: Recordings,
    private readonly plan: RunPlan,
  ) {
    this.inTurn = limiter(plan.concurrency ?? defaultConcurrency);
  }

  async run(testCase: Case, model: ModelChoice | undefined, column: number): Promise<CaseResult | undefined> {
    const label = model ? modelLabel(model) : '';
    const result: CaseResult = {
      ...tally([]),
      case: testCase,
      model: label,
      column,
      isReplay: false,
      ms: 0,
      modelCalls: [],
    };
    try {
      await this.fill(result, model);
    } catch (error) {
      if (this.plan.signal.aborted) return undefined;
      if (!(error instanceof UserError)) throw error;
      const problems = error instanceof BadFile ? error.problems : undefined;
      Object.assign(result, { status: 'failed', failure: undefined, error: error.message, problems });
    }
    this.plan.onResult?.(result);
    return result;
  }

  private async fill(result: CaseResult, model: ModelChoice | undefined): Promise<void> {
    const { mode, repeat = 1, signal } = this.plan;
    const testCase = result.case;
    // A live run needs the recording only for the results that stand in, and one that is damaged must not stop it.
    const load = (): Promise<Recording | undefined> =>
      this.recordings.load(testCase).catch((error: unknown) => (mode === 'replay' ? Promise.reject(error) : undefined));
    const [start, recorded] = await this.alone(
      async () => [await this.bench.startOf(testCase, signal), await load()] as const,
    );
    result.warnings = unknownTools(testCase, start);
    const settings = withChoice(start.agent.setup.model, model);
    const stored = mode === 'replay' ? recorded : undefined;
    const outside = this.plan.runsOutside || recorded;
    // Whoever names a script means that one, not what another model once said.
    const isOtherScript = model?.provider === 'script' && model.id && stored?.model !== modelLabel(model);
    const isOwnScript = start.agent.setup.model.provider === 'script' && settings.provider === 'script';
    // A script can be edited, so it is played. What it recorded still shows a tool whose result has changed.
    const earlier = isOwnScript && stored?.model === modelLabel(settings) ? stored : undefined;
    const isPlayed = isOtherScript || earlier || (isOwnScript && (await this.scriptAnswers(settings.id, testCase)));
    const recording = isPlayed ? undefined : stored;
    Object.assign(result, { model: recording?.model ?? modelLabel(settings), isReplay: recording !== undefined });
    if (mode === 'replay' && !recording && settings.provider !== 'script') {
      result.error = t`This case has no recording yet. Record it once ("spotter test --record"), or run it live ("spotter test --live").`;
      return;
    }
    if (!recording) await this.ready(start, model);
    const once = (): Promise<RunResult> =>
      this.whenFree(start, () => this.once(result, start, { recording, model, outside }, earlier));
    const begun = Array.from({ length: repeat }, once);
    // None may still be running when the bench is closed.
    await Promise.allSettled(begun);
    const runs = await Promise.all(begun);
    Object.assign(result, tally(runs));
    if (mode === 'record') result.recorded = await this.whenFree(start, () => this.record(testCase, start, runs));
  }

  private whenFree<T>({ agent }: Start, run: () => Promise<T>): Promise<T> {
    const actsOutside = this.plan.runsOutside && agent.setup.tools.some((tool) => tool.enabled && !isRewound(tool));
    const { concurrency = actsOutside ? 1 : defaultConcurrency } = this.plan;
    return concurrency === 1 ? this.alone(run) : this.inTurn(run);
  }

  private async scriptAnswers(id: string | undefined, { ask }: Case): Promise<boolean> {
    const script = await this.bench.opened.script(id).catch(() => undefined);
    return script !== undefined && ask.every((question) => repliesFor(script, question));
  }

  private async ready(start: Start, model: ModelChoice | undefined): Promise<void> {
    const name = JSON.stringify(model ?? null);
    const prepare = async (): Promise<void> => {
      const { provider, id } = withChoice(start.agent.setup.model, model);
      if (provider === 'script') await this.bench.opened.script(id);
      await this.plan.ready?.(this.bench, start, model);
    };
    if (!this.readied.has(name)) this.readied.set(name, this.asking(prepare));
    await this.readied.get(name);
  }

  private async once(result: CaseResult, start: Start, replier: Replier, earlier?: Recording): Promise<RunResult> {
    const { signal, onRunStart, onRunEnd } = this.plan;
    const [{ recording, model }, testCase] = [replier, result.case];
    const name = JSON.stringify(model ?? null);
    signal.throwIfAborted();
    onRunStart?.(testCase);
    const began = performance.now();
    try {
      if (!recording && this.unusable.has(name)) return { status: 'failed', error: this.unusable.get(name) };
      const known = this.broken.get(testCase);
      if (known) throw new BadFile(known);
      const played = await play(this.bench, start, testCase, replier, signal);
      if (!recording) result.modelCalls.push(...modelCallsIn(played.turns));
      const problems = await brokenQueries(this.bench, start, testCase, played, signal);
      if (problems.length > 0) {
        this.broken.set(testCase, problems);
        throw new BadFile(problems);
      }
      const recorded = recording ?? (played.turns.length === testCase.ask.length ? earlier : undefined);
      if (recorded) return { ...allowingFor(played.standIns, judgeReplay(played, recorded, testCase.expect)), played };
      const ending = played.turns.at(-1)?.ending;
      if (needsAnotherModel(ending?.failure)) this.unusable.set(name, ending?.message);
      return { ...allowingFor(played.standIns, judgeLive(played, testCase.expect)), played };
    } finally {
      result.ms += performance.now() - began;
      onRunEnd?.();
    }
  }

  /** A failure is recorded too, so that it can be replayed. A run that the model did not finish is not. */
  private async record(testCase: Case, start: Start, runs: RunResult[]): Promise<string | undefined> {
    const { played } = runs.find(({ status }) => status === 'passed') ?? runs.find(({ error }) => !error) ?? {};
    if (!played) return undefined;
    const { turns, agent } = played;
    const samples = await probe(this.bench, start, testCase, turns, this.plan.signal);
    const isFromClock = await clockTest(
      turns,
      this.bench.opened.controller.ports.database,
      start.data,
      this.plan.signal,
    );
    return this.recordings.save(
      testCase,
      steadyRecording(turns, agent.setup, [turns, ...samples], isFromClock),
      await modeForRowsOf(agent.database?.path),
    );
  }
}
