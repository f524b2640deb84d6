import { UserError } from '../core/errors';
import type { LogEvent } from '../core/events';
import { isObject, type JsonObject, own } from '../core/json';
import { t } from '../core/l10n';

export const logVersion = 1;

/** The first line of every log. */
export function headerLine(id: string): string {
  return `${JSON.stringify({ spotter: logVersion, conversation: id })}\n`;
}

const isCall = (call: unknown): boolean => isObject(call) && typeof call.name === 'string' && 'input' in call;
const isRecord = (call: unknown): boolean =>
  isObject(call) && isCall(call) && typeof call.text === 'string' && Array.isArray(call.checks);

/** The least that each kind of event needs for a fold to get past it. */
const shapes: Record<LogEvent['type'], (event: JsonObject) => boolean> = {
  start: ({ data }) => data === null || (isObject(data) && typeof data.image === 'string'),
  setup: ({ setup }) =>
    isObject(setup) && isObject(setup.model) && isObject(setup.limits) && Array.isArray(setup.tools),
  question: ({ text }) => typeof text === 'string',
  reply: ({ content, stopReason }) =>
    Array.isArray(content) && content.every(isObject) && typeof stopReason === 'string',
  result: ({ call }) => isRecord(call),
  running: ({ call }) => isCall(call),
  applying: ({ steps }) => Array.isArray(steps),
  applied: ({ steps }) => Array.isArray(steps),
  retry: ({ message }) => typeof message === 'string',
  summary: ({ from, text }) => typeof from === 'string' && typeof text === 'string',
  trim: ({ from }) => typeof from === 'string',
  hold: ({ stop }) => isObject(stop) && (stop.at === 'model' || (stop.at === 'call' ? isCall : isRecord)(stop.call)),
  ending: ({ status }) => typeof status === 'string',
  resume: () => true,
  rerun: ({ step }) => typeof step === 'string',
  title: ({ title }) => typeof title === 'string',
};

export function parseLine(line: string, file: string): LogEvent | 'header' | 'damaged' {
  let value: unknown;
  try {
    value = JSON.parse(line.replace(/^\ufeff/, ''));
  } catch {
    return 'damaged';
  }
  if (!isObject(value)) return 'damaged';
  if (typeof value.spotter === 'number') {
    if (value.spotter <= logVersion) return 'header';
    throw new UserError(
      t`This conversation has format ${value.spotter}, and this Spotter reads format ${logVersion}. Update Spotter to open ${file}.`,
    );
  }
  const isPlaced = [value.id, value.branch, value.at, value.parent ?? ''].every((field) => typeof field === 'string');
  return isPlaced && own(shapes, String(value.type))?.(value) ? (value as unknown as LogEvent) : 'damaged';
}
