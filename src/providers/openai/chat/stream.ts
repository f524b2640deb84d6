import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { isObject, type JsonObject, parseExactJson, parseJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { ServerError } from '../../shared/http/server-error';
import { isWholeDocument, maxCharacters, readJson, textsOf, WrongFormatError } from '../../shared/http/transport';

/* OpenAI's SDK is not used here: the servers that imitate this API frame their streams in ways that it refuses. */

/** The chunks of a stream up to [DONE], or the one completion of a server that does not stream. */
export async function* readChunks(response: Response): AsyncIterable<JsonObject> {
  if (isWholeDocument(response)) {
    const whole = await readJson(response);
    if (!isObject(whole) || !(whole.choices || whole.error)) throw new WrongFormatError();
    return yield whole;
  }
  for await (const { event, data } of eventsOf(response)) {
    if (event === 'error') throw new ServerError(parseJson(data) ?? data);
    if (data.trim() === '[DONE]') return;
    if (event === 'ping' || !data.trim()) continue;
    const chunk = parseExactJson(data);
    // Skipping it could drop a piece from the middle of a call's arguments.
    if (!isObject(chunk)) throw new Error(t`An event of the stream is not a JSON object.`);
    yield chunk;
  }
}

async function* eventsOf(response: Response): AsyncIterable<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: maxCharacters,
    onEvent: (event) => events.push(event),
    onError: ({ type, field, value = '' }) => {
      if (type === 'max-buffer-size-exceeded') throw new Error(t`An event of the stream is too long.`);
      // Older llama.cpp builds report a failure in a field of their own.
      if (field === 'error') events.push({ event: 'error', data: value });
    },
  });
  for await (const text of textsOf(response)) {
    parser.feed(text);
    yield* events.splice(0);
  }
  // The last event may lack its blank line.
  parser.feed('\n\n');
  yield* events;
}
