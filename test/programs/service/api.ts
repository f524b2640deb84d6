/** What the stand-in service knows of a request and a reply, whatever their API. */
import type { IncomingHttpHeaders } from 'node:http';

export interface HttpRequest {
  url: string;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

export interface Call {
  id: string;
  name: string;
  input: object;
}

/** One thing that was said. A thought is known by its signature. */
export type Entry =
  { question: string } | { said: string } | { signature: string } | { call: Call } | { result: string; id: string };

export interface Asked {
  system: string;
  tools: string[];
  entries: Entry[];
  streams: boolean;
  wantsJson: boolean;
}

export interface Reply {
  thought?: { text: string; signature: string };
  text?: string;
  calls: Call[];
}

export interface Api {
  name: 'Chat completions' | 'Responses' | 'Messages' | 'Converse';
  path: RegExp;
  isAuthorized(request: HttpRequest): boolean;
  /** Throws what the service would refuse the request with. */
  read(body, url: string): Asked;
  whole(reply: Reply, body): object;
  streamType: string;
  stream(reply: Reply, body): (string | Uint8Array)[];
  error(status: number, message: string): { headers?: object; body: object };
}

export const keys = {
  OPENAI_API_KEY: 'dummy-openai-key',
  ANTHROPIC_API_KEY: 'dummy-anthropic-key',
  AWS_ACCESS_KEY_ID: 'DUMMYACCESSKEYID',
  AWS_SECRET_ACCESS_KEY: 'dummy-secret-access-key',
};

export const usage = { inputTokens: 20, outputTokens: 10 };

let lastId = 0;
export const newId = (prefix: string) => `${prefix}_standin${String(++lastId).padStart(6, '0')}`;

export const textOf = (content): string =>
  typeof content === 'string'
    ? content
    : (content ?? []).map((part) => part.text ?? JSON.stringify(part.json)).join('');

export const pieces = (text: string) => text.match(/.{1,12}/gsu) ?? [];

export const namedEvent = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
