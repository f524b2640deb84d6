import type { JsonObject } from '../../../base/json';
import { ChatReplyBuilder } from '../../openai/chat/reply';
import { makers } from '../../shared/http/endpoint';
import { objectsIn } from '../shared/fields';
import { errorOf } from '../shared/openai';
import { jsonBytes, jsonFiller } from '../shared/reply-parts';
import { DecodingReader } from '../shared/reply-reader';
import { contentType, dataEvent, isStreamed, ServerEvents } from '../shared/server-events';
import type { WireFormat } from '../wire-format';
import { callPath, readRequest, readSettings, swapResults } from './request';
import { writeReply } from './write';

/**
 * LangChain's async streams count chunks, so a comment would not do. It has a choice, since programs read
 * `choices[0]`, and is blank as Azure's extra chunks are, so that no SDK takes the reply's id from it.
 */
const emptyChunk = dataEvent({
  id: '',
  object: '',
  created: 0,
  model: '',
  choices: [{ index: 0, delta: { role: 'assistant' }, finish_reason: null }],
});

/** Of several choices, which `n` asks for, only the first is the reply. */
class FirstChoiceBuilder extends ChatReplyBuilder {
  override add(chunk: JsonObject): void {
    super.add({ ...chunk, choices: objectsIn(chunk.choices).filter(({ index }) => !index) });
  }
}

/** OpenAI's chat completions, and the servers that imitate it. */
export const chat: WireFormat = {
  matches: ({ url, body }) => callPath.test(url.pathname) && Array.isArray(body.messages),
  readRequest,
  bodyToSend: swapResults,
  readReply: (call, onDelta) =>
    new DecodingReader<JsonObject>({
      isStreamed: isStreamed(call),
      framing: new ServerEvents(),
      builder: new (Number(call.body.n) > 1 ? FirstChoiceBuilder : ChatReplyBuilder)('verbatim', onDelta),
      eventsOf: (whole) => [whole],
      baseUrl: !readSettings(call).baseUrl && makers.openai.address,
    }),
  contentType,
  writeReply,
  filler: (call) => Buffer.from(isStreamed(call) ? emptyChunk : jsonFiller),
  writeError: (message) => jsonBytes({ error: errorOf(message) }),
  writeLateError: (call, message) =>
    isStreamed(call) ? Buffer.from(dataEvent({ error: errorOf(message) })) : undefined,
};
