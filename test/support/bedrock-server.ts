/** A loopback stand-in for the Converse API: it speaks the real event stream, and refuses illegal requests. */
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  converseBody,
  type ErrorReply,
  eventFrame,
  exceptionFrame,
  type Fault,
  type ModelReply,
  type Reply,
  streamEvents,
} from './bedrock-replies';
import { bedrockRefusal, type ConverseInput } from './bedrock-rules';

export type { Reply };

export interface ReceivedRequest {
  /** The body, with the model id from the path: what `wire` returned. */
  input: ConverseInput;
  streaming: boolean;
  headers: IncomingHttpHeaders;
  /** Settles when the response has ended, or the client has hung up. */
  closed: Promise<void>;
}

export type QueuedReply = Reply | ((request: ReceivedRequest) => Reply);

export async function startBedrockServer(): Promise<BedrockServer> {
  return new BedrockServer().listen();
}

export class BedrockServer {
  /** Every request, refused or not. */
  readonly requests: ReceivedRequest[] = [];
  /** Why each illegal request was refused. A refusal takes no reply from the queue. */
  readonly refusals: string[] = [];
  /** How many connections have been opened so far. */
  connections = 0;
  url = '';

  private readonly queue: QueuedReply[] = [];
  private readonly stalls = new Set<() => void>();
  private readonly news = new EventEmitter();
  private callsMade = 0;
  private readonly http = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    this.answer(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendError(response, invalid(`The stand-in server could not answer: ${String(error)}`));
    });
  }).on('connection', () => this.connections++);

  /** The variables that send the AWS SDK here, and nowhere else. */
  get env(): Record<string, string> {
    return {
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: this.url,
      AWS_ACCESS_KEY_ID: 'DUMMYACCESSKEYID',
      AWS_SECRET_ACCESS_KEY: 'dummy-secret-access-key',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  /** How many queued replies have not been asked for. */
  get pending(): number {
    return this.queue.length;
  }

  async listen(): Promise<this> {
    await once(this.http.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.http.address() as AddressInfo).port}`;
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
    for (const list of [this.requests, this.refusals, this.queue]) list.length = 0;
    this.stalls.clear();
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.http.close(resolve));
    this.http.closeAllConnections();
    await closed;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, model, operation] = /^\/model\/([^/]+)\/(converse|converse-stream)$/.exec(request.url ?? '') ?? [];
    if (!model || request.method !== 'POST') {
      return sendError(response, { status: 404, name: 'UnknownOperationException', message: 'Unknown operation' });
    }
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    const input = { modelId: decodeURIComponent(model), ...((await json(request)) as object) };
    const received = { input, streaming: operation === 'converse-stream', headers: request.headers, closed };
    this.requests.push(received);

    const reply = this.replyTo(received);
    if ('error' in reply) return sendError(response, reply.error);
    if ('raw' in reply) return void response.writeHead(reply.raw.status, reply.raw.headers).end(reply.raw.body);
    return received.streaming ? this.sendStream(response, reply) : this.sendWhole(response, reply);
  }

  private replyTo(request: ReceivedRequest): Reply {
    if (!request.headers.authorization) {
      const message = 'Missing Authentication Token';
      return { error: { status: 403, name: 'MissingAuthenticationTokenException', message } };
    }
    const refusal = bedrockRefusal(request.input, { streaming: request.streaming });
    if (refusal) {
      this.refusals.push(refusal);
      return { error: invalid(refusal) };
    }
    const next = this.queue.shift() ?? { error: invalid('The stand-in server has no reply queued.') };
    return typeof next === 'function' ? next(request) : next;
  }

  private async sendStream(response: ServerResponse, reply: ModelReply): Promise<void> {
    const events = streamEvents(reply, this.newId);
    const { fault, gapMs, faultAt = events.findIndex((event) => 'contentBlockDelta' in event) + 1 } = reply;
    response.setHeader('content-type', 'application/vnd.amazon.eventstream');
    if (fault && faultAt === 'headers' && !(await this.survives(fault, response))) return;
    response.flushHeaders();
    for (const [index, event] of events.entries()) {
      if (fault && index === faultAt && !(await this.survives(fault, response))) return;
      if (gapMs) await sleep(gapMs);
      if (response.destroyed) return;
      response.write(eventFrame(event));
    }
    response.end();
  }

  /** A whole response has no middle, so its fault comes first. */
  private async sendWhole(response: ServerResponse, reply: ModelReply): Promise<void> {
    if (reply.fault && !(await this.survives(reply.fault, response))) return;
    const body = JSON.stringify(converseBody(reply, this.newId));
    response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  }

  /** Commits the fault, and says whether the reply goes on after it. */
  private async survives(fault: Fault, response: ServerResponse): Promise<boolean> {
    if (fault === 'stall') {
      await this.stall(response);
      return !response.destroyed;
    }
    if (fault === 'cut') response.socket?.end();
    else if (fault === 'end') response.end();
    else if (fault === 'truncate') response.end(eventFrame({ messageStop: { stopReason: 'end_turn' } }).slice(0, 30));
    else response.end(exceptionFrame(fault.exception, fault.message ?? 'The stand-in server was told to fail.'));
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

  private readonly newId = (): string => `tooluse_${++this.callsMade}`;
}

function invalid(message: string): ErrorReply['error'] {
  return { status: 400, name: 'ValidationException', message };
}

function sendError(response: ServerResponse, { status, name, message }: ErrorReply['error']): void {
  response.writeHead(status, { 'content-type': 'application/json', 'x-amzn-errortype': name });
  response.end(JSON.stringify({ message }));
}
