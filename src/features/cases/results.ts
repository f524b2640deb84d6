import { t } from '../../base/l10n';
import type { Problem } from '../../base/problems';
import { type ModelCall, type Spending, spendingOf } from '../../views/spending';
import { shareOf } from '../resample/choices';
import type { Case, Stage } from './case';
import { earliest } from './judge/outcomes';
import type { Verdict } from './judge/verdict';
import { stubbedToolsNote } from './recording/stubbed-tools';
import type { CaseRun } from './run/run-turns';

export interface RunResult extends Verdict {
  /** Absent when the run never began. */
  caseRun?: CaseRun;
}

/** All the runs of one case with one model. The verdict is that of the run that failed at the earliest stage. */
export interface CaseResult extends RunResult {
  case: Case;
  /** Who replied. For a replay, the model that made the recording. */
  model: string;
  /** Its place among the models that were asked for. */
  column: number;
  isReplay: boolean;
  runs: number;
  passes: number;
  /** How many runs failed at each stage. */
  stages: Partial<Record<Stage, number>>;
  /** How many ended before they could be judged. */
  errors: number;
  ms: number;
  modelCalls: ModelCall[];
  /** What is wrong in a file that the case needs. */
  problems?: Problem[];
  lacksRecording?: true;
  /** The recording that was written. */
  recorded?: string;
}

export function summarizeRuns(
  runs: RunResult[],
): RunResult & Pick<CaseResult, 'runs' | 'passes' | 'stages' | 'errors'> {
  const failedAt = runs.flatMap(({ failure }) => failure?.stage ?? []);
  const stage = earliest(failedAt);
  const representative =
    runs.find(({ failure }) => stage && failure?.stage === stage) ??
    runs.find(({ status }) => status !== 'passed') ??
    runs[0];
  return {
    ...(representative ?? { status: 'stale' }),
    runs: runs.length,
    passes: runs.filter(({ status }) => status === 'passed').length,
    stages: Object.fromEntries(failedAt.map((each) => [each, failedAt.filter((other) => other === each).length])),
    errors: runs.filter(({ error }) => error !== undefined).length,
  };
}

/** Wilson's score interval at 95%, which stays valid with few runs and at rates of 0 and 1. */
export function wilsonInterval(passes: number, runs: number): [low: number, high: number] {
  return shareOf(passes, runs).interval;
}

/** As in "8/10 80% (49–94%)". Replays are no sample of what a model does, so they are only counted. */
export function rateText({ passes, runs, isReplay }: Pick<CaseResult, 'passes' | 'runs' | 'isReplay'>): string {
  if (runs === 0 || isReplay) return `${passes}/${runs}`;
  const [rate, low, high] = [passes / runs, ...wilsonInterval(passes, runs)].map((share) => Math.round(share * 100));
  return `${passes}/${runs} ${rate}% (${low}–${high}%)`;
}

export function spendingIn(results: CaseResult[]): Spending {
  return spendingOf(results.flatMap(({ modelCalls }) => modelCalls));
}

/** What the user must know of a case's runs, even if they passed. */
export function warningsOf({ caseRun, warnings = [] }: CaseResult): string[] {
  return [(caseRun && stubbedToolsNote(caseRun.stubbedTools)) ?? [], warnings].flat();
}

/** The place in the cases file: the expectation that was not met, or else the case. */
export function placeOf({ case: testCase, failure }: CaseResult): Problem {
  return testCase.locate(failure?.path ?? [], '');
}

/** One line or so on why a case did not pass. */
export function verdictMessage({ failure, difference, error, advice, status }: Verdict): string {
  if (error) return error;
  if (failure) return [t`Failed at ${failure.stage}. ${failure.message}`, advice].filter(Boolean).join('\n');
  if (difference)
    return `${t`Stale. ${difference.message}`}\n${t`Record the case again to see what the model does now.`}`;
  return status === 'passed' ? t`Passed.` : '';
}
