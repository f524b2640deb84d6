import { UserError } from '../base/errors';
import { isObject, parseJson } from '../base/json';
import { t } from '../base/l10n';
import type { EventTree } from '../core/log/event-tree';
import { type EventBody, isEvent, type LogEvent } from '../core/log/events';
import type { Changes } from '../core/log/rows';
import { upgradeEvent } from './upgrade';

export const logVersion = 3;

/** The first line of every log. A log in an older format gets another before its first event in this format. */
export function headerLine(id: string): string {
  return `${JSON.stringify({ spotter: logVersion, conversation: id })}\n`;
}

/** The next event of a log, as its line and as a reader will get it back. */
export function nextLine(tree: EventTree, body: EventBody, branch: string, parent: string | null): [string, LogEvent] {
  const written = { id: tree.nextEventId(), parent, branch, at: new Date().toISOString(), ...body };
  const line = JSON.stringify(written);
  // Row changes are plain JSON and can be very many, so they are shared and not read back.
  const changes = holderOfChanges(body)?.changes;
  const event = JSON.parse(changes ? JSON.stringify(written, (_, value) => (value === changes ? null : value)) : line);
  if (changes) Object.assign(holderOfChanges(event) ?? {}, { changes });
  // An invalid event would work now, and be read as a damaged line after a restart.
  if (!isEvent(event)) throw new Error(`The ${body.type} event does not meet the log's schema.`);
  return [line, event];
}

function holderOfChanges(body: EventBody): { changes?: Changes } | undefined {
  if (body.type === 'hold')
    return body.stop.at === 'approval' || body.stop.at === 'result' ? body.stop.call : undefined;
  if (body.type === 'result') return body.call;
  return body.type === 'changes' ? body : undefined;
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
