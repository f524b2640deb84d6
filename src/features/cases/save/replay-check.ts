import { sameJson } from '../../../base/json';
import { findTool, isCode, type Setup } from '../../../core/log/setup';
import { callsIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { userTables } from '../../../data/cells';
import { caseTime } from '../case';
import { anyText, maskTimes } from '../masks';
import { type Recording, recordedCalls } from '../recording/recording';
import type { CaseAgent, StartingState } from '../run/case-agent';
import { type CaseInput, type CaseRun, sampleReplays } from '../run/run-turns';

/** Far enough to change every part of a date, and of a time. */
export const timeShiftMs = ((400 * 24 + 1) * 3600 + 61.5) * 1000;

/**
 * In a conversation each call saw a different time, but in a case all the calls of a turn see its `now`. So a case
 * expects the results of a replay at that time, provided that the tools are unchanged and behaved the same.
 */
interface ReplayCheck {
  samples: CaseRun[];
  /** The replay whose results the case expects. Absent when one of the tools is not as it was, or was not run again. */
  matchingReplay?: CaseRun;
  /** A tool whose definition is unchanged, but whose replay gave another result. */
  divergedTool?: string;
}

/**
 * Each turn's `now`: when it first called a tool. Milliseconds are kept only to tell apart turns in the same second.
 */
export function timesOf(turns: Turn[], held: string | undefined): (string | undefined)[] {
  let last = 0;
  return turns.map((turn, at) => {
    if (held) return turn.event.now ?? (at === 0 ? held : undefined);
    const first = repliesIn([turn]).find(({ calls }) => calls.length > 0) ?? (at === 0 ? turn : undefined);
    if (!first) return undefined;
    const exact = new Date(first.event.at);
    last = Math.floor(+exact / 1000) > Math.floor(last / 1000) ? exact.setMilliseconds(0) : +exact;
    return caseTime(last);
  });
}

export function hasRun({ record }: ToolStep): boolean {
  return (
    record !== undefined && !(record.supplied ?? record.imported ?? record.stoodIn) && record.outcome !== 'cancelled'
  );
}

export async function checkReplay(
  caseAgent: CaseAgent,
  start: StartingState,
  input: CaseInput,
  turns: Turn[],
  then: Setup,
  signal: AbortSignal,
): Promise<ReplayCheck> {
  const samples = await sampleReplays(caseAgent, start, input, turns, signal);
  const moved = (time: string | undefined): string | undefined => time && caseTime(Date.parse(time) + timeShiftMs);
  const [shiftedStart, atOtherTimes] = [
    { ...start, now: moved(start.now) },
    { ...input, times: input.times.map(moved) },
  ];
  const runs = [...samples, ...(await sampleReplays(caseAgent, shiftedStart, atOtherTimes, turns, signal, 1))].map(
    (run) => callsIn(run.turns),
  );
  const calls = callsIn(turns).flatMap((step, at) => (hasRun(step) ? { step, again: runs.map((run) => run[at]) } : []));
  const today = start.agent.setup;
  const lacksSecret = Object.values(input.context ?? {}).includes(null);
  const isRepeatable = ({ step: { call, tool, record }, again: [first] }: (typeof calls)[number]): boolean =>
    first?.record?.stoodIn
      ? !record?.changes
      : sameJson(tool, findTool(today, call.name)) &&
        !(lacksSecret && (first?.record?.outcome === 'unauthenticated' || (tool && isCode(tool))));
  if (!sameJson(then.limits, today.limits) || !calls.every(isRepeatable)) return { samples };
  // A call that runs only in a replay changes what the later ones find.
  const unrun = callsIn(turns).findIndex((step) => !hasRun(step));
  const divergedTool = calls.slice(0, unrun < 0 ? undefined : unrun).find(({ step, again }) => hasDiverged(step, again))
    ?.step.call.name;
  return divergedTool ? { samples, divergedTool } : { samples, matchingReplay: samples[0] };
}

/**
 * Whether the step differs from replays that agree with each other. The last, at another time, counts only for text.
 */
function hasDiverged(step: ToolStep, again: (ToolStep | undefined)[]): boolean {
  const differs = (runs: typeof again, pick: (each: ToolStep | undefined) => unknown): boolean =>
    new Set(runs.map(pick)).size === 1 && pick(runs[0]) !== pick(step);
  const atNow = again.slice(0, -1);
  return (
    step.record?.outcome !== atNow[0]?.record?.outcome ||
    differs(again, (each) => each?.record?.returned ?? each?.record?.text) ||
    differs(atNow, (each) => JSON.stringify(rowsTouchedBy(each, step)))
  );
}

/** Updates that `original` also made are left out: with the clock frozen, setting a timestamp again changes no row. */
function rowsTouchedBy(step: ToolStep | undefined, original: ToolStep): string[] {
  const keysOf = (each: ToolStep | undefined, areUpdates: boolean): string[] =>
    userTables(each?.record?.changes).flatMap(({ table, rows }) =>
      rows.flatMap(({ key, before, after }) =>
        Boolean(before && after) === areUpdates ? JSON.stringify([table, key]) : [],
      ),
    );
  const updated = new Set(keysOf(original, true));
  return [...keysOf(step, false), ...keysOf(step, true).filter((key) => !updated.has(key))].sort();
}

/** Masks the times of day in a recording made from the conversation's own results, which saw the real clock. */
export function withoutTimes(recording: Recording): Recording {
  const copy = structuredClone(recording);
  for (const call of recordedCalls(copy)) {
    const result = call.result && maskTimes(call.result, JSON.stringify(call.input));
    if (result !== call.result) Object.assign(call, { result, rows: call.rows && {}, together: undefined });
    call.wrote &&= anyText;
  }
  return copy;
}
