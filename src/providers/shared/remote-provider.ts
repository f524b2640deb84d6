import { setMaxListeners } from 'node:events';
import type { JsonObject } from '../../base/json';
import { Watchdog } from '../../base/workers/watchdog';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../core/ports/model';
import { ProviderError } from './failure';
import { ReplyLimit } from './reply-limit';

/** A hosted model can think for minutes and send nothing, and a local server reads its prompt in silence. */
export const defaultIdleSeconds = 300;
/** For a request that runs no model, such as one for credentials or for a list of models. */
export const lookupSeconds = 10;

/** What sending a request needs in order to report its progress. */
export interface Exchange extends Pick<CallOptions, 'signal' | 'onDelta'> {
  /** The server has begun a successful response. */
  onStart(): void;
  /** Restarts the idle timer and counts the piece towards the limit on size. Throws once the call has been ended. */
  onPiece(piece?: unknown): void;
}

/** How far a request has got, which decides how its failure is worded. */
export interface Attempt<Target> {
  model: ModelSettings;
  watchdog: Watchdog;
  target?: Target;
  started: boolean;
}

/** The time limits and cancellation of a provider that calls a service. `Target` is where a call goes, and as whom. */
export abstract class RemoteProvider<Target, Body extends JsonObject = JsonObject> implements Provider {
  private readonly disposal = new AbortController();

  constructor() {
    // Every running call listens, and Node would warn about the eleventh.
    setMaxListeners(0, this.disposal.signal);
  }

  abstract wire(request: ModelRequest): Body;
  protected abstract resolve(model: ModelSettings): Promise<Target>;
  protected abstract send(target: Target, body: Body, request: ModelRequest, exchange: Exchange): Promise<ModelOutcome>;
  /** Words any error but a `ProviderError`. */
  protected abstract explain(error: unknown, attempt: Attempt<Target>): ModelFailure;

  obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const attempt = this.startLookup(model);
    return attempt.watchdog
      .run(() => this.resolve(model))
      .then(
        () => undefined,
        (error: unknown) => this.failureOf(error, attempt),
      );
  }

  async call(request: ModelRequest, { signal, onDelta, onSend }: CallOptions): Promise<ModelOutcome> {
    const { model } = request;
    const watchdog = new Watchdog(model.idleSeconds ?? defaultIdleSeconds, [signal, this.disposal.signal]);
    const attempt: Attempt<Target> = { model, watchdog, started: false };
    const limit = new ReplyLimit();
    try {
      return await watchdog.run(async () => {
        attempt.target = await this.resolve(model);
        watchdog.progress();
        const body = this.wire(request);
        onSend?.(body, model);
        return this.send(attempt.target, body, request, {
          signal: watchdog.signal,
          onDelta,
          onStart: () => Object.assign(attempt, { started: true }),
          onPiece(piece) {
            watchdog.progress();
            limit.count(piece);
          },
        });
      });
    } catch (error) {
      // Frees the connection of a stream that was left half read.
      watchdog.abort();
      return watchdog.cancelled ? { cancelled: true } : { failure: this.failureOf(error, attempt) };
    }
  }

  async dispose(): Promise<void> {
    this.disposal.abort();
  }

  protected startLookup(model: ModelSettings): Attempt<Target> {
    const seconds = Math.min(model.idleSeconds ?? lookupSeconds, lookupSeconds);
    return { model, watchdog: new Watchdog(seconds, [this.disposal.signal]), started: false };
  }

  protected failureOf(error: unknown, attempt: Attempt<Target>): ModelFailure {
    return error instanceof ProviderError ? error.failure : this.explain(error, attempt);
  }
}
