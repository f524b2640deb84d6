import { setMaxListeners } from 'node:events';
import type { Endpoints } from '../../core/endpoints';
import { messageOf, UserError } from '../../core/errors';
import { isObject, type Json } from '../../core/json';
import { t } from '../../core/l10n';
import type { CallOptions, ModelFailure, ModelOutcome, ModelRequest, ModelSettings, Provider } from '../../core/model';
import { Failed } from '../bedrock/failed';
import { ReplyLimit } from '../reply-limit';
import { Watchdog } from '../watchdog';
import { type Endpoint, resolveEndpoint } from './endpoint';
import { brokenStream, callFailure, stalled } from './failures';
import { chunksOf, NotTheApi, readJson, send } from './http';
import { ReplyBuilder } from './reply';
import { type WireRequest, wireRequest } from './wire';

export interface OpenAiOptions {
  /** Without it, only the environment's address can be called. */
  endpoints?: Endpoints;
}

/** How far a request has got, which decides how its failure is worded. */
interface Progress {
  endpoint?: Endpoint;
  started: boolean;
}

/** A local server is silent while it loads the model and reads the prompt. */
const defaultIdleSeconds = 120;
const longestLookupSeconds = 10;

export class OpenAiProvider implements Provider {
  private readonly disposal = new AbortController();

  constructor(private readonly options: OpenAiOptions = {}) {
    // Every running call listens, and Node would warn about the eleventh.
    setMaxListeners(0, this.disposal.signal);
  }

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const watchdog = this.lookupWatchdog(model);
    try {
      await watchdog.run(() => this.endpointToCall(model));
      return undefined;
    } catch (error) {
      return explain(error, model, watchdog, { started: false });
    }
  }

  wire(request: ModelRequest): WireRequest {
    return wireRequest(request);
  }

  async call(request: ModelRequest, { signal, onDelta }: CallOptions): Promise<ModelOutcome> {
    const watchdog = new Watchdog(request.model.idleSeconds ?? defaultIdleSeconds, [signal, this.disposal.signal]);
    const builder = new ReplyBuilder(onDelta);
    const limit = new ReplyLimit();
    const progress: Progress = { started: false };
    try {
      return await watchdog.run(async (): Promise<ModelOutcome> => {
        progress.endpoint = await this.endpointToCall(request.model);
        watchdog.progress();
        const response = await send(progress.endpoint, '/chat/completions', watchdog.signal, this.wire(request));
        progress.started = true;
        // Only chunks count as progress, or keep-alive comments could hold a dead call open for ever.
        for await (const chunk of chunksOf(response)) {
          watchdog.progress();
          limit.count(chunk.choices);
          builder.add(chunk);
        }
        const reply = builder.reply();
        if (!reply) return { failure: brokenStream(progress.endpoint) };
        return { reply: request.model.baseUrl ? reply : { ...reply, baseUrl: progress.endpoint.address } };
      });
    } catch (error) {
      if (watchdog.cancelled) return { cancelled: true };
      return { failure: explain(error, request.model, watchdog, progress) };
    }
  }

  /** The ids that the model's address serves, sorted. `model.id` is not needed. Rejects with a UserError. */
  async listModels(model: ModelSettings): Promise<string[]> {
    const watchdog = this.lookupWatchdog(model);
    const progress: Progress = { started: false };
    try {
      return await watchdog.run(async () => {
        progress.endpoint = await resolveEndpoint(model, this.options.endpoints);
        const response = await send(progress.endpoint, '/models', watchdog.signal);
        progress.started = true;
        return modelIds(await readJson(response));
      });
    } catch (error) {
      if (watchdog.cancelled) throw new UserError(t`The list of models was cancelled.`);
      if (watchdog.timedOut && progress.endpoint) {
        const cause = t`${progress.endpoint.address} did not list its models within ${watchdog.seconds} s.`;
        throw new UserError(t`${cause} Check the server, then retry.`);
      }
      throw new UserError(explain(error, model, watchdog, progress).message);
    }
  }

  async dispose(): Promise<void> {
    this.disposal.abort();
  }

  private async endpointToCall(model: ModelSettings): Promise<Endpoint> {
    const endpoint = await resolveEndpoint(model, this.options.endpoints);
    if (model.id?.trim()) return endpoint;
    throw new Failed('wrong_model', t`No model is named. Set model.id to one that ${endpoint.address} serves.`);
  }

  private lookupWatchdog({ idleSeconds = longestLookupSeconds }: ModelSettings): Watchdog {
    return new Watchdog(Math.min(idleSeconds, longestLookupSeconds), [this.disposal.signal]);
  }
}

function explain(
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
  const context = { endpoint, started, modelId: model.id ?? '' };
  return watchdog.timedOut ? stalled(watchdog.seconds, context) : callFailure(error, context);
}

function modelIds(listing: Json): string[] {
  // Ollama with no models answers `data: null`, and some gateways a bare array.
  const entries = isObject(listing) && listing.data !== undefined ? (listing.data ?? []) : listing;
  if (!Array.isArray(entries)) throw new NotTheApi();
  const ids = entries.flatMap((entry) => (isObject(entry) && typeof entry.id === 'string' ? [entry.id] : []));
  return [...new Set(ids)].sort();
}
