import type { Json, JsonObject } from '../../core/json';
import type { Language } from '../../core/l10n';
import type { Delta, FailureKind, ModelFailure, ModelOutcome } from '../../core/model';

/** The history in node-llama-cpp's shape, where a call and its result are one item of the model's turn. */
export type HistoryItem =
  { type: 'system'; text: string } | { type: 'user'; text: string } | { type: 'model'; response: ResponseItem[] };

export type ResponseItem =
  | string
  | { type: 'segment'; segmentType: 'thought'; text: string; ended: true }
  | { type: 'functionCall'; name: string; params: Json; result: string; startsNewChunk: boolean };

export type LocalTool = { name: string; description?: string; input: JsonObject };

export type LocalRequest = {
  contextTokens: number;
  history: HistoryItem[];
  /** The tools that the prompt describes. */
  tools: LocalTool[];
  /** The names of those that the grammar lets the model call. */
  callable: string[];
  mustCall: boolean;
  maxTokens: number;
  temperature?: number;
  topP?: number;
  stopSequences?: string[];
};

/** The child takes one call at a time, and answers each with exactly one outcome. */
export type ToChild = { call: LocalRequest; file: string; language?: Language } | { cancel: true };

/** `working` is a sign of life while there is nothing to show. */
export type FromChild = { delta: Delta } | { working: true } | { outcome: ModelOutcome };

export function failure(kind: FailureKind, message: string): ModelFailure {
  return { kind, message, retries: 0 };
}
