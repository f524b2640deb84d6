import type { Case } from '../case';
import { leftOutProblem } from '../data/emptied-tables';
import { judgeLive, judgeReplay } from '../judge/judge';
import { requireValidQueries } from '../judge/queries';
import type { Verdict } from '../judge/verdict';
import { runAndJudgeProgram } from '../program/run/judge-program';
import { hasSameStart, recordedCalls, startDigestOf } from '../recording/recording';
import type { StoredRecording } from '../recording/recording-files';
import { compareTurns } from '../recording/staleness';
import { adjustForStubs } from '../recording/stubbed-tools';
import type { RunResult } from '../results';
import type { CaseAgent, StartingState } from './case-agent';
import { type CaseRun, type ReplySource, runTurns } from './run-turns';

export interface RunSetup extends ReplySource {
  recording?: StoredRecording;
  /** The recording is about to be replaced, so this is the last chance to compare the tools' results with it. */
  isBeingReplaced?: boolean;
}

/** One run of a case, judged. */
export async function runAndJudge(
  caseAgent: CaseAgent,
  start: StartingState,
  testCase: Case,
  runSetup: RunSetup,
  signal: AbortSignal,
): Promise<RunResult> {
  if (start.agent.program) return runAndJudgeProgram(caseAgent, start, testCase, runSetup, signal);
  const caseRun = await runTurns(caseAgent, start, testCase, runSetup, signal);
  await requireValidQueries(caseRun.turns, caseRun.data, testCase);
  const verdict = await verdictOf(caseRun, start, testCase, runSetup);
  const leftOut = await leftOutProblem(caseAgent, testCase.data, caseRun.turns);
  if (!leftOut || verdict.error) return { ...verdict, caseRun };
  return verdict.failure ? { ...verdict, advice: leftOut, caseRun } : { status: 'stale', error: leftOut, caseRun };
}

async function verdictOf(caseRun: CaseRun, start: StartingState, testCase: Case, runSetup: RunSetup): Promise<Verdict> {
  const { recording, isBeingReplaced = false } = runSetup;
  if (!recording) return adjustForStubs(caseRun.stubbedTools, testCase, await judgeLive(caseRun, testCase));
  // Format 1 did not record its start, so its results are compared only before a re-recording of a case with own data.
  const isFormat1 = !recording.passedOn && !recordedCalls(recording).some(({ rows }) => rows);
  const isSameStart = isFormat1
    ? isBeingReplaced && testCase.data !== undefined
    : hasSameStart(recording, startDigestOf(testCase, start), start);
  const comparison = compareTurns(recording, caseRun.turns, caseRun.agent.setup, isSameStart);
  return adjustForStubs(caseRun.stubbedTools, testCase, await judgeReplay(caseRun, testCase, recording, comparison));
}
