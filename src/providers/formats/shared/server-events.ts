import type { JsonObject } from '../../../base/json';
import { ChunkParser } from '../../openai/chat/stream';
import type { WireCall } from '../wire-format';
import type { Framing } from './reply-reader';

/* What the three APIs that stream server-sent events have in common. */

export function isStreamed({ body }: WireCall): boolean {
  return body.stream === true;
}

export function contentType(call: WireCall): string {
  return isStreamed(call) ? 'text/event-stream; charset=utf-8' : 'application/json';
}

export function dataEvent(data: JsonObject): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export function namedEvent(data: JsonObject): string {
  return `event: ${data.type}\n${dataEvent(data)}`;
}

export class ServerEvents implements Framing {
  private readonly decoder = new TextDecoder();
  private readonly parser = new ChunkParser();

  get isDone(): boolean {
    return this.parser.isDone;
  }

  push(bytes: Uint8Array): Iterable<JsonObject> {
    return this.parser.feed(this.decoder.decode(bytes, { stream: true }));
  }

  end(): Iterable<JsonObject> {
    return this.parser.end();
  }
}
