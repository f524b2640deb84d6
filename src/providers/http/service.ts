import type { JsonObject } from '../../base/json';
import type { Delta, ModelFailure, ModelRequest, ModelSettings, RawReply } from '../../core/ports/model';
import type { Endpoint, Maker } from './endpoint';

/** One request on its way. */
export interface Exchange {
  endpoint: Endpoint;
  /** The folder of the built bundles. */
  dist: string;
  signal: AbortSignal;
  onDelta(delta: Delta): void;
  /** The server has begun a successful response. */
  onStart(): void;
  /** A sign of life, with whatever it brought. Throws when the reply is no longer wanted. */
  onPiece(piece?: unknown): void;
}

/** A kind of server that is called over HTTP with a key. `address` is the one that the settings resolve to. */
export interface Service {
  maker: Maker;
  modelsPath: string;
  callPath: string;
  /** Throws `ProviderError` for settings that cannot work together. */
  check?(model: ModelSettings): void;
  fit(model: ModelSettings, address: string): ModelSettings;
  wire(request: ModelRequest, address: string): JsonObject;
  /** Undefined when the stream ended before the reply did. */
  send(body: JsonObject, request: ModelRequest, exchange: Exchange): Promise<RawReply | undefined>;
  headers(key: string | undefined): Record<string, string>;
  /** A refusal that only this service makes. */
  refusal?(said: string, model: ModelSettings): ModelFailure | undefined;
}
