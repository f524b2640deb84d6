import { UserError } from '../base/errors';
import { isObject, parseJson } from '../base/json';
import { t } from '../base/l10n';
import type { LogEvent } from '../core/log/events';
import { isEvent } from './event-shapes';

export const logVersion = 2;

/** The first line of every log. One of an older format gets it again, before its first event of this one. */
export function headerLine(id: string): string {
  return `${JSON.stringify({ spotter: logVersion, conversation: id })}\n`;
}

export function parseLine(line: string, file: string): LogEvent | { format: number } | 'damaged' {
  const value: unknown = parseJson(line.replace(/^\ufeff/, ''));
  if (isObject(value) && typeof value.spotter === 'number') {
    if (value.spotter <= logVersion) return { format: value.spotter };
    throw new UserError(
      t`This conversation has format ${value.spotter}, and this Spotter reads format ${logVersion}. Update Spotter to open ${file}.`,
    );
  }
  return isEvent(value) ? value : 'damaged';
}
