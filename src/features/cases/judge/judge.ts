import { dirname, relative } from 'node:path';
import { t } from '../../../base/l10n';
import type { Path } from '../../../base/problems';
import { succeeded } from '../../../core/log/calls';
import { callsIn, placesIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { endingText } from '../../../views/endings';
import type { Case, Check, Expectations, Failure } from '../case';
import type { StoredRecording } from '../recording/recording-files';
import type { Comparison } from '../recording/staleness';
import type { CaseRun } from '../run/run-turns';
import { hasArguments } from './arguments';
import { callGroups, judgeCalls } from './calls';
import { judgeChanges } from './changes';
import { earliest, isCut, outcomeMessage, outcomeOf, outcomeStageOf } from './outcomes';
import { judgeQueries } from './queries';
import { judgeAnswer, judgeEnding, judgeSaid } from './texts';
import type { Verdict } from './verdict';

export async function judgeLive(caseRun: CaseRun, testCase: Case): Promise<Verdict> {
  const cutShort = caseRun.turns.find(({ ending }) => ending?.failure);
  if (cutShort) return { status: 'failed', error: endingText(cutShort.ending) };
  const failure = await firstFailure(caseRun, testCase);
  return { status: failure ? 'failed' : 'passed', failure };
}

/**
 * Once the requests differ from the recorded ones, the recorded replies prove nothing. The tools still really ran, so a
 * refusal, wrong rows or a `broken` tool is a failure, and anything else is stale.
 */
export async function judgeReplay(
  caseRun: CaseRun,
  testCase: Case,
  recording: StoredRecording,
  { difference, isComparable, broken, otherWrite }: Comparison,
): Promise<Verdict> {
  const { turns } = caseRun;
  const found = isComparable ? await firstFailure(caseRun, testCase) : undefined;
  const aboutRows = found?.stage === 'execution' && found.path?.some((key) => key === 'changes' || key === 'database');
  const placed = found && { ...found, key: (aboutRows && otherWrite?.key) || found.key };
  if (!difference && !broken) return { status: placed ? 'failed' : 'passed', failure: placed };
  const ofTools = placed && ['authorization', 'execution'].includes(placed.stage) ? placed : undefined;
  const [failure] = inStepOrder(
    [ofTools ?? [], broken ? { ...broken, path: pathOfCall(broken, caseRun, testCase) } : []].flat(),
    turns,
  );
  if (!broken || !failure) return { status: failure ? 'failed' : 'stale', failure, difference };
  const file = relative(dirname(testCase.file), recording.file);
  const advice = t`Mend the tool. If it is right as it is now, delete ${file}, then record the case.`;
  return { status: 'failed', failure, difference, hasBrokenTool: true, advice };
}

/** Where the case expects the call at which a failure shows, if it does. */
function pathOfCall({ key }: Failure, { turns }: CaseRun, { checks }: Case): Path | undefined {
  const paths = checks.flatMap(({ expect, turn, path }) => {
    const step = callsIn(turnsUnderTest(turns, turn)).find((call) => call.key === key);
    const wanted = callGroups(expect)
      .flat()
      .find((call) => step?.call.name === call.tool && hasArguments(step.call, call));
    return wanted ? [[...path, ...wanted.path]] : [];
  });
  return paths[0];
}

function turnsUnderTest(all: Turn[], turn: number | undefined): Turn[] {
  return turn === undefined ? all : all.slice(turn, turn + 1);
}

function inStepOrder(failures: Failure[], turns: Turn[]): Failure[] {
  const keys = placesIn(turns).map(({ key }) => key);
  const stepOf = ({ key = '' }: Failure): number => (keys.includes(key) ? keys.indexOf(key) : keys.length);
  return failures.toSorted((one, other) => stepOf(one) - stepOf(other));
}

/** A failed turn affects the later ones, so only the first counts. */
async function firstFailure(caseRun: CaseRun, testCase: Case): Promise<Failure | undefined> {
  const failures: Failure[] = [];
  for (const check of testCase.checks) {
    const failure = check.turn !== undefined && failures.length > 0 ? undefined : await unmet(caseRun, check, testCase);
    if (failure) failures.push(failure);
  }
  const stage = earliest(failures.map((failure) => failure.stage));
  return inStepOrder(failures, caseRun.turns).find((failure) => failure.stage === stage);
}

async function unmet({ turns: all, data }: CaseRun, check: Check, testCase: Case): Promise<Failure | undefined> {
  const { expect, turn, path } = check;
  const turns = turnsUnderTest(all, turn);
  const afterCalls = async (): Promise<Failure | undefined> =>
    (await judgeChanges(turns, data, expect, testCase)) ??
    (await judgeQueries(turns, data, check)) ??
    (turn === undefined || expect.answer ? judgeEnding(turns) : undefined) ??
    judgeSaid(turns, expect.said) ??
    judgeAnswer(turns, expect.answer);
  const found = judgeCalls(turns, expect) ?? attributeToCall(await afterCalls(), callsIn(turns), expect);
  return (
    found && {
      ...found,
      message: turn === undefined ? found.message : t`Turn ${turn + 1}: ${found.message}`,
      path: [...path, ...(found.path ?? [])],
      key: found.key ?? repliesIn(turns).at(-1)?.key,
    }
  );
}

/** Attributes wrong rows or a wrong answer to a call that failed unexpectedly and was not retried with success. */
function attributeToCall(failure: Failure | undefined, calls: ToolStep[], expect: Expectations): Failure | undefined {
  if (!failure) return undefined;
  if (calls.length === 0 && failure.stage === 'execution' && !expect.calls) {
    return { ...failure, stage: 'need', message: `${t`The model called no tool.`} ${failure.message}` };
  }
  const expected = callGroups(expect).flat();
  const unforeseen = calls.filter((step, index) => {
    const { name } = step.call;
    const isForeseen = expected.some(({ tool, outcome }) => tool === name && outcome === outcomeOf(step));
    const isRetry = ({ call }: ToolStep): boolean => call.name === name || outcomeOf(step) === 'unknown_tool';
    const isRetried = calls.slice(index).some((later) => isRetry(later) && succeeded(outcomeOf(later)));
    return (step.record || isCut(step)) && !isForeseen && !isRetried;
  });
  const stage = earliest(unforeseen.map(outcomeStageOf));
  const cause = unforeseen.find((step) => outcomeStageOf(step) === stage);
  if (!stage || !cause) return failure;
  return { ...failure, stage, message: `${failure.message} ${outcomeMessage(cause)}`, key: cause.key };
}
