import type { ModelRequest, Usage } from './model';

/** The parts of a request, in characters. */
export interface RequestSize {
  prompt: number;
  tools: number;
  history: number;
  results: number;
}

export function sizeOf({ system = '', tools, toolChoice, messages }: ModelRequest): RequestSize {
  const size = { prompt: system.length, tools: 0, history: 0, results: 0 };
  if (tools.length > 0 && toolChoice !== 'none') size.tools = JSON.stringify(tools).length;
  for (const block of messages.flatMap((message) => message.content)) {
    size['toolResult' in block ? 'results' : 'history'] +=
      'text' in block ? block.text.length : JSON.stringify(block).length;
  }
  return size;
}

/** All that the model read, cached or not. */
export function tokensRead({ inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }: Usage): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens;
}

const charactersPerToken = 4;

export function lengthOf({ prompt, tools, history, results }: RequestSize): number {
  return prompt + tools + history + results;
}

/** For a provider that reports no usage. */
export function estimatedTokens(sent: RequestSize): number {
  return Math.ceil(lengthOf(sent) / charactersPerToken);
}

export function tokensSpent({ usage, sent }: { usage?: Usage; sent?: RequestSize }): number {
  if (usage) return tokensRead(usage) + usage.outputTokens;
  return sent ? estimatedTokens(sent) : 0;
}
