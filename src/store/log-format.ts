import { UserError } from '../base/errors';
import { isObject, parseJson } from '../base/json';
import { t } from '../base/l10n';
import type { EventTree } from '../core/log/event-tree';
import { type EventBody, isEvent, type LogEvent } from '../core/log/events';
import { upgradeEvent } from './upgrade';

export const logVersion = 3;

/** The first line of every log. A log in an older format gets another before its first event in this format. */
export function headerLine(id: string): string {
  return `${JSON.stringify({ spotter: logVersion, conversation: id })}\n`;
}

/** The next event of a log, as its line and as a reader will get it back. */
export function nextLine(tree: EventTree, body: EventBody, branch: string, parent: string | null): [string, LogEvent] {
  const line = JSON.stringify({ id: tree.nextEventId(), parent, branch, at: new Date().toISOString(), ...body });
  const event: unknown = JSON.parse(line);
  // An invalid event would work now, and be read as a damaged line after a restart.
  if (!isEvent(event)) throw new Error(`The ${body.type} event does not meet the log's schema.`);
  return [line, event];
}

/** `format` is that of the last header before the line. */
export function parseLine(line: string, format: number, file: string): LogEvent | { format: number } | 'damaged' {
  const value: unknown = parseJson(line.replace(/^\ufeff/, ''));
  if (isObject(value) && typeof value.spotter === 'number') {
    if (value.spotter <= logVersion) return { format: value.spotter };
    throw new UserError(
      t`This conversation has format ${value.spotter}, and this Spotter reads format ${logVersion}. Update Spotter to open ${file}.`,
    );
  }
  if (format < logVersion && isObject(value)) upgradeEvent(value);
  return isEvent(value) ? value : 'damaged';
}
