import type { CallRecord } from '../../core/log/calls';
import type { LogEvent } from '../../core/log/events';
import { shownChanges } from '../../data/cells';

/* The log's own records, as the tree opens them. */

export function shownRecord(record: CallRecord): CallRecord {
  return record.changes ? { ...record, changes: shownChanges(record.changes) } : record;
}

export function shownEvent(event: LogEvent): object {
  if (event.type === 'changes') return { ...event, changes: shownChanges(event.changes) };
  if (event.type === 'result') return { ...event, call: shownRecord(event.call) };
  if (event.type !== 'hold' || (event.stop.at !== 'approval' && event.stop.at !== 'result')) return event;
  return { ...event, stop: { ...event.stop, call: shownRecord(event.stop.call) } };
}
