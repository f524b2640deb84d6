import { type Json, type JsonObject, objectIn } from '../../../base/json';
import type { ToolChoice, Usage } from '../../../core/ports/model';
import { stringIn } from './fields';

/* What chat completions and Responses have in common. Chat nests the fields that Responses has flat. */

export function isSystemRole(role: Json | undefined): boolean {
  return role === 'system' || role === 'developer';
}

export function toolChoiceOf(choice: Json | undefined): ToolChoice {
  if (choice === 'none' || choice === 'required') return choice;
  const { type, function: named = choice, allowed_tools: allowed = choice } = objectIn(choice);
  if (type === 'function') return { tool: stringIn(objectIn(named).name) };
  return objectIn(allowed).mode === 'required' ? 'required' : 'auto';
}

export function outputSchemaOf(format: Json | undefined): Json | undefined {
  const { type, json_schema: described = format } = objectIn(format);
  return type === 'json_object' ? { type: 'object' } : objectIn(described).schema;
}

/** OpenAI counts cached tokens as input. */
export function countsOf(usage: Usage | undefined): { input: number; output: number; inputDetails: JsonObject } {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage ?? {};
  return {
    input: inputTokens + cacheReadTokens + cacheWriteTokens,
    output: outputTokens,
    inputDetails: { cached_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens },
  };
}

export function errorOf(message: string): JsonObject {
  return { message, type: 'invalid_request_error', param: null, code: 'invalid_request_error' };
}
