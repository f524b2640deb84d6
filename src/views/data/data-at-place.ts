import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import { changesAt, dataAfter } from '../../conversation/branch-data';
import type { DataState } from '../../core/log/data-state';
import type { EventTree } from '../../core/log/event-tree';
import { fold, turnsOf } from '../../core/log/fold';
import type { Changes } from '../../core/log/rows';
import { type Place, placesIn, type Turn } from '../../core/log/turns';
import { rowCount } from '../../data/cells';

/** The data as of one place in a branch. */
export interface DataAtPlace {
  label: string;
  data: DataState;
  changes?: Changes;
}

function placeLabel({ event }: Place): string {
  if (event.type === 'question') return t`at the question “${summarize(event.text, 50)}”`;
  if (event.type === 'result') return t`after ${summarize(event.call.name, 64)}`;
  if (event.type !== 'hold') return t`at the model's reply`;
  if (event.stop.at === 'model') return t`before the model call`;
  const name = summarize(event.stop.call.name, 64);
  return event.stop.at === 'result' ? t`after ${name}` : t`before ${name} takes effect`;
}

/** With no key, the end of the branch. */
export function dataAtPlace(tree: EventTree, branch: string, key: string | undefined): DataAtPlace {
  const turns = turnsOf(tree, branch);
  const places = placesIn(turns);
  const index = places.findIndex((place) => place.key === key);
  const place = places[index];
  if (place) {
    const { event } = place;
    return {
      label: t`Step ${index + 1} of ${places.length}, ${placeLabel(place)}`,
      data: dataAfter(tree.pathTo(event)),
      changes: changesAt(event),
    };
  }
  // A note, or a call that never ran, has no step number, but can still be selected.
  const others = turns.flatMap((turn) =>
    turn.items.flatMap((item): Place[] => (item.kind === 'reply' ? item.calls : [item])),
  );
  const other = others.find((each) => each.key === key);
  if (other)
    return {
      label: t`At the selected entry`,
      data: fold(tree.pathTo(other.event)).data,
      changes: other.event.type === 'changes' ? other.event.changes : undefined,
    };
  return { label: t`At the end of the branch`, data: dataAfter(tree.path(branch)) };
}

/** The key of the nearest step that changed rows: in one direction if it has any, and else in the other. */
export function nearestWrite(turns: Turn[], key: string | undefined, by: 1 | -1): string | undefined {
  const places = placesIn(turns);
  const at = places.findIndex((place) => place.key === key);
  const writes = ({ event }: Place): boolean => rowCount(changesAt(event)) > 0;
  const earlier = (at < 0 ? places : places.slice(0, at)).findLast(writes);
  const later = at < 0 ? undefined : places.slice(at + 1).find(writes);
  return (by > 0 ? (later ?? earlier) : (earlier ?? later))?.key;
}
