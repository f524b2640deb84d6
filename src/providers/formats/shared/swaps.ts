import { equalJson, isObject, type Json, type JsonObject } from '../../../base/json';
import { resultText, type ToolResult } from '../../../core/log/messages';
import type { ResultSwap } from '../../../core/ports/program';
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
