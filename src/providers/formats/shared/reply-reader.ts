import { messageOf } from '../../../base/errors';
import { isObject, type JsonObject, parseExactJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { RawReply } from '../../../core/ports/model';
import { ServerError } from '../../shared/http/server-error';
import { maxCharacters } from '../../shared/http/transport';
import type { ReplyReader } from '../wire-format';

/** Finds the events in a stream's bytes. An error among them is thrown. */
export interface Framing {
  /** The stream has marked its own end. */
  readonly isDone: boolean;
  push(bytes: Uint8Array): Iterable<JsonObject>;
  end(): Iterable<JsonObject>;
}

export interface Decoding<Event> {
  isStreamed: boolean;
  framing: Framing;
  /** A provider's decoder. It is given what the service sent, unchecked, so it may throw anything. */
  builder: { readonly hasStopped: boolean; add(event: Event): void; finish(): RawReply | undefined };
  /** A reply that was not streamed, as events. */
  eventsOf(whole: JsonObject): Iterable<Event>;
  /** For the reply's price, when the settings have no address. */
  baseUrl?: string | false;
  onReply?(reply: RawReply): void;
}

const openingBrace = 0x7b;
const space = 0x20;

export class DecodingReader<Event> implements ReplyReader {
  /** By the first byte and not by the request, since some servers ignore `stream`. */
  private isWhole: boolean | undefined;
  private readonly pieces: Uint8Array[] = [];
  private size = 0;
  private error: string | undefined;

  constructor(private readonly decoding: Decoding<Event>) {}

  async push(bytes: Uint8Array): Promise<boolean> {
    const { isStreamed, framing, builder } = this.decoding;
    this.attempt(() => this.take(bytes));
    return !isStreamed || this.isWhole || this.error !== undefined || framing.isDone || builder.hasStopped;
  }

  async end(): Promise<{ reply: RawReply } | { error: string }> {
    const { builder, framing, baseUrl, onReply } = this.decoding;
    const reply = this.attempt(() => {
      this.add(this.isWhole ? this.wholeEvents() : (framing.end() as Iterable<Event>));
      return builder.finish();
    });
    if (!reply) return { error: this.error ?? brokeOff() };
    onReply?.(reply);
    return { reply: { ...reply, ...(baseUrl && { baseUrl }) } };
  }

  private take(bytes: Uint8Array): void {
    const { framing } = this.decoding;
    if (this.isWhole === undefined) {
      const first = bytes.find((byte) => !isBlank(byte));
      if (first === undefined) return;
      this.isWhole = first === openingBrace;
    }
    if (this.isWhole) {
      this.size += bytes.length;
      if (this.size > maxCharacters) throw new Error(t`The service's reply is too long to read.`);
      this.pieces.push(bytes);
    } else this.add(framing.push(bytes) as Iterable<Event>);
  }

  private wholeEvents(): Iterable<Event> {
    const whole = parseExactJson(Buffer.concat(this.pieces).toString());
    if (!isObject(whole)) throw new Error(brokeOff());
    if (whole.error) throw new ServerError(whole);
    return this.decoding.eventsOf(whole);
  }

  private add(events: Iterable<Event>): void {
    for (const event of events) this.decoding.builder.add(event);
  }

  /** The first error stands, and nothing is read after it. */
  private attempt<Result>(read: () => Result): Result | undefined {
    if (this.error !== undefined) return undefined;
    try {
      return read();
    } catch (error) {
      const said = messageOf(error);
      this.error =
        error instanceof TypeError ? t`The service's reply is not in the format of its API (${said}).` : said;
      return undefined;
    }
  }
}

function isBlank(byte: number): boolean {
  return byte === space || byte === 0x09 || byte === 0x0a || byte === 0x0d;
}

export function brokeOff(): string {
  return t`The service's reply broke off before its end.`;
}
