import { setMaxListeners } from 'node:events';
import { messageOf } from '../../base/errors';
import { isObject, type Json, type JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../core/ports/model';
import type { Endpoints } from '../endpoints';
import { Failed } from '../failed';
import { ReplyLimit } from '../reply-limit';
import { Watchdog } from '../watchdog';
import { addressOf, type Endpoint, resolveEndpoint } from './endpoint';
import { brokenStream, callFailure, stalled } from './failures';
import { fetchOk, NotTheApi, readJson } from './fetching';
import type { Service } from './service';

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

/** A hosted model can think for minutes and send nothing, and a local one reads its prompt in silence. */
const defaultIdleSeconds = 300;
const longestLookupSeconds = 10;

/** All that the `openai` and `anthropic` providers share: whose address and key, how long to wait, and what went wrong. */
export class HttpProvider implements Provider {
  private readonly disposal = new AbortController();

  constructor(
    private readonly service: Service,
    private readonly options: HttpOptions,
  ) {
    // Every running call listens, and Node would warn about the eleventh.
    setMaxListeners(0, this.disposal.signal);
  }

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const watchdog = this.lookupWatchdog(model);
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
    const watchdog = new Watchdog(model.idleSeconds ?? defaultIdleSeconds, [signal, this.disposal.signal]);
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
    this.disposal.abort();
  }

  private async lookUp<Answer>(
    model: ModelSettings,
    key: string | undefined,
    path: string,
    init: RequestInit,
    read: (response: Response) => Promise<Answer>,
  ): Promise<{ answer?: Answer; failure?: ModelFailure }> {
    const watchdog = this.lookupWatchdog(model);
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
      return { failure: { kind: 'unreachable', message: t`${cause} Check the server, then retry.`, retries: 0 } };
    }
  }

  private async endpointToCall(model: ModelSettings): Promise<Endpoint> {
    this.service.check?.(model);
    const endpoint = await resolveEndpoint(model, this.service.maker, this.options.endpoints);
    if (model.id?.trim()) return endpoint;
    throw new Failed('wrong_model', t`No model is named. Set model.id to one that ${endpoint.address} serves.`);
  }

  private lookupWatchdog({ idleSeconds = longestLookupSeconds }: ModelSettings): Watchdog {
    return new Watchdog(Math.min(idleSeconds, longestLookupSeconds), [this.disposal.signal]);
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
    if (error instanceof Failed) return error.failure;
    if (!endpoint) {
      const cause = watchdog.timedOut ? t`no answer within ${watchdog.seconds} s` : messageOf(error);
      const message = t`Your accepted addresses could not be read (${cause}). Unlock your keychain, then retry.`;
      return { kind: 'provider_error', message, retries: 0 };
    }
    const context = { endpoint, started, model, service: this.service };
    return watchdog.timedOut ? stalled(watchdog.seconds, context) : callFailure(error, context);
  }
}

function isObstacle(failure: ModelFailure | undefined): boolean {
  return failure !== undefined && ['no_credentials', 'bad_credentials', 'unreachable'].includes(failure.kind);
}

export function modelIds(listing: Json): string[] {
  // Ollama with no models answers `data: null`, and some gateways a bare array.
  const entries = isObject(listing) && listing.data !== undefined ? (listing.data ?? []) : listing;
  if (!Array.isArray(entries)) throw new NotTheApi();
  const ids = entries.flatMap((entry) => (isObject(entry) && typeof entry.id === 'string' ? [entry.id] : []));
  return [...new Set(ids)].sort();
}
