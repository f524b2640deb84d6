import { dirname, relative } from 'node:path';
import { t } from '../../../base/l10n';
import type { Case } from '../case';
import { leftOutProblem } from '../data/left-out';
import { judgeLive, judgeReplay, type Verdict } from '../judge/judge';
import { requireSoundQueries } from '../judge/queries';
import { recordedCalls, startDigestOf } from '../recording/recording';
import type { StoredRecording } from '../recording/recording-files';
import { allowingFor } from '../recording/stand-ins';
import { brokenTool } from '../recording/tool-changes';
import type { RunResult } from '../results';
import type { Bench, Start } from './bench';
import { type Played, play, type Replier } from './play';

export interface Trial extends Replier {
  recording?: StoredRecording;
  /** The recording is about to be replaced, after which nothing would show what its tools gave. */
  isLastLook?: boolean;
}

/** One run of a case, judged. */
export async function runTrial(
  bench: Bench,
  start: Start,
  testCase: Case,
  trial: Trial,
  signal: AbortSignal,
): Promise<RunResult> {
  const played = await play(bench, start, testCase, trial, signal);
  await requireSoundQueries(played.turns, played.data, testCase);
  const verdict = await verdictOf(played, start, testCase, trial);
  const leftOut = await leftOutProblem(bench.database, testCase.data, played.turns);
  if (!leftOut || verdict.error) return { ...verdict, played };
  return verdict.failure ? { ...verdict, advice: leftOut, played } : { status: 'stale', error: leftOut, played };
}

async function verdictOf(played: Played, start: Start, testCase: Case, trial: Trial): Promise<Verdict> {
  const { recording, isLastLook = false } = trial;
  if (!recording) return allowingFor(played.standIns, testCase, await judgeLive(played, testCase));
  // Format 1 noted neither its start nor its time, so only a case with data of its own is held to its results.
  const isFormat1 = !recording.passedOn && !recordedCalls(recording).some(({ rows }) => rows);
  const isSameStart = isFormat1
    ? isLastLook && testCase.data !== undefined
    : recording.passedOn === startDigestOf(testCase, start);
  const broken = brokenTool(recording, played.turns, isSameStart);
  const verdict = await judgeReplay(played, testCase, recording, broken);
  if (!broken || !verdict.failure) return allowingFor(played.standIns, testCase, verdict);
  const file = relative(dirname(testCase.file), recording.file);
  const advice = t`Mend the tool. If it is right as it is now, delete ${file}, then record the case.`;
  return { ...verdict, hasBrokenTool: true, advice };
}
