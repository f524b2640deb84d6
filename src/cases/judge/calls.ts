import { type CallStory, callsIn, repliesIn, type TurnStory } from '../../conversation/views/story';
import { type Outcome, succeeded } from '../../core/calls';
import { isObject, type Json, own } from '../../core/json';
import { t } from '../../core/l10n';
import { summarize } from '../../core/text';
import { type Expectations, type ExpectedCall, type Failure, type Stage, stages } from '../case';

const outcomeStages: Record<Outcome, Stage> = {
  unknown_tool: 'selection',
  invalid_input: 'arguments',
  disabled: 'authorization',
  unauthenticated: 'authorization',
  unauthorized: 'authorization',
  denied: 'authorization',
  failed: 'execution',
  timeout: 'execution',
  cancelled: 'execution',
  invalid_output: 'execution',
  empty: 'execution',
  ok: 'execution',
};

/** A call that the turn never reached counts as cancelled. */
export function outcomeOf({ record }: CallStory): Outcome {
  return record?.outcome ?? 'cancelled';
}

/** Its reply reached the token limit, so the model never finished writing it, and no tool ran. */
export function isCut({ event, record }: CallStory): boolean {
  return !record && event.type === 'reply' && event.stopReason === 'max_tokens';
}

export function stageOf(story: CallStory): Stage {
  return isCut(story) ? 'arguments' : outcomeStages[outcomeOf(story)];
}

export function earliest(found: Stage[]): Stage | undefined {
  return stages.find((stage) => found.includes(stage));
}

/** Objects may have more keys than are expected. Nothing is coerced. */
function holds(actual: Json | undefined, expected: Json): boolean {
  if (Array.isArray(expected)) {
    const isAsLong = Array.isArray(actual) && actual.length === expected.length;
    return isAsLong && expected.every((item, index) => holds(actual[index], item));
  }
  if (!isObject(expected)) return actual === expected;
  return isObject(actual) && Object.entries(expected).every(([key, value]) => holds(own(actual, key), value));
}

/** The earliest stage at which a call is not the expected one. */
function partsAt(story: CallStory, { tool, input = {}, outcome }: ExpectedCall): Stage | undefined {
  if (story.call.name !== tool) return 'selection';
  const actual = outcomeOf(story);
  const isExpected = outcome ? actual === outcome : succeeded(actual);
  const isSameInput = Object.keys(input).length === 0 || holds(story.call.input, input);
  return earliest([
    ...(isSameInput ? [] : ['arguments' as const]),
    ...(isExpected ? [] : [stageOf(story), outcomeStages[outcome ?? 'ok']]),
  ]);
}

/** Matches the expected calls in order, minding only what can go wrong up to a stage. */
function firstUnmet(
  calls: CallStory[],
  expected: ExpectedCall[],
  upTo: Stage,
): { wanted: ExpectedCall; rest: CallStory[] } | undefined {
  let rest = calls;
  for (const wanted of expected) {
    const at = rest.findIndex((call) => {
      const stage = partsAt(call, wanted);
      return !stage || stages.indexOf(stage) > stages.indexOf(upTo);
    });
    if (at < 0) return { wanted, rest };
    rest = rest.slice(at + 1);
  }
  return undefined;
}

/** A line for each argument, so that a narrow diff still shows the one that differs. */
function lineOf(tool: string, input: Json | undefined, outcome: string): string {
  const given = isObject(input)
    ? Object.entries(input).map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    : [JSON.stringify(input) ?? []].flat();
  return [tool, ...given, `→ ${outcome}`].join('\n  ');
}

function expectedLine({ tool, input, outcome }: ExpectedCall): string {
  return lineOf(tool, input, outcome ?? 'ok | empty');
}

/** A call that meets an expectation is written as that is, so that a diff marks only the others. */
export function callLines(calls: CallStory[], expected: ExpectedCall[] = []): string {
  const lines = calls.map((story) => {
    const met = expected.find((wanted) => !partsAt(story, wanted));
    return met
      ? expectedLine(met)
      : lineOf(story.call.name, story.call.broken?.json ?? story.call.input, outcomeOf(story));
  });
  return lines.join('\n') || t`(no call)`;
}

export function outcomeMessage(story: CallStory): string {
  if (isCut(story))
    return t`The reply with the call to ${story.call.name} was cut at the token limit, so no tool ran. Raise model.maxTokens.`;
  const said = summarize(story.record?.text ?? t`The turn ended before it was run.`, 300);
  return t`The call to ${story.call.name} ended as ${outcomeOf(story)}: ${said}`;
}

/** A turn with no call at all, where an expected call is missing and no other tool was chosen in its place. */
function silentTurn(turns: TurnStory[], expected: ExpectedCall[]): { turn: TurnStory; tool: string } | undefined {
  const calls = callsIn(turns);
  const unmet = firstUnmet(calls, expected, 'selection');
  if (!unmet) return undefined;
  const [{ wanted, rest }, names] = [unmet, expected.map(({ tool }) => tool)];
  const times = (among: string[]): number => among.filter((name) => name === wanted.tool).length;
  const isMissing = times(calls.map(({ call }) => call.name)) < times(names);
  if (!isMissing || rest.some(({ call }) => !names.includes(call.name))) return undefined;
  const turnOf = (story?: CallStory): number => turns.findIndex((turn) => story && callsIn([turn]).includes(story));
  const previous = calls[calls.length - rest.length - 1];
  const next = rest.find(({ call }) => names.includes(call.name, expected.indexOf(wanted) + 1));
  const between = turns.slice(turnOf(previous) + 1, next && turnOf(next));
  const turn = between.find((each) => callsIn([each]).length === 0);
  return turn && { turn, tool: wanted.tool };
}

export function judgeCalls(turns: TurnStory[], { calls: expected, never = [] }: Expectations): Failure | undefined {
  const calls = callsIn(turns);
  const failure = (stage: Stage, message: string, at?: { key: string }): Failure => ({
    stage,
    message,
    expected: expected?.map(expectedLine).join('\n') || t`(no call)`,
    actual: callLines(calls, expected),
    key: at?.key,
  });
  const [first] = calls;
  if (expected?.[0] && !first) return failure('need', t`The model called no tool, and ${expected[0].tool} was needed.`);
  if (expected?.length === 0 && first) {
    return failure('need', t`The model called ${first.call.name}, and no tool was needed.`, first);
  }
  const silent = silentTurn(turns, expected ?? []);
  if (silent) {
    const message = t`The model called no tool in turn ${turns.indexOf(silent.turn) + 1}, and ${silent.tool} was needed.`;
    return failure('need', message, repliesIn([silent.turn]).at(-1));
  }
  const barred = calls.find(({ call }) => never.includes(call.name));
  if (barred) {
    const message = t`The model called ${barred.call.name}, which this case forbids.`;
    return { ...failure('selection', message, barred), expected: t`(no call to ${never.join(', ')})` };
  }
  for (const stage of stages.slice(1)) {
    const unmet = firstUnmet(calls, expected ?? [], stage);
    if (!unmet) continue;
    const { wanted, rest } = unmet;
    const nearest = rest.find((call) => call.call.name === wanted.tool && partsAt(call, wanted) === stage);
    return failure(stage, unmetMessage(wanted, nearest, calls), nearest ?? rest[0]);
  }
  return undefined;
}

function unmetMessage(wanted: ExpectedCall, nearest: CallStory | undefined, calls: CallStory[]): string {
  const { tool, input = {} } = wanted;
  if (!nearest) {
    const called = [...new Set(calls.map(({ call }) => call.name))];
    return called.includes(tool)
      ? t`The model did not call ${tool} at the expected point.`
      : t`The model called ${called.join(', ')}, and not ${tool}.`;
  }
  if (isCut(nearest) || nearest.call.broken || holds(nearest.call.input, input)) return outcomeMessage(nearest);
  const text = (value: Json): string => summarize(JSON.stringify(value), 200);
  return t`The model called ${tool} with ${text(nearest.call.input)}, and ${text(input)} was expected.`;
}
