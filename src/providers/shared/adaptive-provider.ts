import { type JsonObject, sameJson } from '../../base/json';
import { imagesIn } from '../../core/log/images';
import type { Block } from '../../core/log/messages';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../core/ports/model';
import { leaveOutImages, refusesImages, withNewestImages } from './images';

/**
 * Wraps a provider so that each request has only settings that its model accepts. It applies the provider's own `fit`
 * first. When the service still refuses a setting, it retries without it and remembers that for the model.
 */
export class AdaptiveProvider implements Provider {
  private readonly learned = new Map<string, Partial<ModelSettings>>();
  /** Blocks that a service has refused, which are left out of later requests. */
  private readonly refusedReasoning = new WeakSet<Block>();
  /** By model, since another may take them. */
  private readonly refusedImages = new Map<string, WeakSet<Block>>();

  constructor(private readonly provider: Provider) {}

  obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    return this.provider.obstacle(model);
  }

  /** A setting that the user gave may be left out, and is never given another value. */
  fit(model: ModelSettings): ModelSettings {
    const learned = Object.entries(this.learned.get(keyOf(model)) ?? {});
    const changes = learned.filter(
      ([key, value]) => value === undefined || model[key as keyof ModelSettings] === undefined,
    );
    // Applied before `fit`, whose defaults can depend on them, and again after it, to replace those defaults.
    const changed = { ...model, ...Object.fromEntries(changes) };
    return { ...(this.provider.fit?.(changed) ?? changed), ...Object.fromEntries(changes) };
  }

  wire(request: ModelRequest): JsonObject {
    return this.provider.wire(this.adapt(request));
  }

  async call(request: ModelRequest, options: CallOptions): Promise<ModelOutcome> {
    const key = keyOf(request.model);
    for (let next = this.adapt(request); ; ) {
      const sent = next;
      const outcome = await this.provider.call(sent, options);
      if (!('failure' in outcome)) return outcome;
      const { instead, refusesReasoning } = outcome.failure;
      const blamesImage = refusesImages(outcome.failure, sent.model.id);
      if (!instead && !refusesReasoning && !blamesImage) return outcome;
      if (blamesImage) this.refuseImagesIn(sent);
      this.learned.set(key, { ...this.learned.get(key), ...instead });
      if (refusesReasoning) this.refuseReasoningIn(sent);
      next = this.adapt(request);
      if (sameJson(next, sent)) return outcome;
    }
  }

  dispose(): Promise<void> {
    return this.provider.dispose();
  }

  private refuseReasoningIn({ messages }: ModelRequest): void {
    for (const block of messages.flatMap(({ content }) => content))
      if ('reasoningContent' in block) this.refusedReasoning.add(block);
  }

  private refuseImagesIn({ model, messages }: ModelRequest): void {
    const refused = this.refusedImages.get(keyOf(model)) ?? new WeakSet();
    for (const image of messages.flatMap(({ content }) => imagesIn(content))) refused.add(image);
    this.refusedImages.set(keyOf(model), refused);
  }

  private adapt(request: ModelRequest): ModelRequest {
    const messages = request.messages.map(({ role, content }) => ({
      role,
      content: content.filter((block) => !this.refusedReasoning.has(block)),
    }));
    const refused = this.refusedImages.get(keyOf(request.model));
    const accepted = refused
      ? leaveOutImages(messages, 'the service refused it', (image) => refused.has(image))
      : messages;
    return { ...request, model: this.fit(request.model), messages: withNewestImages(accepted) };
  }
}

function keyOf({ id, baseUrl }: ModelSettings): string {
  return JSON.stringify([id, baseUrl]);
}
