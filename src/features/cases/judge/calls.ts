import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Path } from '../../../base/problems';
import { summarize } from '../../../base/text';
import { canRewind, isCode } from '../../../core/log/setup';
import { callsIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { type Expectations, type ExpectedCall, type Failure, patternOf, type Stage, stages } from '../case';
import { hasArguments } from './arguments';
import { callLines, expectedLine } from './call-lines';
import { isCut, mismatchStage, outcomeMessage, outcomeStageOf } from './outcomes';
import { pairUp } from './pairing';

type Wanted = ExpectedCall & { path: Path };

interface Unmet {
  wanted: Wanted;
  /** The last call that matched an earlier group, and the later calls that matched nothing. */
  previous?: ToolStep;
  rest: ToolStep[];
}

/** The groups come in order, and the calls of one group in any. */
export function callGroups({ calls = [], anyOrder }: Expectations): Wanted[][] {
  const groups = calls.map((each, at) =>
    'anyOrder' in each
      ? each.anyOrder.map((call, inner) => ({ ...call, path: ['calls', at, 'anyOrder', inner] }))
      : [{ ...each, path: ['calls', at] }],
  );
  return anyOrder ? [groups.flat()] : groups;
}

export function judgeCalls(turns: Turn[], expect: Expectations): Failure | undefined {
  const [calls, groups] = [callsIn(turns), callGroups(expect)];
  const expected = groups.flat();
  const failure = (stage: Stage, message: string, path: Path, at?: { key: string }): Failure => ({
    stage,
    message,
    expected: expected.map(expectedLine).join('\n') || t`(no call)`,
    actual: callLines(calls, expected),
    path,
    key: at?.key,
  });
  const [[first], [needed]] = [calls, expected];
  if (needed && !first)
    return failure('need', t`The model called no tool, and ${needed.tool} was needed.`, needed.path);
  if (expect.calls && !needed && first)
    return failure('need', t`The model called ${first.call.name}, and no tool was needed.`, ['calls'], first);
  const silent = silentTurn(turns, groups);
  if (silent) {
    const { turn, wanted } = silent;
    const message = t`The model called no tool in turn ${turns.indexOf(turn) + 1}, and ${wanted.tool} was needed.`;
    return failure('need', message, wanted.path, repliesIn([turn]).at(-1));
  }
  const forbidden = forbiddenCall(calls, expect);
  if (forbidden) return forbidden;
  for (const stage of stages.slice(1)) {
    const unmet = firstUnmet(calls, groups, stage);
    if (!unmet) continue;
    const { wanted, rest } = unmet;
    const nearest = rest.find((call) => call.call.name === wanted.tool && mismatchStage(call, wanted) === stage);
    const early = calls.find(
      (call) => !mismatchStage(call, wanted) && expected.every((each) => each === wanted || mismatchStage(call, each)),
    );
    return failure(stage, unmetMessage(wanted, nearest, calls), wanted.path, nearest ?? early ?? rest[0]);
  }
  const { extra } = pairUp(expected, calls, (wanted, call) => !mismatchStage(call, wanted));
  const unlisted =
    expect.others === 'reads'
      ? extra.find((step) => hasUnlistedEffect(step) || (!expect.changes && step.record?.changes))
      : undefined;
  const message = (name: string): string =>
    t`The model also called ${name}, and the case allows only reads besides its calls.`;
  return unlisted && failure('selection', message(unlisted.call.name), ['others'], unlisted);
}

/** What `changes` cannot show: a write that was refused, or a call that acts outside the database. */
function hasUnlistedEffect(step: ToolStep): boolean {
  const [{ tool }, stage] = [step, outcomeStageOf(step)];
  if (!tool || stage === 'arguments') return false;
  return !canRewind(tool) || (stage === 'authorization' && (isCode(tool) || (tool.kind === 'sql' && tool.writes)));
}

function forbiddenCall(calls: ToolStep[], { never = [] }: Expectations): Failure | undefined {
  const patterns = never.map(patternOf);
  for (const step of calls) {
    const { call, key } = step;
    const at = patterns.findIndex((pattern) => pattern.tool === call.name && hasArguments(call, pattern));
    if (at < 0) continue;
    const input = patterns[at]?.input;
    return {
      stage: input ? 'arguments' : 'selection',
      message: input
        ? t`The model called ${call.name} with ${shown(input)}, which this case forbids.`
        : t`The model called ${call.name}, which this case forbids.`,
      expected: t`(no call to ${input ? `${call.name} ${shown(input)}` : call.name})`,
      actual: callLines([step]),
      path: ['never', at],
      key,
    };
  }
  return undefined;
}

/** Matches each group to the earliest calls that it can, ignoring mismatches at stages after `upTo`. */
function firstUnmet(calls: ToolStep[], groups: Wanted[][], upTo: Stage): Unmet | undefined {
  const meets = (wanted: Wanted, call: ToolStep): boolean => {
    const stage = mismatchStage(call, wanted);
    return !stage || stages.indexOf(stage) > stages.indexOf(upTo);
  };
  let done = 0;
  for (const group of groups) {
    const { missing, extra } = pairUp(group, calls.slice(done), meets);
    if (missing[0]) return { wanted: missing[0], previous: calls[done - 1], rest: extra };
    let end = done + group.length;
    while (pairUp(group, calls.slice(done, end), meets).missing.length > 0) end++;
    done = end;
  }
  return undefined;
}

/** A turn with no call at all, where an expected call is missing and no other tool was chosen in its place. */
function silentTurn(turns: Turn[], groups: Wanted[][]): { turn: Turn; wanted: Wanted } | undefined {
  const [calls, expected] = [callsIn(turns), groups.flat()];
  const unmet = firstUnmet(calls, groups, 'selection');
  if (!unmet) return undefined;
  const [{ wanted, previous, rest }, names] = [unmet, expected.map(({ tool }) => tool)];
  const times = (among: string[]): number => among.filter((name) => name === wanted.tool).length;
  const isMissing = times(calls.map(({ call }) => call.name)) < times(names);
  if (!isMissing || rest.some(({ call }) => !names.includes(call.name))) return undefined;
  const turnOf = (step?: ToolStep): number => turns.findIndex((turn) => step && callsIn([turn]).includes(step));
  const next = rest.find(({ call }) => names.includes(call.name, expected.indexOf(wanted) + 1));
  const between = turns.slice(turnOf(previous) + 1, next && turnOf(next));
  const turn = between.find((each) => callsIn([each]).length === 0);
  return turn && { turn, wanted };
}

function shown(value: Json): string {
  return summarize(JSON.stringify(value), 200);
}

function unmetMessage(wanted: ExpectedCall, nearest: ToolStep | undefined, calls: ToolStep[]): string {
  const { tool, input = {} } = wanted;
  if (!nearest) {
    const called = [...new Set(calls.map(({ call }) => call.name))];
    return called.includes(tool)
      ? t`The model did not call ${tool} at the expected point.`
      : t`The model called ${called.join(', ')}, and not ${tool}.`;
  }
  if (isCut(nearest) || nearest.call.broken || hasArguments(nearest.call, wanted)) return outcomeMessage(nearest);
  return t`The model called ${tool} with ${shown(nearest.call.input)}, and ${shown(input)} was expected.`;
}
