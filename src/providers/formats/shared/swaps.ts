import { equalJson, isObject, type Json, type JsonObject } from '../../../base/json';
import { resultText, type ToolResult } from '../../../core/log/messages';
import type { ResultSwap } from '../../../core/ports/program';
import { objectsIn, textsIn } from './fields';
import type { ResultBlocks } from './request-parts';

/** What takes this result's place, with the parts of it that must stay. Undefined when nothing would change. */
export function swapFor(
  [{ toolResult }, ...others]: ResultBlocks,
  swaps: readonly ResultSwap[],
): { result: ToolResult; kept: JsonObject[] } | undefined {
  const { toolUseId, status, content } = toolResult;
  const { result } = swaps.find((swap) => swap.toolUseId === toolUseId && swap.text === resultText(toolResult)) ?? {};
  if (!result || (result.status === status && equalJson(result.content, content))) return undefined;
  return { result, kept: others.map(({ opaque }) => opaque.block) };
}

/** A copy with the entries of one list changed, or the very same object if none of them is. */
export function withEach(owner: JsonObject, key: string, change: (entry: JsonObject) => JsonObject): JsonObject {
  const list = owner[key];
  if (!Array.isArray(list)) return owner;
  const changed = list.map((entry): Json => (isObject(entry) ? change(entry) : entry));
  return changed.every((entry, at) => entry === list[at]) ? owner : { ...owner, [key]: changed };
}

/** Swaps the results that a program sent as the user's words. Every format holds those alike. */
export function swapTexts(body: JsonObject, swaps: readonly ResultSwap[]): JsonObject {
  const ofTexts = swaps.filter(({ after }) => after !== undefined);
  if (ofTexts.length === 0) return body;
  const key = body.messages ? 'messages' : 'input';
  const messages = objectsIn(body[key]);
  return withEach(body, key, (message) => {
    const before = textsIn(messages[messages.indexOf(message) - 1]?.content);
    const swapped = (text: Json | undefined): string | undefined => {
      const swap = ofTexts.find((each) => each.text === text && before.includes(each.after ?? ''));
      return swap && resultText(swap.result);
    };
    const content = swapped(message.content);
    if (content !== undefined) return { ...message, content };
    return withEach(message, 'content', (part) => {
      const text = swapped(part.text);
      return text === undefined ? part : { ...part, text };
    });
  });
}
