import { messageOf } from '../../../base/errors';
import { isObject, type Json, type JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../../core/ports/model';
import type { Endpoints } from '../accepted-endpoints';
import { failure, ProviderError, stalled } from '../failure';
import { ReplyLimit } from '../reply-limit';
import { type Watchdog, Watchdogs } from '../watchdog';
import { addressOf, type Endpoint, resolveEndpoint } from './endpoint';
import { brokenStream, callFailure } from './failures';
import type { Service } from './service';
import { fetchOk, readJson, WrongFormatError } from './transport';

export interface HttpOptions {
  /** The folder of the built bundles. */
  dist: string;
  /** Without it, only the environment's address can be called. */
  endpoints?: Endpoints;
}

export interface ServerCheck {
  /** The ids that the server lists, sorted. One with no list can still be used. */
  models: string[];
  whyUnlisted?: string;
  /** The server cannot be reached, or does not take the key. */
  obstacle?: ModelFailure;
}

/** How far a request has got, which decides how its failure is worded. */
interface Progress {
  endpoint?: Endpoint;
  started: boolean;
}

/** The provider for any `Service`. It adds the address, key, timeouts and failures. */
export class HttpProvider implements Provider {
  private readonly watchdogs = new Watchdogs();

  constructor(
    private readonly service: Service,
    private readonly options: HttpOptions,
  ) {}

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const watchdog = this.watchdogs.forLookup(model);
    try {
      await watchdog.run(() => this.endpointToCall(model));
      return undefined;
    } catch (error) {
      return this.explain(error, model, watchdog, { started: false });
    }
  }

  fit(model: ModelSettings): ModelSettings {
    return this.service.fit(model, this.addressOf(model));
  }

  wire(request: ModelRequest): JsonObject {
    return this.service.wire(request, this.addressOf(request.model));
  }

  async call(request: ModelRequest, { signal, onDelta, onSend }: CallOptions): Promise<ModelOutcome> {
    const { model } = request;
    const watchdog = this.watchdogs.forCall(model, signal);
    const limit = new ReplyLimit();
    const progress: Progress = { started: false };
    try {
      return await watchdog.run(async (): Promise<ModelOutcome> => {
        const endpoint = await this.endpointToCall(model);
        progress.endpoint = endpoint;
        watchdog.progress();
        const body = this.wire(request);
        onSend?.(body, model);
        const reply = await this.service.send(body, request, {
          endpoint,
          dist: this.options.dist,
          signal: watchdog.signal,
          onDelta,
          onStart: () => Object.assign(progress, { started: true }),
          onPiece(piece) {
            watchdog.progress();
            limit.count(piece);
          },
        });
        if (!reply) return { failure: brokenStream(endpoint) };
        return { reply: model.baseUrl ? reply : { ...reply, baseUrl: endpoint.address } };
      });
    } catch (error) {
      if (watchdog.cancelled) return { cancelled: true };
      return { failure: this.explain(error, model, watchdog, progress) };
    }
  }

  /** Tries an address that the user is setting up, with a key that is not stored yet. No model runs. */
  async check(model: ModelSettings, key: string | undefined): Promise<ServerCheck> {
    const { modelsPath, callPath } = this.service;
    const listing = await this.lookUp(model, key, modelsPath, {}, async (response) =>
      modelIds(await readJson(response)),
    );
    if (isObstacle(listing.failure)) return { models: [], obstacle: listing.failure };
    // Some servers list their models to anyone. They look at a call's key before they find that it is empty.
    const call = await this.lookUp(model, key, callPath, { method: 'POST', body: '{}' }, async ({ body }) =>
      body?.cancel(),
    );
    const isRefused = isObstacle(call.failure) || call.failure?.kind === 'access_denied';
    return {
      models: listing.answer ?? [],
      whyUnlisted: listing.failure?.message,
      ...(isRefused && { obstacle: call.failure }),
    };
  }

  async dispose(): Promise<void> {
    this.watchdogs.cancelAll();
  }

  private async lookUp<Answer>(
    model: ModelSettings,
    key: string | undefined,
    path: string,
    init: RequestInit,
    read: (response: Response) => Promise<Answer>,
  ): Promise<{ answer?: Answer; failure?: ModelFailure }> {
    const watchdog = this.watchdogs.forLookup(model);
    const progress: Progress = { started: false };
    try {
      return await watchdog.run(async () => {
        progress.endpoint = await resolveEndpoint(model, this.service.maker, { accepted: async () => ({ key }) });
        const headers = this.service.headers(progress.endpoint.key);
        const response = await fetchOk(progress.endpoint.address + path, { ...init, headers, signal: watchdog.signal });
        progress.started = true;
        return { answer: await read(response) };
      });
    } catch (error) {
      if (!watchdog.timedOut) return { failure: this.explain(error, model, watchdog, progress) };
      const cause = t`${this.addressOf(model)} did not answer within ${watchdog.seconds} s.`;
      return { failure: failure('unreachable', t`${cause} Check the server, then retry.`) };
    }
  }

  private async endpointToCall(model: ModelSettings): Promise<Endpoint> {
    this.service.check?.(model);
    const endpoint = await resolveEndpoint(model, this.service.maker, this.options.endpoints);
    if (model.id?.trim()) return endpoint;
    throw new ProviderError('wrong_model', t`No model is named. Set model.id to one that ${endpoint.address} serves.`);
  }

  private addressOf(model: ModelSettings): string {
    return addressOf(model, this.service.maker) ?? '';
  }

  private explain(
    error: unknown,
    model: ModelSettings,
    watchdog: Watchdog,
    { endpoint, started }: Progress,
  ): ModelFailure {
    if (error instanceof ProviderError) return error.failure;
    if (!endpoint) {
      const cause = watchdog.timedOut ? t`no answer within ${watchdog.seconds} s` : messageOf(error);
      const message = t`Your accepted addresses could not be read (${cause}). Unlock your keychain, then retry.`;
      return failure('provider_error', message);
    }
    if (watchdog.timedOut) return stalled(endpoint.address, watchdog.seconds, started);
    return callFailure(error, { endpoint, started, model, service: this.service });
  }
}

function isObstacle(found: ModelFailure | undefined): boolean {
  return found !== undefined && ['no_credentials', 'bad_credentials', 'unreachable'].includes(found.kind);
}

export function modelIds(listing: Json): string[] {
  // Ollama with no models answers `data: null`, and some gateways a bare array.
  const entries = isObject(listing) && listing.data !== undefined ? (listing.data ?? []) : listing;
  if (!Array.isArray(entries)) throw new WrongFormatError();
  const ids = entries.flatMap((entry) => (isObject(entry) && typeof entry.id === 'string' ? [entry.id] : []));
  return [...new Set(ids)].sort();
}
