import { EventStreamCodec } from '@smithy/eventstream-codec';
import { type JsonObject, objectIn, parseExactJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { ServerError } from '../../shared/http/server-error';
import { maxCharacters } from '../../shared/http/transport';
import type { Framing } from '../shared/reply-reader';

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
/** A frame begins with its whole length. */
const lengthBytes = 4;

export function frame(kind: 'event' | 'exception', name: string, payload: JsonObject): Uint8Array {
  const header = (value: string) => ({ type: 'string' as const, value });
  return codec.encode({
    headers: {
      [`:${kind}-type`]: header(name),
      ':content-type': header('application/json'),
      ':message-type': header(kind),
    },
    body: Buffer.from(JSON.stringify(payload)),
  });
}

/** Reads AWS's binary event stream. */
export class Frames implements Framing {
  readonly isDone = false;
  private unread: Buffer = Buffer.alloc(0);

  *push(bytes: Uint8Array): Iterable<JsonObject> {
    this.unread = Buffer.concat([this.unread, bytes]);
    while (this.unread.length >= lengthBytes) {
      const length = this.unread.readUInt32BE();
      if (length > maxCharacters) throw new Error(t`An event of the stream is too long.`);
      if (this.unread.length < length) return;
      yield eventIn(this.unread.subarray(0, length));
      this.unread = this.unread.subarray(length);
    }
  }

  end(): Iterable<JsonObject> {
    return [];
  }
}

function eventIn(bytes: Uint8Array): JsonObject {
  const { headers, body } = codec.decode(bytes);
  const header = (name: string) => String(headers[name]?.value ?? '');
  const payload = objectIn(parseExactJson(Buffer.from(body).toString()));
  if (header(':message-type') === 'event') return { [header(':event-type')]: payload };
  throw new ServerError(payload.message ?? payload.Message ?? (header(':error-message') || header(':exception-type')));
}
