import { messageOf } from '../../../base/errors';
import { isObject, type Json, type JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { ModelFailure, ModelOutcome, ModelRequest, ModelSettings } from '../../../core/ports/model';
import type { Endpoints } from '../accepted-endpoints';
import { failure, ProviderError, stalled } from '../failure';
import { type Attempt, type Exchange, RemoteProvider } from '../remote-provider';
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

/** The provider for any `Service`. It adds the address, key and failures. */
export class HttpProvider extends RemoteProvider<Endpoint> {
  constructor(
    private readonly service: Service,
    private readonly options: HttpOptions,
  ) {
    super();
  }

  fit(model: ModelSettings): ModelSettings {
    return this.service.fit(model, this.addressOf(model));
  }

  wire(request: ModelRequest): JsonObject {
    return this.service.wire(request, this.addressOf(request.model));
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

  protected async resolve(model: ModelSettings): Promise<Endpoint> {
    this.service.check?.(model);
    const endpoint = await resolveEndpoint(model, this.service.maker, this.options.endpoints);
    if (model.id?.trim()) return endpoint;
    throw new ProviderError('wrong_model', t`No model is named. Set model.id to one that ${endpoint.address} serves.`);
  }

  protected async send(
    endpoint: Endpoint,
    body: JsonObject,
    request: ModelRequest,
    exchange: Exchange,
  ): Promise<ModelOutcome> {
    const reply = await this.service.send(body, request, { ...exchange, endpoint, dist: this.options.dist });
    if (!reply) return { failure: brokenStream(endpoint) };
    return { reply: request.model.baseUrl ? reply : { ...reply, baseUrl: endpoint.address } };
  }

  protected explain(error: unknown, { model, watchdog, target: endpoint, started }: Attempt<Endpoint>): ModelFailure {
    if (!endpoint) {
      const cause = watchdog.timedOut ? t`no answer within ${watchdog.seconds} s` : messageOf(error);
      const message = t`Your accepted addresses could not be read (${cause}). Unlock your keychain, then retry.`;
      return failure('provider_error', message);
    }
    if (watchdog.timedOut) return stalled(endpoint.address, watchdog.seconds, started);
    return callFailure(error, { endpoint, started, model, service: this.service });
  }

  private async lookUp<Answer>(
    model: ModelSettings,
    key: string | undefined,
    path: string,
    init: RequestInit,
    read: (response: Response) => Promise<Answer>,
  ): Promise<{ answer?: Answer; failure?: ModelFailure }> {
    const attempt = this.startLookup(model);
    const { watchdog } = attempt;
    try {
      return await watchdog.run(async () => {
        attempt.target = await resolveEndpoint(model, this.service.maker, { accepted: async () => ({ key }) });
        const headers = this.service.headers(attempt.target.key);
        const response = await fetchOk(attempt.target.address + path, { ...init, headers, signal: watchdog.signal });
        attempt.started = true;
        return { answer: await read(response) };
      });
    } catch (error) {
      if (!watchdog.timedOut) return { failure: this.failureOf(error, attempt) };
      const cause = t`${this.addressOf(model)} did not answer within ${watchdog.seconds} s.`;
      return { failure: failure('unreachable', t`${cause} Check the server, then retry.`) };
    }
  }

  private addressOf(model: ModelSettings): string {
    return addressOf(model, this.service.maker) ?? '';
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
