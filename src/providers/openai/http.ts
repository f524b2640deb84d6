import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { isObject, type Json, type JsonObject } from '../../core/json';
import { t } from '../../core/l10n';
import type { Endpoint } from './endpoint';
import { ServerError } from './server-error';

/** Bounds the memory that one event or one body can take. */
const mostCharacters = 32 * 2 ** 20;
const mostErrorCharacters = 2 ** 16;

/** The server answered, but not in this API's format. */
export class NotTheApi extends Error {}

/** A GET, or with a body a POST. Throws a ServerError for any status but success. */
export async function send(
  { address, key }: Endpoint,
  path: string,
  signal: AbortSignal,
  body?: Json,
): Promise<Response> {
  const response = await fetch(address + path, {
    method: body ? 'POST' : 'GET',
    headers: {
      ...(body ? { 'content-type': 'application/json' } : {}),
      ...(key && { authorization: `Bearer ${key}` }),
    },
    body: body ? JSON.stringify(body) : undefined,
    // A redirect would take the conversation to an address that the user never chose.
    redirect: 'manual',
    signal,
  });
  if (response.ok) return response;
  // The status is worth reporting even when the body breaks off.
  const text = await readText(response, mostErrorCharacters).catch(() => '');
  throw new ServerError(parse(text) ?? text, response.status);
}

export async function readJson(response: Response): Promise<Json> {
  const json = parse(await readText(response, mostCharacters));
  if (json === undefined) throw new NotTheApi();
  return json;
}

/** The chunks of a stream up to [DONE], or the one completion of a server that does not stream. */
export async function* chunksOf(response: Response): AsyncIterable<JsonObject> {
  if (/json|html/i.test(response.headers.get('content-type') ?? '')) {
    const whole = await readJson(response);
    if (!isObject(whole) || !(whole.choices || whole.error)) throw new NotTheApi();
    return yield whole;
  }
  for await (const { event, data } of eventsOf(response)) {
    if (event === 'error') throw new ServerError(parse(data) ?? data);
    if (data.trim() === '[DONE]') return;
    if (event === 'ping' || !data.trim()) continue;
    const chunk = parse(data);
    // Skipping it could drop a piece from the middle of a call's arguments.
    if (!isObject(chunk)) throw new Error(t`An event of the stream is not a JSON object.`);
    yield chunk;
  }
}

async function* eventsOf(response: Response): AsyncIterable<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: mostCharacters,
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

async function readText(response: Response, limit: number): Promise<string> {
  let whole = '';
  for await (const text of textsOf(response)) {
    whole += text;
    if (whole.length > limit) break;
  }
  return whole;
}

async function* textsOf({ body }: Response): AsyncIterable<string> {
  const decoder = new TextDecoder();
  // The DOM's types do not know that Node's streams can be iterated.
  for await (const bytes of (body ?? []) as unknown as AsyncIterable<Uint8Array>) {
    yield decoder.decode(bytes, { stream: true });
  }
}

function parse(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
