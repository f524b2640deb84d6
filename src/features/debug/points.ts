import type { Call } from '../../core/log/calls';
import type { DataState } from '../../core/log/data-state';
import type { EventTree } from '../../core/log/event-tree';
import type { LogEvent, Stop } from '../../core/log/events';
import { fold } from '../../core/log/fold';
import type { BranchState } from '../../core/log/state';
import type { ModelStep, Place } from '../../core/log/turns';

/** A moment at which a breakpoint can hold, whether the loop is reaching it now or reached it earlier. */
export interface LoopPoint {
  stop: Stop | { at: 'reply'; reply: ModelStep['event'] };
  /** These two are as of before the step. */
  past(): LogEvent[];
  state(): BranchState;
}

let unloggedWrites = 0;

function pointAfter(past: LoopPoint['past'], stop: LoopPoint['stop']): LoopPoint {
  return { stop, past, state: () => fold(past()) };
}

/** The points that the loop passed at a step of the log, in order. */
export function pointsAt({ event }: Place, tree: EventTree): LoopPoint[] {
  const point = (stop: LoopPoint['stop']): LoopPoint => pointAfter(() => tree.pathTo(event).slice(0, -1), stop);
  if (event.type === 'reply') return [point({ at: 'model' }), point({ at: 'reply', reply: event })];
  return event.type === 'result'
    ? [point({ at: 'call', call: event.call }), point({ at: 'result', call: event.call })]
    : [];
}

export function callAtPoint({ stop }: LoopPoint): Call | undefined {
  return 'call' in stop ? stop.call : undefined;
}

/** The data that the step leaves. */
export function dataAt({ stop, state }: LoopPoint): DataState {
  const { data } = state();
  const changes = stop.at === 'result' ? stop.call.changes : undefined;
  return changes ? { ...data, writes: [...data.writes, { step: `unlogged-${++unloggedWrites}`, changes }] } : data;
}

/** The branch's earlier calls, each by its event, and on the data that it had. */
export function callsBefore(point: LoopPoint): [LogEvent, LoopPoint][] {
  const past = point.past();
  return past.flatMap((event, at): [LogEvent, LoopPoint][] =>
    event.type === 'result' ? [[event, pointAfter(() => past.slice(0, at), { at: 'call', call: event.call })]] : [],
  );
}

export function repliesBefore(point: LoopPoint): number {
  return point.state().entries.filter(({ message }) => message.role === 'assistant').length;
}
