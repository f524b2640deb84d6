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
  const parser = new ChunkParser();
  for await (const text of textsOf(response)) {
    yield* parser.feed(text);
    if (parser.isDone) return;
  }
  yield* parser.end();
}

/** Reads server-sent events as JSON objects. An error among them is thrown as a ServerError. */
export class ChunkParser {
  /** [DONE] has come. */
  isDone = false;
  private readonly events: EventSourceMessage[] = [];
  private readonly parser = createParser({
    maxBufferSize: maxCharacters,
    onEvent: (event) => this.events.push(event),
    onError: ({ type, field, value = '' }) => {
      if (type === 'max-buffer-size-exceeded') throw new Error(t`An event of the stream is too long.`);
      // Older llama.cpp builds report a failure in a field of their own.
      if (field === 'error') this.events.push({ event: 'error', data: value });
    },
  });

  *feed(text: string): Iterable<JsonObject> {
    if (this.isDone) return;
    this.parser.feed(text);
    for (const { event, data } of this.events.splice(0)) {
      if (event === 'error') throw new ServerError(parseJson(data) ?? data);
      this.isDone = data.trim() === '[DONE]';
      if (this.isDone) return;
      if (event === 'ping' || !data.trim()) continue;
      const chunk = parseExactJson(data);
      // Skipping it could drop a piece from the middle of a call's arguments.
      if (!isObject(chunk)) throw new Error(t`An event of the stream is not a JSON object.`);
      yield chunk;
    }
  }

  /** The last event may lack its blank line. */
  end(): Iterable<JsonObject> {
    return this.feed('\n\n');
  }
}
