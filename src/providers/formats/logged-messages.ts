import type { JsonObject } from '../../base/json';
import type { Message } from '../../core/log/messages';
import { readRequest as readChat } from './chat/request';
import { readRequest as readConverse } from './converse/request';
import { readRequest as readMessages } from './messages/request';
import { readRequest as readResponses } from './responses/request';
import { objectsIn } from './shared/fields';

/** The log keeps no address, so the body's shape tells its format. */
const url = new URL('http://localhost/');

/** The messages in a program's logged request. Undefined when it refers to others that the service had stored. */
export function messagesIn(body: JsonObject): Message[] | undefined {
  const call = { url, body };
  if (body.previous_response_id || body.conversation || body.thread) return undefined;
  if ('input' in body) {
    const items = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : objectsIn(body.input);
    return items.some(({ type }) => type === 'item_reference') ? undefined : readResponses(call, items).messages;
  }
  const messages = objectsIn(body.messages);
  const blocks = messages.flatMap(({ content }) => objectsIn(content));
  if (blocks.some(({ type }) => type === undefined)) return readConverse(call).messages;
  const isChat =
    messages.some(({ role, tool_calls }) => tool_calls || (role !== 'user' && role !== 'assistant')) ||
    blocks.some(({ type }) => type === 'image_url');
  return (isChat ? readChat : readMessages)(call).messages;
}
