import { isObject, type Json } from '../../base/json';
import type { Usage } from '../../core/ports/model';

/** From either API's counts, whose input includes the cached tokens. Undefined when the server did not count. */
export function usageOf(usage: Json | undefined): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const prompt = countOf(usage.prompt_tokens ?? usage.input_tokens);
  const outputTokens = countOf(usage.completion_tokens ?? usage.output_tokens);
  // No prompt is empty, so zero is no count.
  if (!prompt || outputTokens === undefined) return undefined;
  const details = [usage.prompt_tokens_details, usage.input_tokens_details].find(isObject) ?? {};
  const cacheReadTokens = Math.min(countOf(details.cached_tokens) ?? 0, prompt);
  const cacheWriteTokens = Math.min(countOf(details.cache_write_tokens) ?? 0, prompt - cacheReadTokens);
  return {
    inputTokens: prompt - cacheReadTokens - cacheWriteTokens,
    outputTokens,
    ...(cacheReadTokens > 0 && { cacheReadTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
  };
}

function countOf(value: Json | undefined): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}
