import { buffer } from 'node:stream/consumers';
import type { JsonObject } from '../../base/json';
import type { ModelOutcome, RawReply } from '../../core/ports/model';
import type { ModelCall, PassOptions, ProgramRequest, ResultSwap } from '../../core/ports/program';
import { swapTexts } from '../../providers/formats/shared/swaps';
import type { WireCall, WireFormat } from '../../providers/formats/wire-format';
import { credentialsIn } from './credentials';
import { decoded } from './encodings';
import { connectionFailure, replyFailure, statusFailure, type Target } from './failures';
import { header, without } from './headers';
import type { Head, ProgramResponse } from './program-response';
import { type RequestBody, writeBody } from './request-body';
import { scrubbed, withoutKeys, withoutPasswords } from './scrub';
import type { Received, Sender } from './service/sender';
import type { ServiceReply } from './service/service-types';
import { isEventStream, wholeEventsLength } from './whole-events';

export interface CallParts {
  format: WireFormat;
  wire: WireCall;
  received: Received;
  body: RequestBody;
  response: ProgramResponse;
  sender: Sender;
  secrets?: string[];
}

export const errorHead: Head = { status: 400, headers: [['content-type', 'application/json']] };

export class RelayedCall implements ModelCall {
  readonly signal: AbortSignal;
  private readonly target: Target;
  private toSend: JsonObject;
  private shown: { body: JsonObject; request: ProgramRequest } | undefined;
  /** The service's status and headers, once it has answered with success. */
  private head: Head | undefined;
  /** Gives the program what the last `passOn` held back. */
  private sendHeldBack: (() => void) | undefined;
  private isReleased = false;
  /** Aborts the service's request once the program has hung up or been answered. */
  private readonly passing = new AbortController();

  constructor(private readonly parts: CallParts) {
    const { format, wire, received, response } = parts;
    this.signal = response.signal;
    this.signal.addEventListener('abort', () => this.passing.abort());
    this.target = { origin: wire.url.origin, credentials: credentialsIn(received.headers, wire.url) };
    this.toSend = this.withoutSecrets(format.bodyToSend(wire, []));
  }

  get request(): ProgramRequest {
    return this.show().request;
  }

  get body(): JsonObject {
    return this.show().body;
  }

  swapResults(swaps: readonly ResultSwap[]): void {
    const toSend = this.withoutSecrets(swapTexts(this.parts.format.bodyToSend(this.parts.wire, swaps), swaps));
    if (toSend !== this.toSend) this.shown = undefined;
    this.toSend = toSend;
  }

  keepWaiting(): void {
    const { format, wire, response } = this.parts;
    response.keepWaiting(() => this.head ?? this.ownHead(), format.filler(wire));
  }

  async passOn(options: PassOptions): Promise<ModelOutcome | { refusal: string }> {
    const { wire, received, body, response, sender } = this.parts;
    const { signal } = this.passing;
    this.sendHeldBack = undefined;
    try {
      const changed = this.toSend === wire.body ? undefined : writeBody(this.toSend, body);
      const reply = await sender.send(received, { changed, isRead: true, signal });
      if ('refusal' in reply) {
        this.sendHeldBack = () => this.giveError(errorHead, this.parts.format.writeError(reply.refusal), reply.refusal);
        return reply;
      }
      const isSuccess = reply.status >= 200 && reply.status < 300;
      const outcome = await (isSuccess ? this.readReply(plain(reply), options) : this.readError(plain(reply)));
      return signal.aborted ? { cancelled: true } : outcome;
    } catch (error) {
      this.sendHeldBack = () => response.drop();
      return signal.aborted ? { cancelled: true } : { failure: connectionFailure(error, this.target) };
    } finally {
      if (this.isReleased) this.release();
    }
  }

  release(): void {
    this.isReleased = true;
    this.sendHeldBack?.();
  }

  answer(reply: RawReply): void {
    const { format, wire, response } = this.parts;
    response.end(this.ownHead(), format.writeReply(wire, reply));
    this.passing.abort();
  }

  private withoutSecrets(body: JsonObject): JsonObject {
    return withoutPasswords(body, this.parts.secrets ?? []);
  }

  private show(): { body: JsonObject; request: ProgramRequest } {
    const { format, wire } = this.parts;
    const { credentials } = this.target;
    this.shown ??= {
      body: withoutKeys(scrubbed(this.toSend), credentials),
      // A format knows the body that it made by its identity, so it is not given the scrubbed copy.
      request: withoutKeys(format.readRequest({ ...wire, body: this.toSend }), credentials),
    };
    return this.shown;
  }

  private ownHead(): Head {
    return { status: 200, headers: [['content-type', this.parts.format.contentType(this.parts.wire)]] };
  }

  private async readReply(reply: ServiceReply, options: PassOptions): Promise<ModelOutcome> {
    const { streams, callsWaitFor, onDelta } = options;
    const { format, wire, response } = this.parts;
    let hasCall = false;
    const reader = format.readReply(wire, (delta) => {
      hasCall ||= delta.kind === 'call';
      onDelta(delta);
    });
    const type = format.contentType(wire);
    this.head = reply;
    if (!streams) this.keepWaiting();
    else if (isEventStream(type)) response.open(reply);

    const held: Buffer[] = [];
    let isFlowing = streams && isEventStream(type);
    let isCut = false;
    try {
      for await (const bytes of reply.body) {
        held.push(bytes);
        if (await reader.push(bytes)) isFlowing = false;
        if (!isFlowing) continue;
        if (hasCall) await callsWaitFor;
        const unsent = Buffer.concat(held.splice(0));
        const length = wholeEventsLength(unsent, type);
        response.write(unsent.subarray(0, length));
        held.push(unsent.subarray(length));
      }
    } catch {
      isCut = true;
    }

    const read = await reader.end();
    this.sendHeldBack = () => {
      if (!isCut || 'reply' in read) return response.end(reply, Buffer.concat(held));
      response.open(reply);
      response.drop(Buffer.concat(held));
    };
    return 'reply' in read ? read : { failure: replyFailure(read.error, isCut, this.target) };
  }

  private async readError(reply: ServiceReply): Promise<ModelOutcome> {
    // The status is worth giving even when the body breaks off.
    const bytes = await buffer(reply.body).catch(() => Buffer.alloc(0));
    const failure = statusFailure(reply, bytes, this.target);
    this.sendHeldBack = () => this.giveError(reply, bytes, failure.message);
    return { failure };
  }

  /** Once filler has gone out with status 200, an error can no longer be a status. */
  private giveError(head: Head, bytes: Uint8Array, message: string): void {
    const { format, wire, response } = this.parts;
    const last = response.isOpen ? format.writeLateError(wire, message) : bytes;
    if (last) response.end(head, last);
    else response.drop();
  }
}

/** The program gets a reply uncompressed, since filler cannot be put into a compressed one. */
function plain(reply: ServiceReply): ServiceReply {
  const body = decoded(reply.body, header(reply.headers, 'content-encoding'));
  return body ? { status: reply.status, headers: without(reply.headers, 'content-encoding'), body } : reply;
}
