import type { ContentBlock, RawContentBlockDelta, RawMessageStreamEvent } from '@anthropic-ai/sdk/resources/messages';
import { argumentsText, own } from '../../base/json';
import type { Delta, RawBlock, RawReply, Usage } from '../../core/ports/model';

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
export class MessageReplyBuilder {
  private readonly drafts = new Map<number, Draft>();
  private counts: Counts = {};
  private stopReason: string | null = null;
  private hasEnded = false;

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  add(event: RawMessageStreamEvent): void {
    switch (event.type) {
      case 'message_start':
        this.count(event.message.usage);
        break;
      case 'content_block_start':
        this.drafts.set(event.index, { start: event.content_block, text: '', signature: '' });
        if (event.content_block.type === 'tool_use') this.onDelta({ kind: 'call', name: event.content_block.name });
        break;
      case 'content_block_delta':
        this.extend(this.drafts.get(event.index), event.delta);
        break;
      case 'message_delta':
        this.stopReason = event.delta.stop_reason ?? this.stopReason;
        this.count(event.usage);
        break;
      case 'message_stop':
        this.hasEnded = true;
    }
  }

  finish(): RawReply | undefined {
    if (!this.hasEnded || !this.stopReason) return undefined;
    const usage = usageOf(this.counts);
    return {
      blocks: [...this.drafts.values()].flatMap(blocksOf),
      stopReason: own(stopReasons, this.stopReason) ?? this.stopReason,
      ...(usage && { usage }),
    };
  }

  /** Counts are totals so far, and one that has not changed is null. */
  private count(counts: Counts = {}): void {
    this.counts = {
      ...this.counts,
      ...Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== null)),
    };
  }

  private extend(draft: Draft | undefined, delta: RawContentBlockDelta): void {
    if (!draft) return;
    if (delta.type === 'signature_delta') draft.signature += delta.signature;
    if (delta.type === 'input_json_delta') draft.text += delta.partial_json;
    if (delta.type !== 'text_delta' && delta.type !== 'thinking_delta') return;
    const text = delta.type === 'text_delta' ? delta.text : delta.thinking;
    draft.text += text;
    if (text) this.onDelta({ kind: delta.type === 'text_delta' ? 'text' : 'reasoning', text });
  }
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
