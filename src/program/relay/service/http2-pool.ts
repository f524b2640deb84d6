import { once } from 'node:events';
import http from 'node:http';
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import https from 'node:https';
import { isIP, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { loginRefused, type ProxyServer } from '../../../providers/bedrock/aws/proxy';
import { endToEnd, headerRecord } from '../headers';
import type { Trust } from './certificates';
import type { ServiceReply, ServiceRequest } from './service-types';

/** An unused connection is closed before a NAT gateway can drop it in silence. */
const idleMs = 120_000;

/** One kept-alive HTTP/2 session for each service. */
export class Http2Pool {
  private readonly latest = new Map<string, ClientHttp2Session>();
  private readonly sessions = new Set<ClientHttp2Session>();

  constructor(private readonly trust: Trust) {}

  async send(request: ServiceRequest, proxy: ProxyServer | undefined, signal: AbortSignal): Promise<ServiceReply> {
    const { method, url, path, host, headers, bytes } = request;
    const key = JSON.stringify([url.origin, proxy?.origin]);
    let session = this.latest.get(key);
    if (!session || session.closed || session.destroyed) {
      session = this.open(url, proxy && (await tunnel(url, proxy, signal)));
      this.latest.set(key, session);
    }
    const sent = { ...headerRecord(headers), ':method': method, ':path': path, ':authority': host };
    const stream = session.request(sent, { signal, endStream: false });
    return new Promise((resolve, reject) => {
      stream.on('error', reject).on('close', () => reject(new Error('ECONNRESET')));
      stream.on('response', ({ ':status': status = 0, ...named }) => {
        const raw = Object.entries(named).flatMap(([name, values]) =>
          [values].flat().flatMap((one) => [name, `${one}`]),
        );
        resolve({ status, headers: endToEnd(raw), body: Readable.from(wholeBody(stream), { objectMode: false }) });
      });
      stream.end(bytes);
    });
  }

  close(): void {
    for (const session of this.sessions) session.destroy();
  }

  private open(url: URL, socket: Socket | undefined): ClientHttp2Session {
    const host = String(urlToHttpOptions(url).hostname);
    const secure = url.protocol === 'https:' && { secureContext: this.trust(), servername: isIP(host) ? '' : host };
    const createConnection =
      socket && (() => (secure ? tls.connect({ ...secure, socket, host, ALPNProtocols: ['h2'] }) : socket));
    const session = connect(url.origin, { ...secure, createConnection, maxSessionMemory: 1024 });
    this.sessions.add(session);
    // Its streams report an error, and `close` waits for those that are still open.
    session.on('error', () => {}).on('close', () => this.sessions.delete(session));
    session.setTimeout(idleMs, () => session.close());
    return session;
  }
}

/** Node ends a stream that was cancelled, or whose connection was lost, as if it were whole. */
async function* wholeBody(stream: ClientHttp2Stream): AsyncIterable<Buffer> {
  yield* stream;
  if (stream.rstCode === constants.NGHTTP2_CANCEL) throw new Error('ECONNRESET');
}

async function tunnel(url: URL, proxy: ProxyServer, signal: AbortSignal): Promise<Socket> {
  const path = `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
  const headers = { host: path, ...(proxy.login && { 'proxy-authorization': `Basic ${proxy.login.token}` }) };
  const library = proxy.origin.startsWith('https:') ? https : http;
  const request = library.request(proxy.origin, { method: 'CONNECT', path, headers, signal, agent: false }).end();
  const [{ statusCode }, socket, first] = await once(request, 'connect');
  if (statusCode === 200) {
    socket.unshift(first);
    return socket.setNoDelay(true);
  }
  socket.destroy();
  throw statusCode === 407 ? loginRefused(proxy) : new Error(`${proxy.origin}: HTTP ${statusCode}`);
}
