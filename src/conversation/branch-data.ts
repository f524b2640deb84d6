import type { DataState } from '../core/log/data-state';
import type { LogEvent } from '../core/log/events';
import { fold } from '../core/log/fold';
import type { Changes } from '../core/log/rows';

export function changesAt(event: LogEvent): Changes | undefined {
  if (event.type === 'changes') return event.changes;
  if (event.type === 'result') return event.call.changes;
  return event.type === 'hold' && event.stop.at === 'result' ? event.stop.call.changes : undefined;
}

/** A call that is held after it ran keeps its rows whatever the user answers, so they count already. */
export function dataAfter(path: LogEvent[]): DataState {
  const { data, held } = fold(path);
  const changes = held && changesAt(held.event);
  return changes ? { ...data, writes: [...data.writes, { step: held.event.id, changes }] } : data;
}
