import { setTimeout as sleep } from 'node:timers/promises';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { codeOf, messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Secrets } from '../../base/secrets';
import { summarize } from '../../base/text';
import {
  ExpiredSession,
  type Link,
  maxOutputBytes,
  type OnBroken,
  outputLimitError,
  RequestRefused,
  ServerError,
} from './link';
import { readableBody } from './messages';
import type { UrlAddress } from './server';

const sessionEndMs = 1000;
const neverConnected = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|TLS|SSL/;

/** The SDK's HTTP transports, with bounded responses. Only HTTP+SSE leaves a stream open between requests. */
export class HttpLink implements Link {
  readonly transport: StreamableHTTPClientTransport | SSEClientTransport;
  readonly notifiesWhileIdle: boolean;
  /** What the standing stream has brought since a request began or ended. */
  private readonly standing = { bytes: 0 };
  private streams: AbortController | undefined;
  private lastPost: Promise<unknown> = Promise.resolve();

  constructor(
    { url, headers, sse }: UrlAddress,
    private readonly secrets: Secrets,
    private readonly onBroken: OnBroken,
  ) {
    this.notifiesWhileIdle = Boolean(sse);
    this.transport = new (sse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), {
      requestInit: { headers },
      fetch: (target, init = {}) =>
        sse && init.method !== 'POST' ? this.openStream(target, init) : this.fetch(target, init),
    });
  }

  setBusy(busy: boolean): void {
    this.standing.bytes = 0;
    this.streams?.abort();
    this.streams = busy ? new AbortController() : undefined;
  }

  async end(): Promise<void> {
    // A cancellation that is on its way must arrive before the session ends.
    const sessionEnded = sleep(0)
      .then(() => this.lastPost)
      .then(() => ('terminateSession' in this.transport ? this.transport.terminateSession() : undefined))
      .catch(() => {});
    await Promise.race([sessionEnded, sleep(sessionEndMs, undefined, { ref: false })]);
    this.setBusy(false);
    await this.transport.close();
  }

  /** The session lasts as long as this stream. The SDK would open another, and hide why the first one failed. */
  private async openStream(target: string | URL, init: RequestInit): Promise<Response> {
    try {
      const response = await fetch(target, init).catch((error: unknown) => Promise.reject(networkError(error)));
      const { status, body, ok } = response;
      if ([400, 404, 405].includes(status)) {
        throw new RequestRefused(
          () => t`has no HTTP+SSE endpoint at that path (HTTP ${status}). Check mcp.url, or try type: http.`,
        );
      }
      if (status >= 400) throw statusError(status, '', false);
      if (!ok || !body) return response;
      const watch = new TransformStream({ flush: () => this.onBroken(networkError('EOF')) });
      const events = readableBody(this.bounded(body, undefined, this.standing), 'text/event-stream');
      return new Response(events.pipeThrough(watch), response);
    } catch (error) {
      if (error instanceof ServerError) this.onBroken(error);
      throw error;
    }
  }

  private async fetch(target: string | URL, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    const { streams } = this;
    // A standing stream would keep the command line alive. Only resuming an awaited answer is let through.
    if (init.method === 'GET' && !(streams && headers.has('last-event-id'))) return new Response(null, { status: 405 });

    const sent = fetch(target, init);
    if (init.method === 'POST') this.lastPost = sent.catch(() => {});
    const response = await sent.catch((error: unknown) => Promise.reject(networkError(error)));
    if (!response.body) return response;
    const received = this.bounded(response.body, streams?.signal);
    const type = response.headers.get('content-type') ?? '';
    const bounded = new Response(response.ok ? readableBody(received, type) : received, response);
    if (response.status < 400 || init.method !== 'POST') return bounded;
    const body = this.secrets.hide(await bounded.text().catch(() => ''));
    throw statusError(response.status, body, headers.has('mcp-session-id') || this.notifiesWhileIdle);
  }

  private bounded(
    body: ReadableStream<Uint8Array>,
    signal: AbortSignal | undefined,
    count = { bytes: 0 },
  ): ReadableStream<Uint8Array> {
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, controller) => {
        count.bytes += chunk.length;
        if (count.bytes <= maxOutputBytes) return controller.enqueue(chunk);
        this.onBroken(outputLimitError());
        controller.error(outputLimitError());
      },
    });
    body.pipeTo(counter.writable, { signal }).catch((error: unknown) => {
      // fetch reports a lost connection as a TypeError, after which the SDK would wait out the time limit.
      if (error instanceof TypeError && !signal?.aborted) this.onBroken(networkError(error));
    });
    return counter.readable;
  }
}

function networkError(error: unknown): ServerError {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  const reason = codeOf(cause) ?? messageOf(cause);
  return neverConnected.test(reason) || reason === 'bad port'
    ? new RequestRefused(
        () => t`could not be reached (${reason}). Check that it is running, and that mcp.url is right.`,
      )
    : new ServerError(() => t`dropped the connection before it answered (${reason}). Check that it is still running.`);
}

function statusError(status: number, body: string, inSession: boolean): ServerError {
  if (status === 401 || status === 403) {
    return new RequestRefused(
      () =>
        t`refused access (HTTP ${status}). Put a valid token in mcp.headers, as in Authorization: Bearer \${MY_TOKEN}.`,
    );
  }
  // The protocol says 404, but servers that follow the SDK's examples say 400.
  if (inSession && (status === 404 || (status === 400 && /session|not initialized/i.test(body)))) {
    return new ExpiredSession();
  }
  if (status === 404 || status === 405) {
    return new RequestRefused(
      () =>
        t`has no streamable HTTP endpoint at that path (HTTP ${status}). Check mcp.url, which usually ends in /mcp. If it ends in /sse, add type: sse.`,
    );
  }
  return new ServerError(
    () => t`answered HTTP ${status}${body.trim() && ` (${summarize(body, 200)})`}. Look at its own log.`,
  );
}
