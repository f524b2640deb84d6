import { t } from '../../../base/l10n';
import type { Path } from '../../../base/problems';
import { succeeded } from '../../../core/log/calls';
import { callsIn, placesIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { endingText } from '../../../views/endings';
import type { Case, Check, Expectations, Failure, Mismatch } from '../case';
import type { Recording } from '../recording/recording';
import { asksTheSame, differenceFrom } from '../recording/staleness';
import { firstOtherWrite } from '../recording/tool-changes';
import type { Played } from '../run/play';
import { hasArguments } from './arguments';
import { callGroups, judgeCalls } from './calls';
import { judgeChanges } from './changes';
import { earliest, isCut, outcomeMessage, outcomeOf, stageOf } from './outcomes';
import { judgeQueries } from './queries';
import { judgeAnswer, judgeEnding, judgeSaid } from './texts';

export interface Verdict {
  status: 'passed' | 'failed' | 'stale';
  failure?: Failure;
  /** From the recording. A failed run can have one too. */
  difference?: Mismatch;
  /** Why the run says nothing about the agent, as when the model could not be reached. */
  error?: string;
  /** That is because a tool which acts outside the database was not let run. */
  needsOutside?: true;
  /** A tool no longer does what the recording has it do. Asking the model again would only hide that. */
  hasBrokenTool?: true;
  advice?: string;
}

export async function judgeLive(played: Played, testCase: Case): Promise<Verdict> {
  const cutShort = played.turns.find(({ ending }) => ending?.failure);
  if (cutShort) return { status: 'failed', error: endingText(cutShort.ending) };
  const failure = await firstFailure(played, testCase);
  return { status: failure ? 'failed' : 'passed', failure };
}

/**
 * Once the model would have been sent something else, its recorded replies prove nothing, right or wrong. What the
 * tools did with them is still real, so a refusal, wrong rows or a `broken` tool is a failure, and all else is stale.
 */
export async function judgeReplay(
  played: Played,
  testCase: Case,
  recording: Recording,
  broken: Failure | undefined,
): Promise<Verdict> {
  const { turns, agent } = played;
  const difference = differenceFrom(recording, turns, agent.setup);
  // The calls were meant for another question, so not even what the tools did with them says anything.
  if (!asksTheSame(recording, turns)) return { status: 'stale', difference };
  const found = await firstFailure(played, testCase);
  const aboutRows = found?.stage === 'execution' && found.path?.some((key) => key === 'changes' || key === 'database');
  const placed = found && { ...found, key: (aboutRows && firstOtherWrite(recording, turns)?.key) || found.key };
  if (!difference && !broken) return { status: placed ? 'failed' : 'passed', failure: placed };
  const ofTools = placed && ['authorization', 'execution'].includes(placed.stage) ? placed : undefined;
  const [failure] = inStepOrder(
    [ofTools ?? [], broken ? { ...broken, path: pathOfCall(broken, played, testCase) } : []].flat(),
    turns,
  );
  return { status: failure ? 'failed' : 'stale', failure, difference };
}

/** Where the case expects the call at which a failure shows, if it does. */
function pathOfCall({ key }: Failure, { turns }: Played, { checks }: Case): Path | undefined {
  const paths = checks.flatMap(({ expect, turn, path }) => {
    const story = callsIn(turnsUnderTest(turns, turn)).find((call) => call.key === key);
    const wanted = callGroups(expect)
      .flat()
      .find((call) => story?.call.name === call.tool && hasArguments(story.call, call));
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

/** What goes wrong in one turn sends the later ones astray, so only the first such turn counts. */
async function firstFailure(played: Played, testCase: Case): Promise<Failure | undefined> {
  const failures: Failure[] = [];
  for (const check of testCase.checks) {
    const failure = check.turn !== undefined && failures.length > 0 ? undefined : await unmet(played, check, testCase);
    if (failure) failures.push(failure);
  }
  const stage = earliest(failures.map((failure) => failure.stage));
  return inStepOrder(failures, played.turns).find((failure) => failure.stage === stage);
}

async function unmet({ turns: all, data }: Played, check: Check, testCase: Case): Promise<Failure | undefined> {
  const { expect, turn, path } = check;
  const turns = turnsUnderTest(all, turn);
  const afterCalls = async (): Promise<Failure | undefined> =>
    (await judgeChanges(turns, data, expect, testCase)) ??
    (await judgeQueries(turns, data, check)) ??
    (turn === undefined || expect.answer ? judgeEnding(turns) : undefined) ??
    judgeSaid(turns, expect.said) ??
    judgeAnswer(turns, expect.answer);
  const found = judgeCalls(turns, expect) ?? traced(await afterCalls(), callsIn(turns), expect);
  return (
    found && {
      ...found,
      message: turn === undefined ? found.message : t`Turn ${turn + 1}: ${found.message}`,
      path: [...path, ...(found.path ?? [])],
      key: found.key ?? repliesIn(turns).at(-1)?.key,
    }
  );
}

/** Wrong rows or a wrong answer are put down to a call that went wrong unforeseen, and that nothing made good. */
function traced(failure: Failure | undefined, calls: ToolStep[], expect: Expectations): Failure | undefined {
  if (!failure) return undefined;
  if (calls.length === 0 && failure.stage === 'execution' && !expect.calls) {
    return { ...failure, stage: 'need', message: `${t`The model called no tool.`} ${failure.message}` };
  }
  const expected = callGroups(expect).flat();
  const unforeseen = calls.filter((story, index) => {
    const { name } = story.call;
    const isForeseen = expected.some(({ tool, outcome }) => tool === name && outcome === outcomeOf(story));
    const isRetry = ({ call }: ToolStep): boolean => call.name === name || outcomeOf(story) === 'unknown_tool';
    const isMadeGood = calls.slice(index).some((later) => isRetry(later) && succeeded(outcomeOf(later)));
    return (story.record || isCut(story)) && !isForeseen && !isMadeGood;
  });
  const stage = earliest(unforeseen.map(stageOf));
  const cause = unforeseen.find((story) => stageOf(story) === stage);
  if (!stage || !cause) return failure;
  return { ...failure, stage, message: `${failure.message} ${outcomeMessage(cause)}`, key: cause.key };
}
