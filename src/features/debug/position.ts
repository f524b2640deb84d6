import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import { dataAfter } from '../../conversation/branch-data';
import type { DataState } from '../../core/log/data-state';
import { type EventTree, numberOf } from '../../core/log/event-tree';
import type { EventOf } from '../../core/log/events';
import { turnsOf } from '../../core/log/fold';
import { type Place, placesIn, type ToolStep, type Turn } from '../../core/log/turns';
import type { Debuggee } from './debuggee';

/** Where the loop stands: at its pending stop, at a step that was taken, or after its last. */
export interface Position {
  tree: EventTree;
  branch: string;
  turns: Turn[];
  places: Place[];
  index: number;
  place: Place;
  turn: Turn;
  /** When the place is a tool call. */
  call?: ToolStep;
  /** When the place is the pending stop. */
  hold?: EventOf<'hold'>;
  isLast: boolean;
  data(): DataState;
}

/** Undefined while the loop runs, and before the first question. */
export async function positionOf(debuggee: Debuggee): Promise<Position | undefined> {
  const { controller } = debuggee;
  const { branch, key } = debuggee.selection();
  const log = await controller.find(branch);
  if (!branch || !log?.tree.head(branch) || controller.live(branch) || log.isLockedElsewhere()) return undefined;
  const { tree } = log;
  const turns = turnsOf(tree, branch);
  const places = placesIn(turns);
  const index = indexOf(key, places);
  const place = places[index];
  const turn = place && turns.findLast(({ event }) => numberOf(event.id) <= numberOf(place.event.id));
  if (!place || !turn) return undefined;
  return {
    ...{ tree, branch, turns, places, index, place, turn },
    call: 'call' in place ? (place as ToolStep) : undefined,
    hold: place.event.type === 'hold' ? place.event : undefined,
    isLast: index === places.length - 1,
    data: () => dataAfter(tree.pathTo(place.event)),
  };
}

export async function stoppedPosition(debuggee: Debuggee): Promise<Position> {
  const position = await positionOf(debuggee);
  if (position) return position;
  throw new UserError(
    debuggee.selection().branch
      ? t`The loop is running. Pause it first.`
      : t`Nothing has been asked yet. Ask a question in the chat first.`,
  );
}

/** A note, or a call that never ran, is not a step, so its key gives the step before it. */
function indexOf(key: string | undefined, places: Place[]): number {
  if (key === undefined) return places.length - 1;
  const exact = places.findIndex((place) => place.key === key);
  const number = numberOf(key.split('.')[0] ?? key);
  return exact >= 0 ? exact : places.findLastIndex(({ event }) => numberOf(event.id) <= number);
}
