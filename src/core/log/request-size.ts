import * as v from 'valibot';
import { memoByObject } from '../../base/memo';
import type { ModelRequest, Usage } from '../ports/model';
import { imagesIn } from './images';
import type { Block } from './messages';

/** The parts of a request, in characters. */
export const RequestSize = v.object({
  prompt: v.number(),
  tools: v.number(),
  history: v.number(),
  results: v.number(),
});
export type RequestSize = v.InferOutput<typeof RequestSize>;

export function sizeOf({ system = '', tools, toolChoice, messages }: ModelRequest): RequestSize {
  const size = { prompt: system.length, tools: 0, history: 0, results: 0 };
  if (tools.length > 0 && toolChoice !== 'none') size.tools = JSON.stringify(tools).length;
  for (const { content } of messages) {
    for (const block of content) size['toolResult' in block ? 'results' : 'history'] += lengthOfBlock(block);
  }
  return size;
}

/** Memoized, because every request repeats the blocks of the one before. */
const lengthOfBlock = memoByObject((block: Block): number => {
  if ('text' in block) return block.text.length;
  const images = imagesIn([block]);
  const base64 = images.reduce((sum, { image }) => sum + image.source.bytes.length, 0);
  return JSON.stringify(block).length - base64 + images.length * tokensPerImage * charactersPerToken;
});

/** All that the model read, cached or not. */
export function tokensRead({ inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }: Usage): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens;
}

export const charactersPerToken = 4;
/** Services scale an image down, so a large one costs about this much whatever its bytes. */
export const tokensPerImage = 1600;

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
