/** A loopback stand-in for a chat-completions server: it streams as OpenAI does, and refuses illegal requests. */
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import {
  type ErrorReply,
  type Fault,
  frame,
  type ModelReply,
  type RawReply,
  type Reply,
  streamChunks,
} from './openai-replies';
import { type ChatBody, openAiRefusal } from './openai-rules';

export type { Reply };

export interface ReceivedRequest {
  body: ChatBody;
  headers: IncomingHttpHeaders;
  /** Settles when the response has ended, or the client has hung up. */
  closed: Promise<void>;
}

export type QueuedReply = Reply | ((request: ReceivedRequest) => Reply);

export async function startOpenAiServer(): Promise<OpenAiServer> {
  return new OpenAiServer().listen();
}

export class OpenAiServer {
  /** Every request for a completion, refused or not. */
  readonly requests: ReceivedRequest[] = [];
  /** The headers of every GET /models. */
  readonly listings: IncomingHttpHeaders[] = [];
  /** Why each illegal request was refused. A refusal takes no reply from the queue. */
  readonly refusals: string[] = [];
  /** What GET /models answers. */
  models: string[] | ErrorReply | RawReply = ['test-model'];
  /** When set, a call needs it. The list of models does not, as on llama.cpp. */
  key: string | undefined;
  /** How many connections have been opened so far. */
  connections = 0;
  /** The base URL, which ends in /v1. */
  url = '';

  private readonly queue: QueuedReply[] = [];
  private readonly stalls = new Set<() => void>();
  private readonly news = new EventEmitter();
  private callsMade = 0;
  private readonly http = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    this.answer(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendWhole(response, invalid(`The stand-in server could not answer: ${String(error)}`));
    });
  }).on('connection', () => this.connections++);

  /** The variables that send the provider here. */
  get env(): Record<string, string> {
    return { OPENAI_BASE_URL: this.url, OPENAI_API_KEY: 'dummy-openai-key' };
  }

  /** How many queued replies have not been asked for. */
  get pending(): number {
    return this.queue.length;
  }

  async listen(): Promise<this> {
    await once(this.http.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.http.address() as AddressInfo).port}/v1`;
    return this;
  }

  /** Queues one reply for each request to come. */
  reply(...replies: QueuedReply[]): void {
    this.queue.push(...replies);
  }

  /** Settles once a reply is held at its `stall` fault. */
  async stalled(): Promise<void> {
    if (this.stalls.size === 0) await once(this.news, 'stall');
  }

  /** Lets the replies that are held now go on. */
  release(): void {
    for (const resume of this.stalls) resume();
  }

  /** Forgets every request and every queued reply. */
  reset(): void {
    this.http.closeAllConnections();
    for (const list of [this.requests, this.listings, this.refusals, this.queue]) list.length = 0;
    this.stalls.clear();
    this.models = ['test-model'];
    this.key = undefined;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.http.close(resolve));
    this.http.closeAllConnections();
    await closed;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = `${request.method} ${request.url?.split('?')[0]}`;
    if (route === 'GET /v1/models') {
      this.listings.push(request.headers);
      if (!Array.isArray(this.models)) return sendWhole(response, this.models);
      return sendJson(response, 200, { object: 'list', data: this.models.map((id) => ({ id, object: 'model' })) });
    }
    if (route !== 'POST /v1/chat/completions') return void response.writeHead(404).end('404 page not found');
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    const received = { body: (await json(request)) as ChatBody, headers: request.headers, closed };
    if (this.key && request.headers.authorization !== `Bearer ${this.key}`)
      return sendWhole(response, { error: { status: 401, message: 'Invalid API Key' } });
    // An empty call only tries the key.
    if (Object.keys(received.body).length === 0) return sendWhole(response, invalid("'messages' is required"));
    this.requests.push(received);
    const reply = this.replyTo(received);
    return 'error' in reply || 'raw' in reply ? sendWhole(response, reply) : this.sendStream(response, reply);
  }

  private replyTo(request: ReceivedRequest): Reply {
    const refusal = openAiRefusal(request.body);
    if (refusal) {
      this.refusals.push(refusal);
      return invalid(refusal);
    }
    const next = this.queue.shift() ?? invalid('The stand-in server has no reply queued.');
    return typeof next === 'function' ? next(request) : next;
  }

  private async sendStream(response: ServerResponse, reply: ModelReply): Promise<void> {
    const chunks = reply.chunks ?? streamChunks(reply, () => `call_${++this.callsMade}`);
    const { fault, faultAt = Math.max(chunks.length - 2, 0) } = reply;
    response.setHeader('content-type', 'text/event-stream');
    if (fault && faultAt === 'headers' && !(await this.survives(fault, response))) return;
    response.flushHeaders();
    for (const [index, data] of chunks.entries()) {
      if (fault && index === faultAt && !(await this.survives(fault, response))) return;
      response.write(frame(data));
    }
    response.end('data: [DONE]\n\n');
  }

  /** Commits the fault, and says whether the reply goes on after it. */
  private async survives(fault: Fault, response: ServerResponse): Promise<boolean> {
    if (fault === 'stall') {
      await this.stall(response);
      return !response.destroyed;
    }
    if (fault === 'cut') response.socket?.end();
    else if (fault === 'end') response.end();
    else if (fault === 'truncate') response.end('data: {"choices":[{"delta":{},"finish_reason":"stop"');
    else if (fault === 'done') response.end('data: [DONE]\n\n');
    else response.end(frame(fault));
    return false;
  }

  private stall(response: ServerResponse): Promise<void> {
    return new Promise((resolve) => {
      const resume = (): void => {
        this.stalls.delete(resume);
        resolve();
      };
      this.stalls.add(resume);
      response.once('close', resume);
      this.news.emit('stall');
    });
  }
}

function invalid(message: string): ErrorReply {
  return { error: { status: 400, type: 'invalid_request_error', message } };
}

function sendWhole(response: ServerResponse, reply: ErrorReply | RawReply): void {
  if ('raw' in reply) {
    response.writeHead(reply.raw.status, reply.raw.headers).end(reply.raw.body);
  } else {
    const { status, ...error } = reply.error;
    sendJson(response, status, { error });
  }
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
