import { own } from '../../base/json';
import { numberOf } from './event-tree';
import type { EventOf } from './events';
import { isSameValue, type SetValues } from './set-values';
import type { BranchState } from './state';
import { callsIn, type ToolStep } from './turns';

/* The part of the fold that follows what tools set. */

/** The set values that the branch's next call gets. A call that is redone gets those of its own time. */
export function setValuesIn(state: BranchState): SetValues {
  const { done, next } = redoIn(state);
  const values = next ? done.reduce(renewed, next.setValues ?? {}) : state.setValues;
  const replaced = state.setup?.replaced;
  if (!replaced) return values;
  return Object.fromEntries(
    Object.entries(values).filter(([name, { ranAt }]) => numberOf(ranAt) > numberOf(own(replaced, name) ?? '')),
  );
}

/** When the last call that set the name ran, even if its result is still held. */
export function lastSetAt({ held, setValues }: BranchState, name: string): string | undefined {
  const stop = held?.event.stop;
  return stop?.at === 'result' && own(stop.call.set ?? {}, name) ? held?.event.id : own(setValues, name)?.ranAt;
}

/** `before` is what the call itself got. */
export function applySet(state: BranchState, result: EventOf<'result'>, ranAt: string, before: SetValues): void {
  const { set } = result.call;
  if (!set) return;
  const redone = redoIn(state).done.at(-1);
  const entries = Object.entries(set).map(([name, value]) => [name, { ...value, step: result.id, ranAt }]);
  state.setValues = redone ? renewed(state.setValues, redone) : { ...state.setValues, ...Object.fromEntries(entries) };
  const isAsBefore = Object.entries(set).every(([name, value]) => {
    const given = own(state.setup?.context ?? {}, name);
    return isSameValue(value, own(before, name) ?? (given === undefined ? undefined : { value: given }));
  });
  if (isAsBefore) return;
  // Another context may be another user, who has approved nothing and for whom no call is a repeat.
  state.trusted.clear();
  state.turn?.timesAsked.clear();
}

type Redone = [approved: ToolStep | undefined, now: ToolStep];

function redoIn({ turn, turns }: BranchState): { done: Redone[]; next?: ToolStep } {
  if (!turn?.event.redo || turn.ending) return { done: [] };
  const earlier = new Map(callsIn(turns).map((call) => [call.step, call]));
  const approved = turn.event.redo.map((step) => earlier.get(step));
  const taken = callsIn([turn]).filter(({ step }) => step);
  return { done: taken.map((call, at) => [approved[at], call]), next: approved[taken.length] };
}

/** A redone call can set a new id or none, and the old one may be another row's by now. */
function renewed(values: SetValues, [approved, { record }]: Redone): SetValues {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => {
      if (!isSameValue(value, own(approved?.record?.set ?? {}, name))) return [name, value];
      // Its time is kept, so that a value which `--set` has replaced stays replaced.
      return [name, { ...(own(record?.set ?? {}, name) ?? { value: null }), step: value.step, ranAt: value.ranAt }];
    }),
  );
}
