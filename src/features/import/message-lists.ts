import { isObject, type Json, type JsonObject, objectIn } from '../../base/json';
import { t } from '../../base/l10n';
import { roleOf } from '../../providers/formats/responses/request';
import { objectsIn } from '../../providers/formats/shared/fields';
import { fromLangChain } from './libraries/langchain';
import { fromTrace } from './libraries/otlp';
import { holdsCalls } from './read-message';

export interface MessageList {
  messages: Json[];
  /** The request or session that held them. */
  holder?: JsonObject;
  /** What belongs to the conversation, and is not among them. */
  skipped: string[];
}

const maxHolderDepth = 4;
/** These offer tools or count their calls. */
const requestKeys = ['tools', 'toolConfig', 'function_call', 'usage'];
const contentKeys = ['content', 'parts', 'tool_calls', 'toolInvocations'];

/** Follows the lists of messages in a text, and the services' responses that go on from them. */
export class MessageLists {
  last: MessageList | undefined;
  /** How many came before the last. */
  earlier = 0;

  /** Says what the value held, if anything. `loose` are the messages that were printed one by one before it. */
  take(value: Json, loose: Json[]): 'list' | 'response' | undefined {
    const list = listIn(value, 0);
    if (list) this.add(list);
    const reply = replyIn(value) ?? (list && (replyWith(list.holder) ?? replyWith(value)));
    if (reply && (this.last || loose.length === 0)) {
      if (this.addReply(reply, objectIn(value), list ? [] : loose)) return list ? 'list' : 'response';
    } else if (reply && !isMessage(value)) append(loose, reply);
    if (list) return 'list';
    // A log of requests and responses, saved as one array.
    const logged = objectsIn(value).filter((each) => !isMessage(each) || this.last);
    const taken = logged.flatMap((each) => this.take(each, loose) ?? []);
    return taken.includes('list') ? 'list' : taken[0];
  }

  private add(list: MessageList): void {
    const { previous_response_id: previous, conversation } = list.holder ?? {};
    const goesOn = list.holder && 'input' in list.holder && (previous || conversation);
    if (goesOn && this.last) {
      append(this.last.messages, list.messages);
      return;
    }
    if (goesOn) list.skipped.push(t`the earlier messages, which the service stored`);
    if (this.last) this.earlier += 1;
    this.last = list;
  }

  /** False when the reply has no place. A list that ends with the model's words has it already, or has a later one. */
  private addReply(reply: Json[], response: JsonObject, loose: Json[]): boolean {
    if (!this.last && isMessage(response)) return false;
    this.last ??= {
      messages: [{ role: 'user', content: '[Left out: question]' }],
      holder: response,
      skipped: [t`the question, which a response does not hold`],
    };
    const { messages } = this.last;
    if (roleOf(objectIn(loose.at(-1) ?? messages.at(-1))) !== 'assistant') append(messages, [...loose, ...reply]);
    else this.last.skipped.push(t`the messages that follow the list`);
    return true;
  }
}

function append(list: Json[], added: Json[]): void {
  for (const each of added) list.push(each);
}

export function hasRole(value: Json | undefined): boolean {
  return isObject(value) && ('role' in value || fromLangChain(value) !== undefined);
}

export function isMessage(value: Json): boolean {
  return hasRole(value) || (isObject(value) && hasRole(value.message));
}

/** Printed rows of users can have a role too. */
function isWholeMessage(value: Json): boolean {
  const message = objectIn(isObject(value) && !hasRole(value) ? value.message : value);
  return 'role' in message ? contentKeys.some((key) => key in message) : hasRole(message);
}

function listIn(value: Json | undefined, depth: number): MessageList | undefined {
  if (Array.isArray(value)) return value.some(isWholeMessage) ? { messages: value, skipped: [] } : undefined;
  if (!isObject(value) || isMessage(value) || depth === maxHolderDepth) return undefined;
  if (Array.isArray(value.resourceSpans)) return fromTrace(value);
  const messages = Array.isArray(value.messages) ? value.messages : inputOf(value);
  if (messages.length > 0) return { messages, holder: value, skipped: callsBeside(messages, value) };
  if (replyIn(value)) return undefined;
  for (const child of Object.values(value)) {
    const list = listIn(child, depth + 1);
    if (list) return { holder: value, ...list, skipped: [...callsBeside(child, value), ...list.skipped] };
  }
  return undefined;
}

/** The holder's keys with calls that are in neither its messages nor its response. */
function callsBeside(read: Json, holder: JsonObject): string[] {
  const reply = replyWith(holder)?.[0];
  const isRead = (key: string, child: Json): boolean =>
    child === read || (reply !== undefined && (replyIn({ [key]: child }) ?? replyIn(child))?.[0] === reply);
  return Object.entries(holder)
    .filter(([key, child]) => !requestKeys.includes(key) && !isRead(key, child) && holdsCalls([key, child]))
    .map(([key]) => key);
}

/** The items of a request to the Responses API. */
function inputOf(request: JsonObject): Json[] {
  const { input, model, previous_response_id: previous } = request;
  if (typeof input === 'string') return model || replyIn(request) ? [{ role: 'user', content: input }] : [];
  return Array.isArray(input) && (previous || input.some(isWholeMessage)) ? input : [];
}

/** What the model said, if this is a response of Responses, chat completions, Converse or Anthropic's Messages. */
function replyIn(value: Json | undefined): Json[] | undefined {
  const response = objectIn(value);
  const { output, choices } = response;
  const items = objectsIn(output);
  if (items.length > 0 && items.every(({ type, role = 'assistant' }) => type && role === 'assistant')) return items;
  const message = 'stop_reason' in response ? response : (objectsIn(choices)[0] ?? objectIn(output)).message;
  return objectIn(message).role === 'assistant' ? [objectIn(message)] : undefined;
}

function replyWith(holder: Json | undefined): Json[] | undefined {
  return [holder, ...Object.values(objectIn(holder))].map(replyIn).find(Boolean);
}
