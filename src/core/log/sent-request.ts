import { equalJson, type Json, type JsonObject, sameJson } from '../../base/json';
import { type ModelSettings, type Omissible, omissible } from '../ports/model';
import type { LogEvent, Request } from './events';

/** The last request of a branch, folded from its `request` events. */
export interface SentRequest {
  frame: JsonObject;
  messages: Json[];
  maxTokens?: number;
  /** Every setting that has been left out for the model in use. */
  omitted: Omissible[];
}

export function nothingSent(): SentRequest {
  return { frame: {}, messages: [], omitted: [] };
}

/** OpenAI's Responses API has a name of its own for the messages. */
function listIn(body: JsonObject): string {
  return 'input' in body ? 'input' : 'messages';
}

/** Each request repeats the one before, so the log holds only what is new. */
export function requestEvent(last: SentRequest, body: JsonObject, asked: ModelSettings, sent: ModelSettings): Request {
  const list = body[listIn(body)];
  const [messages, frame] = Array.isArray(list) ? [list, { ...body, [listIn(body)]: [] }] : [[], body];
  const differsAt = messages.findIndex((message, at) => !equalJson(message, last.messages[at]));
  const kept = differsAt < 0 ? messages.length : differsAt;
  const omitted = omissible.filter(
    (key) => asked[key] !== undefined && sent[key] === undefined && !last.omitted.includes(key),
  );
  return {
    type: 'request',
    ...(!sameJson(frame, last.frame) && { frame }),
    kept,
    added: withSlices(messages.slice(kept), last.messages, kept),
    ...(asked.maxTokens === undefined && { maxTokens: sent.maxTokens }),
    ...(omitted.length > 0 && { omitted }),
  };
}

/** A program may trim its history, or put the time in its first message, and still repeat all the rest. */
function withSlices(messages: Json[], earlier: Json[], from: number): Json[] {
  const added: Json[] = [];
  let next = from;
  for (const message of messages) {
    let at = next;
    while (at < earlier.length && !equalJson(message, earlier[at])) at++;
    const slice = added.at(-1);
    if (at >= earlier.length) added.push(message);
    else if (Array.isArray(slice) && slice[1] === at) slice[1] = at + 1;
    else added.push([at, at + 1]);
    if (at < earlier.length) next = at + 1;
  }
  return added;
}

export function applyRequest(sent: SentRequest, { frame, kept, added, maxTokens, omitted = [] }: Request): void {
  sent.frame = frame ?? sent.frame;
  const rest = added.flatMap((each) => (Array.isArray(each) ? sent.messages.slice(...(each as number[])) : [each]));
  sent.messages.splice(kept);
  for (const message of rest) sent.messages.push(message);
  sent.maxTokens = maxTokens;
  sent.omitted = [...sent.omitted, ...omitted];
}

export function bodyOf({ frame, messages }: SentRequest): JsonObject {
  return Array.isArray(frame[listIn(frame)]) ? { ...frame, [listIn(frame)]: messages } : frame;
}

/** The agent file's settings, as the last request had them. */
export function settingsOf({ maxTokens, omitted }: SentRequest, asked: ModelSettings): ModelSettings {
  return { maxTokens, ...asked, ...Object.fromEntries(omitted.map((key) => [key, undefined])) };
}

/** Whether a request was sent for this event, or is about to be. */
export function hasRequest(event: LogEvent): boolean {
  if (event.type === 'ending') return event.partial !== undefined;
  if (event.type === 'hold') return event.stop.at === 'model';
  return ['request', 'reply', 'retry', 'summary'].includes(event.type);
}
