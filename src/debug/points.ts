import type { Place, ReplyStory } from '../conversation/views/story';
import type { Call } from '../core/calls';
import type { DataState } from '../core/database';
import type { EventTree } from '../core/event-tree';
import type { Stop } from '../core/events';
import { type BranchState, fold } from '../core/fold';
import { toolUsesOf } from '../core/messages';
import { callAt } from './position';

/** A moment at which a breakpoint can hold, whether the loop is reaching it now or reached it earlier. */
export interface Point {
  stop: Stop | { at: 'reply'; reply: ReplyStory['event'] };
  /** Before the step. */
  state(): BranchState;
}

let unloggedWrites = 0;

/** The points that the loop passed at a step of the log, in order. */
export function pointsAt(place: Place, tree: EventTree): Point[] {
  const { event } = place;
  let folded: BranchState | undefined;
  const state = (): BranchState => (folded ??= fold(tree.pathTo(event).slice(0, -1)));
  const call = callAt(place);
  if (event.type === 'reply')
    return [
      { stop: { at: 'model' }, state },
      { stop: { at: 'reply', reply: event }, state },
    ];
  if (event.type !== 'result' || !call) return [];
  return [
    { stop: { at: 'call', call: call.call }, state },
    { stop: { at: 'result', call: event.call }, state },
  ];
}

export function callAtPoint({ stop }: Point): Call | undefined {
  return 'call' in stop ? stop.call : undefined;
}

/** The data that the step leaves. */
export function dataAt({ stop, state }: Point): DataState {
  const { data } = state();
  const changes = stop.at === 'result' ? stop.call.changes : undefined;
  return changes ? { ...data, writes: [...data.writes, { step: `unlogged-${++unloggedWrites}`, changes }] } : data;
}

/** The calls that the model asked for earlier in the branch. */
export function callsBefore(point: Point): Call[] {
  const calls = point.state().entries.flatMap(({ message }) => toolUsesOf(message.content));
  const at = calls.findLastIndex(({ toolUseId }) => toolUseId === callAtPoint(point)?.toolUseId);
  return at < 0 ? calls : calls.slice(0, at);
}

export function repliesBefore(point: Point): number {
  return point.state().entries.filter(({ message }) => message.role === 'assistant').length;
}
