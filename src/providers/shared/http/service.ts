import type { JsonObject } from '../../../base/json';
import type { ModelFailure, ModelRequest, ModelSettings, RawReply } from '../../../core/ports/model';
import type { Exchange } from '../remote-provider';
import type { Endpoint, Maker } from './endpoint';

export interface PendingRequest extends Exchange {
  endpoint: Endpoint;
  /** The folder of the built bundles. */
  dist: string;
}

/** A wire format that is called over HTTP with a key. `address` is the one that the settings resolve to. */
export interface Service {
  maker: Maker;
  /** These two are for checking an address and key that the user is setting up. */
  modelsPath: string;
  callPath: string;
  /** Throws `ProviderError` for settings that cannot work together. */
  check?(model: ModelSettings): void;
  /** The settings as the model takes them: with defaults, and without those that it is known to refuse. */
  fit(model: ModelSettings, address: string): ModelSettings;
  /** The request's body. It sends nothing. */
  wire(request: ModelRequest, address: string): JsonObject;
  /** Undefined when the stream ended before the reply did. */
  send(body: JsonObject, request: ModelRequest, exchange: PendingRequest): Promise<RawReply | undefined>;
  headers(key: string | undefined): Record<string, string>;
  /** Classifies an error that only this service gives. */
  refusal?(said: string, model: ModelSettings): ModelFailure | undefined;
}
