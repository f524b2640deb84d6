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
  const messages = body[listIn(body)] as Json[];
  const frame = { ...body, [listIn(body)]: [] };
  const differsAt = messages.findIndex((message, at) => !equalJson(message, last.messages[at]));
  const kept = differsAt < 0 ? messages.length : differsAt;
  const omitted = omissible.filter(
    (key) => asked[key] !== undefined && sent[key] === undefined && !last.omitted.includes(key),
  );
  return {
    type: 'request',
    ...(!sameJson(frame, last.frame) && { frame }),
    kept,
    added: messages.slice(kept),
    ...(asked.maxTokens === undefined && { maxTokens: sent.maxTokens }),
    ...(omitted.length > 0 && { omitted }),
  };
}

export function applyRequest(sent: SentRequest, { frame, kept, added, maxTokens, omitted = [] }: Request): void {
  sent.frame = frame ?? sent.frame;
  sent.messages.splice(kept);
  for (const message of added) sent.messages.push(message);
  sent.maxTokens = maxTokens;
  sent.omitted = [...sent.omitted, ...omitted];
}

export function bodyOf({ frame, messages }: SentRequest): JsonObject {
  return { ...frame, [listIn(frame)]: messages };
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
