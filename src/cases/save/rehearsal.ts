import { type CallStory, callsIn, type TurnStory } from '../../conversation/views/story';
import { findTool, isCode, type Setup } from '../../core/agent';
import { userTables } from '../../core/cells';
import { sameJson } from '../../core/json';
import { caseTime } from '../case';
import { anyText, maskTimes } from '../masks';
import { type Recording, recordedCalls } from '../recording/recording';
import type { Playable, Played } from '../run/play';

/** When the last turn that called a tool did so. It is the turn whose answer the case checks. */
export function timeOf(turns: TurnStory[]): string {
  const replies = turns.flatMap(
    ({ items }) => items.find((item) => item.kind === 'reply' && item.calls.length > 0) ?? [],
  );
  return caseTime(new Date((replies.at(-1) ?? turns.at(-1))?.event.at ?? Date.now()).setMilliseconds(0));
}

export function hasRun({ record }: CallStory): boolean {
  return (
    record !== undefined && !(record.supplied ?? record.imported ?? record.stoodIn) && record.outcome !== 'cancelled'
  );
}

/**
 * A conversation's calls each saw another moment, and a case's all see `now`. So a case expects what a replay at that
 * time gives, provided that the same tools did the same there.
 */
export function isFaithful(replay: Played, turns: TurnStory[], then: Setup, { context = {} }: Playable): boolean {
  const [again, today] = [callsIn(replay.turns), replay.agent.setup];
  const lacksSecret = Object.values(context).includes(null);
  const kindsOf = (story: CallStory | undefined): unknown =>
    userTables(story?.record?.changes).flatMap(({ table, rows }) =>
      // An update that only sets the time again changes nothing while the clock stands.
      rows.some(({ before, after }) => !before || !after) ? table : [],
    );
  const isSame = (story: CallStory, other: CallStory | undefined): boolean => {
    const { call, tool, record } = story;
    if (other?.record?.stoodIn) return !record?.changes;
    return (
      sameJson(tool, findTool(today, call.name)) &&
      !(lacksSecret && tool && isCode(tool)) &&
      record?.outcome === other?.record?.outcome &&
      sameJson(kindsOf(story), kindsOf(other))
    );
  };
  return (
    sameJson(then.limits, today.limits) &&
    callsIn(turns).every((story, at) => !hasRun(story) || isSame(story, again[at]))
  );
}

/** For the conversation's own results, which have the real time of day in them. */
export function withoutTimes(recording: Recording): Recording {
  const copy = structuredClone(recording);
  for (const call of recordedCalls(copy)) {
    call.result &&= maskTimes(call.result, JSON.stringify(call.input));
    call.wrote &&= anyText;
  }
  return copy;
}
