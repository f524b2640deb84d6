import type { ContentBlock, RawContentBlockDelta, RawMessageStreamEvent } from '@anthropic-ai/sdk/resources/messages';
import { argumentsText, own } from '../../base/json';
import type { Delta, RawBlock, RawReply, Usage } from '../../core/ports/model';
import type { Exchange } from '../shared/remote-provider';

/** The others are Bedrock's words already. */
const stopReasons: Record<string, string> = {
  refusal: 'content_filtered',
  schema_enforcement_failed: 'malformed_tool_use',
};

type Counts = Partial<
  Record<'input_tokens' | 'output_tokens' | 'cache_read_input_tokens' | 'cache_creation_input_tokens', number | null>
>;

/** A block as it began, and what its deltas have added. */
interface Draft {
  start: ContentBlock;
  text: string;
  signature: string;
}

/** Gathers the events of a Messages stream into a reply. The SDK's own helper would guess at a call that was cut. */
export async function readMessage(
  events: AsyncIterable<RawMessageStreamEvent>,
  { onDelta, onPiece }: Exchange,
): Promise<RawReply | undefined> {
  const drafts = new Map<number, Draft>();
  const counts: Counts = {};
  let stopReason: string | null = null;
  let hasEnded = false;
  for await (const event of events) {
    onPiece(event);
    switch (event.type) {
      case 'message_start':
        updateCounts(counts, event.message.usage);
        break;
      case 'content_block_start':
        drafts.set(event.index, { start: event.content_block, text: '', signature: '' });
        if (event.content_block.type === 'tool_use') onDelta({ kind: 'call', name: event.content_block.name });
        break;
      case 'content_block_delta':
        extend(drafts.get(event.index), event.delta, onDelta);
        break;
      case 'message_delta':
        stopReason = event.delta.stop_reason ?? stopReason;
        updateCounts(counts, event.usage);
        break;
      case 'message_stop':
        hasEnded = true;
    }
  }
  if (!hasEnded || !stopReason) return undefined;
  const blocks = [...drafts.values()].flatMap(blocksOf);
  const usage = usageOf(counts);
  return { blocks, stopReason: own(stopReasons, stopReason) ?? stopReason, ...(usage && { usage }) };
}

/** Counts are totals so far, and one that has not changed is null. */
function updateCounts(counts: Counts, latest: Counts = {}): void {
  Object.assign(counts, Object.fromEntries(Object.entries(latest).filter(([, count]) => count !== null)));
}

function extend(draft: Draft | undefined, delta: RawContentBlockDelta, onDelta: (delta: Delta) => void): void {
  if (!draft) return;
  if (delta.type === 'signature_delta') draft.signature += delta.signature;
  if (delta.type === 'input_json_delta') draft.text += delta.partial_json;
  if (delta.type !== 'text_delta' && delta.type !== 'thinking_delta') return;
  const text = delta.type === 'text_delta' ? delta.text : delta.thinking;
  draft.text += text;
  if (text) onDelta({ kind: delta.type === 'text_delta' ? 'text' : 'reasoning', text });
}

function blocksOf({ start, text, signature }: Draft): RawBlock[] {
  switch (start.type) {
    case 'text':
      return [{ text: start.text + text }];
    case 'tool_use':
      return [{ toolCall: { id: start.id, name: start.name, json: text || argumentsText(start.input) } }];
    case 'thinking':
      return [
        {
          reasoningContent: { reasoningText: { text: start.thinking + text, signature: signature || start.signature } },
        },
      ];
    case 'redacted_thinking':
      return [{ reasoningContent: { redactedContent: start.data } }];
    default:
      return [];
  }
}

function usageOf(counts: Counts): Usage | undefined {
  const { input_tokens: inputTokens, output_tokens: outputTokens } = counts;
  const { cache_read_input_tokens: cacheReadTokens, cache_creation_input_tokens: cacheWriteTokens } = counts;
  if (typeof inputTokens !== 'number' || typeof outputTokens !== 'number') return undefined;
  return {
    inputTokens,
    outputTokens,
    ...(cacheReadTokens && { cacheReadTokens }),
    ...(cacheWriteTokens && { cacheWriteTokens }),
  };
}
