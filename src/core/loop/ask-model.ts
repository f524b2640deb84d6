import type { CallOptions, ModelFailure, ModelRequest, Provider, ProviderName, RawReply } from '../ports/model';

const firstWaitMs = 1000;
const longestWaitMs = 20_000;

export interface ModelPorts {
  providers: Record<ProviderName, Pick<Provider, 'call'>>;
  now(): number;
  /** Resolves early when the signal is aborted. */
  wait(ms: number, signal: AbortSignal): Promise<void>;
}

export interface AskOptions extends Partial<CallOptions> {
  signal: AbortSignal;
  /** Overrides the number of retries that the provider gives with a failure. */
  retries?: number;
  /** Called before each wait. */
  onRetry?(retry: { message: string; attempt: number; of: number; waitMs: number }): void;
}

/** `partial` is the text that had arrived. It is absent when the call was cancelled between two attempts. */
export type ModelAnswer =
  { reply: RawReply; ms: number } | { failure: ModelFailure; partial: string } | { cancelled: true; partial?: string };

/** Sends a request, and retries a failure as many times as its provider says. */
export async function askModel(request: ModelRequest, ports: ModelPorts, options: AskOptions): Promise<ModelAnswer> {
  const { signal, onSend, branch } = options;
  for (let attempt = 1; !signal.aborted; attempt++) {
    let partial = '';
    const onDelta: CallOptions['onDelta'] = (delta) => {
      if (delta.kind === 'text') partial += delta.text;
      options.onDelta?.(delta);
    };
    const began = ports.now();
    const outcome = await ports.providers[request.model.provider].call(request, { signal, onDelta, onSend, branch });
    if ('reply' in outcome) return { ...outcome, ms: Math.round(ports.now() - began) };
    if ('cancelled' in outcome) return { ...outcome, partial };
    const { retries = outcome.failure.retries } = options;
    if (attempt > retries) return { ...outcome, partial };
    const waitMs = Math.min(firstWaitMs * 2 ** (attempt - 1), longestWaitMs);
    options.onRetry?.({ message: outcome.failure.message, attempt, of: retries, waitMs });
    await ports.wait(waitMs, signal);
  }
  return { cancelled: true };
}
