import { equalJson, type JsonObject, objectIn } from '../../../base/json';
import type { ResultSwap } from '../../../core/ports/program';
import { objectsIn, stringIn } from '../shared/fields';
import { isInvented } from '../shared/reply-parts';
import { acceptedItems } from './own-items';
import { swapResult } from './request';

/** What a call asked. */
interface Asked {
  /** The call that it continues, by `previous_response_id` or in a conversation. */
  earlier: Answered | undefined;
  /** Its own items, with each known reference written out. */
  input: JsonObject[];
  /** The response from before this run with which its history begins. Only the service knows what that holds. */
  root: string;
  conversation: string;
  /** It went to the service with its whole history, and so outside its conversation. */
  isWrittenOut: boolean;
}

interface Answered extends Asked {
  output: JsonObject[];
  isOurs: boolean;
}

/** What the service keeps for a program, as far as this run has seen it, and the replies that only Spotter knows. */
export class StoredHistory {
  private readonly responses = new Map<string, Answered>();
  private readonly conversations = new Map<string, Answered>();
  private readonly items = new Map<string, JsonObject>();
  private readonly ownIds = new Set<string>();
  /** By body. A conversation moves on with the service's reply, which Spotter's may yet replace. */
  private readonly asked = new WeakMap<JsonObject, Asked>();
  private readonly lastSent = new WeakMap<JsonObject, JsonObject>();
  private latestInput: JsonObject[] = [];

  itemsOf(body: JsonObject): JsonObject[] {
    const { earlier, input } = this.askedIn(body);
    return [...itemsThrough(earlier), ...input];
  }

  bodyToSend(body: JsonObject, swaps: readonly ResultSwap[]): JsonObject {
    const sent = this.rewrite(body, swaps);
    this.lastSent.set(body, sent);
    return sent;
  }

  remember(body: JsonObject, { id, output }: { id: string; output: JsonObject[] }, isOurs: boolean): void {
    const asked = this.askedIn(this.lastSent.get(body) ?? body);
    for (const item of output) {
      if (typeof item.id !== 'string') continue;
      this.items.set(item.id, item);
      if (isOurs) this.ownIds.add(item.id);
    }
    if (body.store === false && !asked.conversation) return;
    // Most programs send their whole history each time, and a copy for each call would grow with its square.
    const known = this.latestInput;
    this.latestInput = asked.input.map((item, at) => (equalJson(item, known[at]) ? (known[at] ?? item) : item));
    const answered = { ...asked, input: this.latestInput, output, isOurs };
    this.responses.set(id, answered);
    if (asked.conversation) this.conversations.set(asked.conversation, answered);
  }

  private rewrite(body: JsonObject, swaps: readonly ResultSwap[]): JsonObject {
    const asked = this.askedIn(body);
    const { earlier, root, conversation } = asked;
    const swap = (items: JsonObject[]) => items.map((item) => swapResult(item, swaps));
    const stored = itemsThrough(earlier);
    const behind = swap(stored);
    const isWrittenOut = Boolean(earlier?.isOurs || (conversation && earlier?.isWrittenOut) || !isSame(stored, behind));
    const given = inputIn(body);
    const ownItems = swap(given.map((item) => (this.isOurs(item) ? this.resolve(item) : item)));
    const items = isWrittenOut ? [...behind, ...ownItems] : ownItems;
    const input = acceptedItems(items, (item) => this.isOurs(item) && !isReference(item), body.store !== false);
    if (!isWrittenOut && isSame(given, input)) return body;

    const { previous_response_id: _previous, conversation: _conversation, ...alone } = body;
    const sent = isWrittenOut ? { ...alone, ...(root && { previous_response_id: root }), input } : { ...body, input };
    // The history keeps what was left out for the service's sake, so that it reads the same from call to call.
    const whole = items.map((item) => this.resolve(item));
    this.asked.set(sent, { ...asked, input: whole, ...(isWrittenOut && { earlier: undefined, isWrittenOut }) });
    return sent;
  }

  private askedIn(body: JsonObject): Asked {
    const known = this.asked.get(body);
    if (known) return known;
    const previous = stringIn(body.previous_response_id);
    const conversation = stringIn(objectIn(body.conversation).id ?? body.conversation);
    const earlier = previous ? this.responses.get(previous) : this.conversations.get(conversation);
    const input = inputIn(body).map((item) => this.resolve(item));
    const asked = { earlier, input, root: earlier ? earlier.root : previous, conversation, isWrittenOut: false };
    this.asked.set(body, asked);
    return asked;
  }

  private resolve(item: JsonObject): JsonObject {
    return (isReference(item) && this.items.get(stringIn(item.id))) || item;
  }

  private isOurs({ id }: JsonObject): boolean {
    return typeof id === 'string' && (this.ownIds.has(id) || isInvented(id));
  }
}

function inputIn({ input }: JsonObject): JsonObject[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : objectsIn(input);
}

/** A reference may leave out its type. */
function isReference({ type, role }: JsonObject): boolean {
  return type === 'item_reference' || (!type && !role);
}

function itemsThrough(last: Answered | undefined): JsonObject[] {
  const lists: JsonObject[][] = [];
  for (let call = last; call; call = call.earlier) lists.push(call.output, call.input);
  return lists.reverse().flat();
}

function isSame(items: JsonObject[], others: JsonObject[]): boolean {
  return items.length === others.length && items.every((item, at) => item === others[at]);
}
