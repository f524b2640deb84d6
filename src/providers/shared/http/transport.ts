import { type Json, parseExactJson, parseJson } from '../../../base/json';
import { ServerError } from './server-error';
import type { PendingRequest } from './service';

/** Bounds the memory that one event or one body can take. */
export const maxCharacters: number = 32 * 2 ** 20;
const maxErrorCharacters = 2 ** 16;

/** The server answered, but not in this API's format. */
export class WrongFormatError extends Error {}

/** Throws a ServerError for any status but success. */
export async function fetchOk(url: string | URL | Request, init: RequestInit | undefined): Promise<Response> {
  // A redirect would take the conversation to an address that the user never chose.
  const response = await fetch(url, { ...init, redirect: 'manual' });
  if (response.ok) return response;
  // The status is worth reporting even when the body breaks off.
  const text = await readText(response, maxErrorCharacters).catch(() => '');
  throw new ServerError(parseJson(text) ?? text, response.status);
}

/**
 * The transport for a maker's SDK. It sends these headers and no others, since an SDK adds whatever its environment
 * variables hold. Any bytes restart the idle timer, since an SDK hides the pings that come while a model thinks.
 */
export function sdkFetch(headers: Record<string, string>, { onStart, onPiece }: PendingRequest): typeof fetch {
  return async (url, init) => {
    const response = await fetchOk(url, { ...init, headers });
    if (isWholeDocument(response)) throw new WrongFormatError();
    onStart();
    const watched = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, stream) {
        onPiece();
        stream.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(watched), response);
  };
}

/** Whether the body is JSON or HTML, and not a stream of events. */
export function isWholeDocument({ headers }: Response): boolean {
  return /json|html/i.test(headers.get('content-type') ?? '');
}

export async function readJson(response: Response): Promise<Json> {
  const json = parseExactJson(await readText(response, maxCharacters));
  if (json === undefined) throw new WrongFormatError();
  return json;
}

async function readText(response: Response, limit: number): Promise<string> {
  let whole = '';
  for await (const text of textsOf(response)) {
    whole += text;
    if (whole.length > limit) break;
  }
  return whole;
}

export function textsOf({ body }: Response): AsyncIterable<string> {
  // The DOM's types do not know that Node's streams can be iterated.
  return (body?.pipeThrough(new TextDecoderStream()) ?? []) as unknown as AsyncIterable<string>;
}
