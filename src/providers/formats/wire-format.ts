import type { JsonObject } from '../../base/json';
import type { Delta, RawReply } from '../../core/ports/model';
import type { ProgramRequest, ResultSwap } from '../../core/ports/program';

/** A request as a program's SDK sent it. */
export interface WireCall {
  /** The address that the program meant. */
  url: URL;
  body: JsonObject;
}

/** Reads a service's reply of status 200, streamed or not, as its bytes arrive. */
export interface ReplyReader {
  /** Resolves to true once a program that had these bytes could take the reply for finished. Never rejects. */
  push(bytes: Uint8Array): Promise<boolean>;
  /** An error is one that the service sent after its status, or says that the reply broke off. Never rejects. */
  end(): Promise<{ reply: RawReply } | { error: string }>;
}

/** A service's API as its server sees it. An instance serves one run of one program, and may remember its calls. */
export interface WireFormat {
  /** Whether this POST asks a model for a reply in this format. */
  matches(call: WireCall): boolean;
  /** Whatever the body holds, this does not throw. */
  readRequest(call: WireCall): ProgramRequest;
  /** The body for the service. It is the very same object unless a result is swapped, or it names a reply of ours. */
  bodyToSend(call: WireCall, swaps: readonly ResultSwap[]): JsonObject;
  readReply(call: WireCall, onDelta: (delta: Delta) => void): ReplyReader;
  contentType(call: WireCall): string;
  /** The whole body of a response. */
  writeReply(call: WireCall, reply: RawReply): Uint8Array;
  /** Bytes that every SDK takes for a sign of life and then ignores, any number of times before a response's body. */
  filler(call: WireCall): Uint8Array;
  /** A response's body with this error, as the service sends it with status 400. */
  writeError(message: string): Uint8Array;
  /** The same after status 200, in a stream. Undefined when the call is not streamed. */
  writeLateError(call: WireCall, message: string): Uint8Array | undefined;
}
