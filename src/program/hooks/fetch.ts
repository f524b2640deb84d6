import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { decoded } from '../relay/encodings';
import { requestRelay } from './http';
import { relayPath } from './relay-path';

const mostRedirects = 20;

/** A model call does not go through the real fetch, whose dispatcher may be a proxy that cannot be turned off. */
export function redirectFetch(relay: URL): void {
  const realFetch = globalThis.fetch;
  if (!realFetch) return;

  function route(input: RequestInfo | URL, init: RequestInit | undefined, redirects: number): Promise<Response> {
    const given = input instanceof Request ? input : undefined;
    const url = given?.url ?? String(input);
    const names = (): string[] => [...new Headers(init?.headers ?? given?.headers).keys()];
    const method = String(init?.method ?? given?.method ?? 'GET');
    const path = URL.canParse(url) && relayPath(relay, method, new URL(url).href, names);
    return path ? call(path, input, init, redirects) : realFetch(input, init);
  }

  async function call(path: string, input: RequestInfo | URL, init: RequestInit | undefined, redirects: number) {
    const request = new Request(input, init);
    // A Request's own signal stops following the given one once the Request is collected.
    const signal = init?.signal ?? request.signal;
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    const reply = await send(relay, path, request, body, signal);
    const { statusCode: status = 0, headers } = reply;
    if (![301, 302, 303, 307, 308].includes(status) || !headers.location || request.redirect === 'manual') {
      return responseOf(reply, request, signal, redirects > 0);
    }
    reply.resume();
    if (request.redirect === 'error' || redirects === mostRedirects) throw failed(new Error('unexpected redirect'));
    const next = new URL(headers.location, request.url);
    const kept = new Headers(request.headers);
    if (next.origin !== new URL(request.url).origin)
      for (const name of ['authorization', 'cookie', 'host']) kept.delete(name);
    if (status < 307) for (const name of ['content-type', 'content-length']) kept.delete(name);
    const sent = status < 307 ? { method: 'GET', body: null } : { method: request.method, body };
    return route(next, { ...init, ...sent, headers: kept, signal }, redirects + 1);
  }

  globalThis.fetch = function fetch(input, init) {
    return route(input, init, 0);
  };
}

function send(relay: URL, path: string, request: Request, body: Buffer | undefined, signal: AbortSignal) {
  const { host } = new URL(request.url);
  const headers = { accept: '*/*', 'user-agent': 'node', ...Object.fromEntries(request.headers), host };
  return new Promise<IncomingMessage>((resolve, reject) => {
    requestRelay(relay, host, { method: request.method, path, headers, signal }, resolve)
      .on('error', (cause) => reject(signal.aborted ? signal.reason : failed(cause)))
      .end(body);
  });
}

function responseOf(reply: IncomingMessage, request: Request, signal: AbortSignal, redirected: boolean): Response {
  const { statusCode: status = 0, statusMessage: statusText } = reply;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(reply.headersDistinct))
    for (const value of values) headers.append(name, value);
  const hasBody = ![204, 205, 304].includes(status) && request.method !== 'HEAD';
  if (!hasBody) reply.resume();
  const body = hasBody ? bodyOf(decoded(reply, reply.headers['content-encoding']) ?? reply, signal) : null;
  const response = new Response(body, { status, statusText, headers });
  return Object.defineProperties(response, { url: { value: request.url }, redirected: { value: redirected } });
}

/** Fails with the errors that the real fetch gives, since SDKs tell an abort from a broken connection by them. */
function bodyOf(bytes: Readable, signal: AbortSignal): ReadableStream<Uint8Array> {
  const chunks = bytes[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await chunks.next().catch((cause: unknown) => {
        throw signal.aborted ? signal.reason : new TypeError('terminated', { cause });
      });
      if (done) stream.close();
      else stream.enqueue(new Uint8Array(value));
    },
    cancel: () => void bytes.destroy(),
  });
}

function failed(cause: Error): TypeError {
  return new TypeError('fetch failed', { cause });
}
