import { isObject, type JsonObject } from '../../../base/json';
import { isSigned } from '../../../core/loop/signatures';
import type { RawBlock, RawReply } from '../../../core/ports/model';
import { claudeVersion } from '../../shared/claude';
import { argumentsObject, blocksFor, jsonBytes } from '../shared/reply-parts';
import type { WireCall } from '../wire-format';
import { frame } from './frames';
import { isStreamed, readSettings } from './request';

/** A block as Converse has it, and as ConverseStream does. */
interface Written {
  whole: JsonObject;
  start?: JsonObject;
  deltas: JsonObject[];
}

export function writeReply(call: WireCall, reply: RawReply): Uint8Array {
  // The program would send another model's reasoning back, and Claude would refuse it.
  const needsSignature = claudeVersion(readSettings(call).id) !== undefined;
  const blocks = blocksFor('converse', reply).filter(
    (block) => !(needsSignature && 'reasoningContent' in block && !isSigned(block)),
  );
  const hasCalls = blocks.some((block) => 'toolCall' in block);
  const stopReason = reply.stopReason === 'end_turn' && hasCalls ? 'tool_use' : reply.stopReason;
  const metadata = { usage: usageOf(reply), metrics: { latencyMs: 0 } };
  if (!isStreamed(call)) {
    const content = blocks.map((block) => written(block).whole);
    return jsonBytes({ output: { message: { role: 'assistant', content } }, stopReason, ...metadata });
  }
  return Buffer.concat([
    frame('event', 'messageStart', { role: 'assistant' }),
    ...blocks
      .map(written)
      .flatMap(({ start, deltas }, contentBlockIndex) => [
        ...(start ? [frame('event', 'contentBlockStart', { contentBlockIndex, start })] : []),
        ...deltas.map((delta) => frame('event', 'contentBlockDelta', { contentBlockIndex, delta })),
        frame('event', 'contentBlockStop', { contentBlockIndex }),
      ]),
    frame('event', 'messageStop', { stopReason }),
    frame('event', 'metadata', metadata),
  ]);
}

function written(block: RawBlock): Written {
  if ('text' in block) return { whole: { text: block.text }, deltas: [{ text: block.text }] };
  if ('opaque' in block) return writtenOpaque(block.opaque.block);
  if ('toolCall' in block) {
    const { id: toolUseId, name, json } = block.toolCall;
    return {
      whole: { toolUse: { toolUseId, name, input: argumentsObject(json) } },
      start: { toolUse: { toolUseId, name } },
      deltas: [{ toolUse: { input: json } }],
    };
  }
  const { reasoningContent } = block;
  if ('redactedContent' in reasoningContent) return { whole: { reasoningContent }, deltas: [{ reasoningContent }] };
  const { text, signature } = reasoningContent.reasoningText;
  return {
    whole: { reasoningContent: { reasoningText: { text, ...(signature && { signature }) } } },
    deltas: [{ reasoningContent: { text } }, ...(signature ? [{ reasoningContent: { signature } }] : [])],
  };
}

function writtenOpaque(whole: JsonObject): Written {
  if (isObject(whole.toolUse)) {
    const { input = {}, ...toolUse } = whole.toolUse;
    return { whole, start: { toolUse }, deltas: [{ toolUse: { input: JSON.stringify(input) } }] };
  }
  if (isObject(whole.toolResult)) {
    const { content = [], ...toolResult } = whole.toolResult;
    return { whole, start: { toolResult }, deltas: [{ toolResult: content }] };
  }
  if (!isObject(whole.image)) return { whole, start: whole, deltas: [] };
  const { source = {}, ...image } = whole.image;
  return { whole, start: { image }, deltas: [{ image: { source } }] };
}

function usageOf({ usage }: RawReply): JsonObject {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage ?? {};
  return {
    inputTokens,
    outputTokens,
    totalTokens: inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens,
    ...(cacheReadTokens > 0 && { cacheReadInputTokens: cacheReadTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteInputTokens: cacheWriteTokens }),
  };
}
