import type {
  ContentBlock,
  ContentBlockDelta,
  ConverseResponse,
  ConverseStreamOutput,
  TokenUsage,
} from '@aws-sdk/client-bedrock-runtime';
import { argumentsText } from '../../base/json';
import type { Delta, RawBlock, RawReply, Usage } from '../../core/ports/model';

/** What has come of one block. Only a call is announced by a start event. */
interface Draft {
  call?: { id: string; name: string; ranOnServer: boolean };
  json: string;
  text: string;
  reasoning?: string;
  signature?: string;
  redacted: Uint8Array[];
}

/** Gathers the events of a stream into a reply. */
export class ReplyBuilder {
  private readonly drafts = new Map<number, Draft>();
  private stopReason: string | undefined;
  private usage: Usage | undefined;

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  add({ contentBlockStart, contentBlockDelta, messageStop, metadata }: ConverseStreamOutput): void {
    const toolUse = contentBlockStart?.start?.toolUse;
    if (toolUse) {
      const call = {
        id: toolUse.toolUseId ?? '',
        name: toolUse.name ?? '',
        ranOnServer: toolUse.type === 'server_tool_use',
      };
      this.draft(contentBlockStart.contentBlockIndex).call = call;
      if (!call.ranOnServer) this.onDelta({ kind: 'call', name: call.name });
    }
    if (contentBlockDelta?.delta) this.extend(this.draft(contentBlockDelta.contentBlockIndex), contentBlockDelta.delta);
    if (messageStop) this.stopReason = messageStop.stopReason;
    if (metadata?.usage?.inputTokens !== undefined) this.usage = usageOf(metadata.usage);
  }

  /** Undefined until `messageStop`: a stream that ends between two events raises no error. */
  reply(): RawReply | undefined {
    if (this.stopReason === undefined) return undefined;
    const blocks = [...this.drafts].sort(([a], [b]) => a - b).flatMap(([, draft]) => [...blocksOf(draft)]);
    return { blocks, stopReason: this.stopReason, ...(this.usage && { usage: this.usage }) };
  }

  private extend(draft: Draft, { text, toolUse, reasoningContent: reasoning }: ContentBlockDelta): void {
    draft.json += toolUse?.input ?? '';
    if (text) {
      draft.text += text;
      this.onDelta({ kind: 'text', text });
    }
    if (reasoning?.text) {
      draft.reasoning = (draft.reasoning ?? '') + reasoning.text;
      this.onDelta({ kind: 'reasoning', text: reasoning.text });
    }
    if (reasoning?.signature) draft.signature = (draft.signature ?? '') + reasoning.signature;
    if (reasoning?.redactedContent) draft.redacted.push(reasoning.redactedContent);
  }

  private draft(index = 0): Draft {
    const draft = this.drafts.get(index) ?? { json: '', text: '', redacted: [] };
    this.drafts.set(index, draft);
    return draft;
  }
}

/** A whole Converse response as the events that would have streamed it, so that one decoder serves both. */
export function* eventsOf({ output, stopReason, usage, metrics }: ConverseResponse): Iterable<ConverseStreamOutput> {
  for (const [contentBlockIndex, block] of (output?.message?.content ?? []).entries()) {
    if (block.toolUse) yield { contentBlockStart: { contentBlockIndex, start: { toolUse: block.toolUse } } };
    for (const delta of deltasOf(block)) yield { contentBlockDelta: { contentBlockIndex, delta } };
  }
  yield { messageStop: { stopReason } };
  yield { metadata: { usage, metrics } };
}

function* deltasOf({ text, toolUse, reasoningContent }: ContentBlock): Iterable<ContentBlockDelta> {
  const { reasoningText, redactedContent } = reasoningContent ?? {};
  if (text) yield { text };
  if (toolUse) yield { toolUse: { input: argumentsText(toolUse.input) } };
  if (reasoningText?.text) yield { reasoningContent: { text: reasoningText.text } };
  if (reasoningText?.signature) yield { reasoningContent: { signature: reasoningText.signature } };
  if (redactedContent) yield { reasoningContent: { redactedContent } };
}

function* blocksOf({ call, json, text, reasoning, signature, redacted }: Draft): Iterable<RawBlock> {
  if (reasoning || signature) {
    yield { reasoningContent: { reasoningText: { text: reasoning ?? '', ...(signature && { signature }) } } };
  }
  if (redacted.length > 0) yield { reasoningContent: { redactedContent: Buffer.concat(redacted).toString('base64') } };
  if (text) yield { text };
  if (call && !call.ranOnServer) yield { toolCall: { id: call.id, name: call.name, json } };
}

function usageOf({ inputTokens, outputTokens, cacheReadInputTokens, cacheWriteInputTokens }: TokenUsage): Usage {
  return {
    inputTokens: inputTokens ?? 0,
    outputTokens: outputTokens ?? 0,
    ...(cacheReadInputTokens ? { cacheReadTokens: cacheReadInputTokens } : {}),
    ...(cacheWriteInputTokens ? { cacheWriteTokens: cacheWriteInputTokens } : {}),
  };
}
