import { UserError } from '../core/errors';
import type { LogEvent } from '../core/events';
import { isObject } from '../core/json';
import { t } from '../core/l10n';
import { isEvent } from './event-shapes';

export const logVersion = 1;

/** The first line of every log. */
export function headerLine(id: string): string {
  return `${JSON.stringify({ spotter: logVersion, conversation: id })}\n`;
}

export function parseLine(line: string, file: string): LogEvent | 'header' | 'damaged' {
  let value: unknown;
  try {
    value = JSON.parse(line.replace(/^\ufeff/, ''));
  } catch {
    return 'damaged';
  }
  if (isObject(value) && typeof value.spotter === 'number') {
    if (value.spotter <= logVersion) return 'header';
    throw new UserError(
      t`This conversation has format ${value.spotter}, and this Spotter reads format ${logVersion}. Update Spotter to open ${file}.`,
    );
  }
  return isEvent(value) ? value : 'damaged';
}
