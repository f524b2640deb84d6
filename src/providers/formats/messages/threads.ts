import { type Json, type JsonObject, objectIn } from '../../../base/json';
import type { ResultSwap } from '../../../core/ports/program';
import { objectsIn, stringIn } from '../shared/fields';
import { withEach } from '../shared/swaps';
import { swapResults } from './request';

/** One request of a thread, and its reply. */
interface Exchange {
  earlier: Exchange | undefined;
  body: JsonObject;
  content: JsonObject[];
  isOurs: boolean;
}

/**
 * The conversations that the service holds for a program, as far as this run has seen them. A request that continues
 * one has only its new messages, and no system prompt or tools. The SDKs' tool runners ask for this by default.
 */
export class Threads {
  private readonly byReply = new Map<string, Exchange>();

  remember(body: JsonObject, { id, content }: { id: string; content: JsonObject[] }, isOurs: boolean): void {
    if (body.thread) this.byReply.set(id, { earlier: this.before(body), body, content, isOurs });
  }

  /** The request with all that came before it, as one that begins its thread anew. */
  writtenOut(body: JsonObject): JsonObject {
    const exchanges = through(this.before(body));
    const [first] = exchanges;
    if (!first) return body;
    const { system, tools, thread = null } = first.body;
    const messages = [...messagesOf(exchanges).map(withoutCacheMarks), ...objectsIn(body.messages)];
    return { ...body, ...(system && { system }), ...(tools && { tools }), messages, thread };
  }

  /** The service cannot go on from a reply that it never gave, or change a result that it holds. */
  bodyToSend(body: JsonObject, swaps: readonly ResultSwap[]): JsonObject {
    const last = this.before(body);
    const held = { messages: messagesOf(through(last)) };
    const staysHeld = !last?.isOurs && swapResults(held, swaps) === held;
    return swapResults(staysHeld ? body : this.writtenOut(body), swaps);
  }

  private before({ thread }: JsonObject): Exchange | undefined {
    return this.byReply.get(stringIn(objectIn(thread).previous_message_id));
  }
}

function through(last: Exchange | undefined): Exchange[] {
  const exchanges: Exchange[] = [];
  for (let exchange = last; exchange; exchange = exchange.earlier) exchanges.push(exchange);
  return exchanges.reverse();
}

function messagesOf(exchanges: Exchange[]): JsonObject[] {
  return exchanges.flatMap(({ body, content }) => [
    ...objectsIn(body.messages),
    // The service refuses an empty message.
    ...(content.length > 0 ? [{ role: 'assistant', content: content as Json }] : []),
  ]);
}

/** Each mark was meant for the request that first sent it, and a request may hold only a few. */
function withoutCacheMarks(message: JsonObject): JsonObject {
  return withEach(message, 'content', ({ cache_control: _, ...block }) => block);
}
