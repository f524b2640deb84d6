/** A loopback stand-in for four model APIs on one port. It shares no code with the relay. */
import { EventEmitter, once } from 'node:events';
import { createServer as createHttp1 } from 'node:http';
import { createServer as createHttp2 } from 'node:http2';
import { createServer, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Api, Asked, HttpRequest } from './api';
import { chat } from './chat';
import { converse } from './converse';
import { messages } from './messages';
import { replyTo, turnOf } from './model';
import { responses } from './responses';

export interface Received extends HttpRequest, Asked, ReturnType<typeof turnOf> {
  api: Api['name'];
  body: object;
}

export class Service {
  /** Every request that had the right key and could be read. */
  readonly requests: Received[] = [];
  /** Why each wrong request was refused. */
  readonly refusals: string[] = [];
  /** Runs before each reply. It can delay it, or give the status of an error to send in its place. */
  intercept: (request: Received) => Promise<unknown> | number | undefined = () => undefined;
  url = '';

  private readonly news = new EventEmitter();
  private readonly sockets = new Set<Socket>();
  private readonly http1 = createHttp1((request, response) => this.answer(request, response));
  private readonly http2 = createHttp2((request, response) => this.answer(request, response));
  private readonly server = createServer({ noDelay: true }, (socket) => this.accept(socket));

  static async start(): Promise<Service> {
    const service = new Service();
    await once(service.server.listen(0, '127.0.0.1'), 'listening');
    service.url = `http://127.0.0.1:${service.server.address().port}`;
    return service;
  }

  /** Settles once such a request has arrived. */
  async received(matches: (request: Received) => boolean): Promise<void> {
    while (!this.requests.some(matches)) await once(this.news, 'request');
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  /** The AWS SDK for JavaScript speaks HTTP/2 without TLS, which only its first bytes show. */
  private accept(socket: Socket): void {
    this.sockets.add(socket);
    socket.on('error', () => undefined);
    socket.once('data', (first: Buffer) => {
      socket.pause().unshift(first);
      if (first.toString('latin1', 0, 3) === 'PRI') return void this.http2.emit('connection', socket);
      this.http1.emit('connection', socket);
      socket.resume();
    });
  }

  private async answer(incoming, response): Promise<void> {
    const { url, headers } = incoming;
    const api = [chat, responses, messages, converse].find(({ path }) => path.test(url));
    const fail = (status: number, message: string) => {
      const error = (api ?? chat).error(status, message);
      response.writeHead(status, { 'content-type': 'application/json', 'retry-after-ms': '1', ...error.headers });
      response.end(JSON.stringify(error.body));
    };
    const refuse = (status: number, message: string) => {
      this.refusals.push(`${url}: ${message}`);
      fail(status, message);
    };
    try {
      const request = { url, headers, bytes: await buffer(incoming) };
      if (!api) return refuse(404, 'There is no such path.');
      if (!api.isAuthorized(request)) return refuse(401, 'The key or the signature is wrong.');
      const body = JSON.parse(request.bytes.toString());
      const asked = api.read(body, url);
      const received = { ...request, ...asked, ...turnOf(asked), api: api.name, body };
      this.requests.push(received);
      this.news.emit('request');
      const status = await this.intercept(received);
      if (typeof status === 'number') return fail(status, 'The stand-in was told to fail.');
      const reply = replyTo(asked);
      const parts = asked.streams ? api.stream(reply, body) : [JSON.stringify(api.whole(reply, body))];
      response.writeHead(200, { 'content-type': asked.streams ? api.streamType : 'application/json' });
      for (const part of parts) response.write(part);
      response.end();
    } catch (error) {
      refuse(400, error.message);
    }
  }
}
