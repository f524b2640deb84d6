import type { ResponseStreamEvent } from 'openai/resources/responses/responses';
import { isObject, type Json, type JsonObject } from '../../../base/json';
import { ResponseBuilder } from '../../openai/responses/reply';
import { makers } from '../../shared/http/endpoint';
import { objectsIn } from '../shared/fields';
import { errorOf } from '../shared/openai';
import { jsonBytes, jsonFiller } from '../shared/reply-parts';
import { DecodingReader } from '../shared/reply-reader';
import { contentType, isStreamed, namedEvent, ServerEvents } from '../shared/server-events';
import type { WireCall, WireFormat } from '../wire-format';
import { callPath, readRequest, readSettings } from './request';
import { StoredHistory } from './stored-history';
import { responseOf, streamOf } from './write';

/** No event can be a filler: the SDKs' stream helpers refuse any before `response.created`, and a second of those. */
const comment = ': waiting\n\n';

/** OpenAI's Responses. */
export function createResponses(): WireFormat {
  const history = new StoredHistory();
  return {
    matches,
    readRequest: (call) => readRequest(call, history.itemsOf(call.body)),
    bodyToSend: ({ body }, swaps) => history.bodyToSend(body, swaps),
    readReply(call, onDelta) {
      const builder = new ResponseBuilder(onDelta);
      return new DecodingReader({
        isStreamed: isStreamed(call),
        framing: new ServerEvents(),
        builder,
        eventsOf,
        baseUrl: !readSettings(call).baseUrl && makers.openai.address,
        onReply() {
          const output = objectsIn(builder.output as unknown as Json);
          history.remember(call.body, { id: builder.id ?? '', output }, false);
        },
      });
    },
    contentType,
    writeReply(call, reply) {
      const response = responseOf(call.body, reply);
      history.remember(call.body, response, true);
      return isStreamed(call) ? streamOf(response) : jsonBytes(response);
    },
    filler: (call) => Buffer.from(isStreamed(call) ? comment : jsonFiller),
    writeError: (message) => jsonBytes({ error: errorOf(message) }),
    writeLateError(call, message) {
      // The API's types have the fields at the top, and the SDKs raise an error only when they are under `error`.
      const event = { ...errorOf(message), type: 'error', sequence_number: 0, error: errorOf(message) };
      return isStreamed(call) ? Buffer.from(namedEvent(event)) : undefined;
    },
  };
}

/** Forms and surveys have a /responses too. A call in the background is answered later, at another address. */
function matches({ url, body }: WireCall): boolean {
  if (!callPath.test(url.pathname) || body.background === true) return false;
  if (isObject(body.prompt) && typeof body.prompt.id === 'string') return true;
  const hasInput = typeof body.input === 'string' || Array.isArray(body.input);
  return typeof body.model === 'string' && Boolean(hasInput || body.previous_response_id || body.conversation);
}

function eventsOf(response: JsonObject): ResponseStreamEvent[] {
  if (!Array.isArray(response.output)) return [];
  return [{ type: `response.${response.status ?? 'completed'}`, response } as unknown as ResponseStreamEvent];
}
