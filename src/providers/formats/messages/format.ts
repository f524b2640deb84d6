import type { Message } from '@anthropic-ai/sdk/resources/messages';
import type { JsonObject } from '../../../base/json';
import { eventsOf, MessageBuilder } from '../../anthropic/reply';
import { makers } from '../../shared/http/endpoint';
import { objectsIn } from '../shared/fields';
import { jsonBytes, jsonFiller } from '../shared/reply-parts';
import { DecodingReader } from '../shared/reply-reader';
import { contentType, isStreamed, namedEvent, ServerEvents } from '../shared/server-events';
import type { WireFormat } from '../wire-format';
import { callPath, readRequest, readSettings, swapResults } from './request';
import { writeReply } from './write';

/** Anthropic's Messages. */
export const messages: WireFormat = {
  // Mail and chat services have a /messages too.
  matches: ({ url, body }) =>
    callPath.test(url.pathname) &&
    typeof body.model === 'string' &&
    objectsIn(body.messages).some(({ role, content }) => role && content !== undefined),
  readRequest,
  bodyToSend: swapResults,
  readReply: (call, onDelta) =>
    new DecodingReader({
      isStreamed: isStreamed(call),
      framing: new ServerEvents(),
      builder: new MessageBuilder(onDelta),
      eventsOf: (whole) => eventsOf(whole as unknown as Message),
      baseUrl: !readSettings(call).baseUrl && makers.anthropic.address,
    }),
  contentType,
  writeReply,
  filler: (call) => Buffer.from(isStreamed(call) ? namedEvent({ type: 'ping' }) : jsonFiller),
  writeError: (message) => jsonBytes(errorOf(message)),
  writeLateError: (call, message) => (isStreamed(call) ? Buffer.from(namedEvent(errorOf(message))) : undefined),
};

function errorOf(message: string): JsonObject {
  return { type: 'error', error: { type: 'invalid_request_error', message } };
}
