import type {
  ContentBlock,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from '@anthropic-ai/sdk/resources/messages';
import { argumentsText, type JsonObject, own, parseExactJson } from '../../base/json';
import type { Delta, RawBlock, RawReply, Usage } from '../../core/ports/model';
import { withoutOpaque } from '../shared/opaque';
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
export class MessageBuilder {
  id = '';
  private readonly drafts = new Map<number, Draft>();
  private readonly counts: Counts = {};
  private stopReason: string | null = null;
  private hasEnded = false;

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  get hasStopped(): boolean {
    return this.hasEnded || this.stopReason !== null;
  }

  add(event: RawMessageStreamEvent): void {
    switch (event.type) {
      case 'message_start':
        this.id = event.message.id;
        updateCounts(this.counts, event.message.usage);
        break;
      case 'content_block_start':
        this.start(event.index, event.content_block);
        break;
      case 'content_block_delta':
        extend(this.drafts.get(event.index), event.delta, this.onDelta);
        break;
      case 'message_delta':
        this.stopReason = event.delta.stop_reason ?? this.stopReason;
        updateCounts(this.counts, event.usage);
        break;
      case 'message_stop':
        this.hasEnded = true;
    }
  }

  /** Undefined until `message_stop`. */
  finish(): RawReply | undefined {
    const { stopReason } = this;
    if (!this.hasEnded || !stopReason) return undefined;
    const blocks = [...this.drafts.values()].map(blockOf);
    const usage = usageOf(this.counts);
    return { blocks, stopReason: own(stopReasons, stopReason) ?? stopReason, ...(usage && { usage }) };
  }

  private start(index: number, block: ContentBlock): void {
    this.drafts.set(index, { start: block, text: '', signature: '' });
    if (block.type === 'tool_use') this.onDelta({ kind: 'call', name: block.name });
  }
}

export async function readMessage(
  events: AsyncIterable<RawMessageStreamEvent>,
  { onDelta, onPiece }: Exchange,
): Promise<RawReply | undefined> {
  const builder = new MessageBuilder(onDelta);
  for await (const event of events) {
    onPiece(event);
    builder.add(event);
  }
  return withoutOpaque(builder.finish());
}

/** A whole message as the events that would have streamed it, so that one decoder serves both. */
export function* eventsOf(message: Message): Iterable<RawMessageStreamEvent> {
  yield { type: 'message_start', message: message };
  for (const [index, content_block] of message.content.entries())
    yield { type: 'content_block_start', index, content_block };
  yield { type: 'message_delta', delta: message, usage: message.usage };
  yield { type: 'message_stop' };
}

/** Counts are totals so far, and one that has not changed is null. */
function updateCounts(counts: Counts, latest: Counts = {}): void {
  Object.assign(counts, Object.fromEntries(Object.entries(latest).filter(([, count]) => count !== null)));
}

function extend(draft: Draft | undefined, delta: RawContentBlockDelta, onDelta: (delta: Delta) => void): void {
  if (!draft) return;
  if (delta.type === 'signature_delta') draft.signature += delta.signature;
  if (delta.type === 'input_json_delta') draft.text += delta.partial_json;
  if ((delta.type as string) === 'compaction_delta')
    draft.start = { ...draft.start, ...delta, type: draft.start.type } as ContentBlock;
  if (delta.type !== 'text_delta' && delta.type !== 'thinking_delta') return;
  const text = delta.type === 'text_delta' ? delta.text : delta.thinking;
  draft.text += text;
  if (text) onDelta({ kind: delta.type === 'text_delta' ? 'text' : 'reasoning', text });
}

function blockOf({ start, text, signature }: Draft): RawBlock {
  switch (start.type) {
    case 'text':
      return { text: start.text + text };
    case 'tool_use':
      return { toolCall: { id: start.id, name: start.name, json: text || argumentsText(start.input) } };
    case 'thinking':
      return {
        reasoningContent: { reasoningText: { text: start.thinking + text, signature: signature || start.signature } },
      };
    case 'redacted_thinking':
      return { reasoningContent: { redactedContent: start.data } };
    default: {
      const block = { ...(start as unknown as JsonObject), ...(text && { input: parseExactJson(text) ?? {} }) };
      return { opaque: { api: 'messages', block } };
    }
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
