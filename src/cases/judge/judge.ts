import { type CallStory, callsIn, repliesIn } from '../../conversation/views/story';
import { succeeded } from '../../core/calls';
import { sameJson } from '../../core/json';
import { t } from '../../core/l10n';
import { textOf } from '../../core/messages';
import { summarize } from '../../core/text';
import type { Expectations, Failure, Mismatch, Value } from '../case';
import { type Recording, recordedCalls } from '../recording/recording';
import { asksTheSame, differenceFrom } from '../recording/staleness';
import type { Played } from '../run/play';
import { callLines, earliest, isCut, judgeCalls, outcomeMessage, outcomeOf, stageOf } from './calls';

export interface Verdict {
  status: 'passed' | 'failed' | 'stale';
  failure?: Failure;
  /** From the recording. A failed run can have one too. */
  difference?: Mismatch;
  /** Why the run says nothing about the agent, as when the model could not be reached. */
  error?: string;
  /** That is because a tool which acts outside the database was not let run. */
  needsOutside?: true;
}

export function judgeLive(played: Played, expect: Expectations = {}): Verdict {
  const cutShort = played.turns.find(({ ending }) => ending?.failure);
  if (cutShort) return { status: 'failed', error: cutShort.ending?.message };
  const failure = firstFailure(played, expect);
  return { status: failure ? 'failed' : 'passed', failure };
}

/**
 * Once the model would have been sent something else, its recorded replies prove nothing, right or wrong. What the
 * tools did with them is still real, so a refusal or a broken tool is a failure, and all else is stale.
 */
export function judgeReplay(played: Played, recording: Recording, expect: Expectations = {}): Verdict {
  const difference = differenceFrom(recording, played.turns, played.agent.setup);
  const failure = firstFailure(played, expect);
  if (!difference) return { status: failure ? 'failed' : 'passed', failure };
  // The calls were meant for another question, so not even what the tools did with them says anything.
  if (!asksTheSame(recording, played.turns)) return { status: 'stale', difference };
  const ofTools =
    failure && ['authorization', 'execution'].includes(failure.stage) ? failure : newlyBroken(played, recording);
  return { status: ofTools ? 'failed' : 'stale', failure: ofTools, difference };
}

function newlyBroken({ turns }: Played, recording: Recording): Failure | undefined {
  const before = recordedCalls(recording);
  for (const [index, story] of callsIn(turns).entries()) {
    const [was, outcome] = [before[index], outcomeOf(story)];
    const hadWorked = was?.tool === story.call.name && was.outcome && succeeded(was.outcome);
    if (!hadWorked || !['failed', 'timeout', 'invalid_output'].includes(outcome)) continue;
    const [expected, actual] = [was.result ?? '', story.record?.text ?? ''];
    return { stage: 'execution', message: outcomeMessage(story), expected, actual, key: story.key };
  }
  return undefined;
}

function firstFailure(played: Played, expect: Expectations): Failure | undefined {
  const calls = callsIn(played.turns);
  const lastReply = repliesIn(played.turns).at(-1)?.key;
  const found =
    judgeCalls(played.turns, expect) ?? traced(judgeRows(played, expect) ?? judgeAnswer(played, expect), calls, expect);
  return found && { ...found, key: found.key ?? lastReply };
}

/** Wrong rows or a wrong answer are put down to a call that went wrong unforeseen, and that nothing made good. */
function traced(failure: Failure | undefined, calls: CallStory[], expect: Expectations): Failure | undefined {
  if (!failure) return undefined;
  if (calls.length === 0 && failure.stage === 'execution' && !expect.calls) {
    return { ...failure, stage: 'need', message: `${t`The model called no tool.`} ${failure.message}` };
  }
  const unforeseen = calls.filter((story, index) => {
    const { name } = story.call;
    const isForeseen = expect.calls?.some(({ tool, outcome }) => tool === name && outcome === outcomeOf(story));
    const isRetry = ({ call }: CallStory): boolean => call.name === name || outcomeOf(story) === 'unknown_tool';
    const isMadeGood = calls.slice(index).some((later) => isRetry(later) && succeeded(outcomeOf(later)));
    return (story.record || isCut(story)) && !isForeseen && !isMadeGood;
  });
  const stage = earliest(unforeseen.map(stageOf));
  const cause = unforeseen.find((story) => stageOf(story) === stage);
  if (!stage || !cause) return failure;
  return { ...failure, stage, message: `${failure.message} ${outcomeMessage(cause)}`, key: cause.key };
}

function judgeRows({ rows, turns }: Played, { database = [] }: Expectations): Failure | undefined {
  const lines = (sql: string, list: Value[][]): string => [sql, ...list.map((row) => JSON.stringify(row))].join('\n');
  for (const [index, { sql, rows: written }] of database.entries()) {
    const wanted = written.map((row) => row.map((value) => (typeof value === 'boolean' ? Number(value) : value)));
    const found = rows[index] ?? [];
    if (sameJson(found, wanted)) continue;
    return {
      stage: 'execution',
      message: t`The database does not have the expected rows for: ${summarize(sql, 200)}`,
      expected: lines(sql, wanted),
      actual: typeof found === 'string' ? `${sql}\n${found}` : lines(sql, found),
      key: callsIn(turns).findLast(({ record }) => record?.changes)?.key,
    };
  }
  return undefined;
}

function comparable(text: string): string {
  return text.normalize().replace(/\s+/g, ' ').toLowerCase();
}

function judgeAnswer({ turns }: Played, { answer = {} }: Expectations): Failure | undefined {
  const stage = 'interpretation';
  const actual = textOf(repliesIn(turns.slice(-1)).at(-1)?.event.content ?? []);
  const ending = turns.at(-1)?.ending;
  if (ending?.status !== 'answered') {
    const message = t`The turn ended with no full answer. ${ending?.message ?? ''}`;
    return { stage, message, expected: t`(a full answer)`, actual: actual || callLines(callsIn(turns.slice(-1))) };
  }
  const { contains = [], excludes = [] } = answer;
  const has = (text: string): boolean => comparable(actual).includes(comparable(text));
  const faults = [
    ...contains.filter((text) => !has(text)).map((text) => t`The answer does not contain "${text}".`),
    ...excludes.filter(has).map((text) => t`The answer contains "${text}", and must not.`),
  ];
  const expected = [...contains.map((text) => `contains: ${text}`), ...excludes.map((text) => `excludes: ${text}`)];
  return faults.length > 0 ? { stage, message: faults.join(' '), expected: expected.join('\n'), actual } : undefined;
}
