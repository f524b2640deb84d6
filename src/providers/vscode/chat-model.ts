import type { Json } from '../../base/json';
import type { WirePart, WireRequest } from './wire';

/** One of the editor's models, with none of the editor's classes in it. */
export interface ChatModel {
  id: string;
  vendor: string;
  family: string;
  name: string;
  maxInputTokens: number;
  takesImages?: boolean;
  /** Whether `send` may first wait for the user's answer to the editor's consent dialog. */
  needsConsent(): boolean;
  /** An undefined part is one of a kind that Spotter does not know. It still shows that the model is at work. */
  send(request: WireRequest, signal: AbortSignal): Promise<AsyncIterable<ReplyPart | undefined>>;
  countTokens(text: string): Promise<number>;
}

/** `usage` is Copilot's own addition, in the shape of OpenAI's. */
export type ReplyPart =
  Exclude<WirePart, { type: 'toolResult' | 'image' }> | { type: 'usage'; usage: Json | undefined };

/** An id comes before a family, which several models can share. With no name, it is the first there is. */
export function findModel(models: ChatModel[], name: string | undefined): ChatModel | undefined {
  if (!name) return models[0];
  return (
    models.find(({ vendor, id }) => name === id || name === `${vendor}/${id}`) ??
    models.find(({ vendor, family }) => name === family || name === `${vendor}/${family}`)
  );
}

/** A name that finds this model and no other. Two vendors can use one id. */
export function nameOf(model: ChatModel, models: ChatModel[]): string {
  return models.some((other) => other !== model && other.id === model.id) ? `${model.vendor}/${model.id}` : model.id;
}
