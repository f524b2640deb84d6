import type { Message } from '@anthropic-ai/sdk/resources/messages';
import { type JsonObject, objectIn } from '../../../base/json';
import { eventsOf, MessageBuilder } from '../../anthropic/reply';
import { makers } from '../../shared/http/endpoint';
import { objectsIn } from '../shared/fields';
import { blocksFor, jsonBytes, jsonFiller, newId } from '../shared/reply-parts';
import { DecodingReader } from '../shared/reply-reader';
import { contentType, isStreamed, namedEvent, ServerEvents } from '../shared/server-events';
import type { WireCall, WireFormat } from '../wire-format';
import { callPath, readRequest, readSettings } from './request';
import { Threads } from './threads';
import { contentOf, writeReply } from './write';

/** Anthropic's Messages. */
export function createMessages(): WireFormat {
  const threads = new Threads();
  return {
    matches,
    readRequest: ({ url, body }) => readRequest({ url, body: threads.writtenOut(body) }),
    bodyToSend: ({ body }, swaps) => threads.bodyToSend(body, swaps),
    readReply(call, onDelta) {
      const builder = new MessageBuilder(onDelta);
      return new DecodingReader({
        isStreamed: isStreamed(call),
        framing: new ServerEvents(),
        builder,
        eventsOf: (whole) => eventsOf(whole as unknown as Message),
        baseUrl: !readSettings(call).baseUrl && makers.anthropic.address,
        onReply: (reply) => threads.remember(call.body, { id: builder.id, content: contentOf(reply) }, false),
      });
    },
    contentType,
    writeReply(call, given) {
      // A call without an id gets one here, so that the thread and the program have the same.
      const reply = { ...given, blocks: blocksFor('messages', given) };
      const id = newId('msg_');
      threads.remember(call.body, { id, content: contentOf(reply) }, true);
      return writeReply(call, reply, id);
    },
    filler: (call) => Buffer.from(isStreamed(call) ? namedEvent({ type: 'ping' }) : jsonFiller),
    writeError: (message) => jsonBytes(errorOf(message)),
    writeLateError: (call, message) => (isStreamed(call) ? Buffer.from(namedEvent(errorOf(message))) : undefined),
  };
}

/** Mail and chat services have a /messages too. A thread resumes a paused turn with no message at all. */
function matches({ url, body }: WireCall): boolean {
  if (!callPath.test(url.pathname) || typeof body.model !== 'string') return false;
  const hasMessage = objectsIn(body.messages).some(({ role, content }) => role && content !== undefined);
  return hasMessage || objectIn(body.thread).type === 'continue';
}

function errorOf(message: string): JsonObject {
  return { type: 'error', error: { type: 'invalid_request_error', message } };
}
