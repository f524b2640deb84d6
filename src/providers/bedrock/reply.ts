import type {
  ContentBlock,
  ContentBlockDelta,
  ContentBlockStart,
  ConverseResponse,
  ConverseStreamOutput,
  TokenUsage,
} from '@aws-sdk/client-bedrock-runtime';
import { argumentsText, isObject, type JsonObject, parseExactJson } from '../../base/json';
import type { Delta, RawBlock, RawReply, Usage } from '../../core/ports/model';

/** What has come of one block. Text and reasoning have no start event. */
interface Draft {
  call?: { id: string; name: string };
  /** The start of any other announced block, such as a tool that the service ran, and its deltas. */
  other?: { start: ContentBlockStart; deltas: ContentBlockDelta[] };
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

  get hasStopped(): boolean {
    return this.stopReason !== undefined;
  }

  add({ contentBlockStart, contentBlockDelta, messageStop, metadata }: ConverseStreamOutput): void {
    if (contentBlockStart?.start) this.start(this.draft(contentBlockStart.contentBlockIndex), contentBlockStart.start);
    if (contentBlockDelta?.delta) this.extend(this.draft(contentBlockDelta.contentBlockIndex), contentBlockDelta.delta);
    if (messageStop) this.stopReason = messageStop.stopReason;
    if (metadata?.usage?.inputTokens !== undefined) this.usage = usageOf(metadata.usage);
  }

  /** Undefined until `messageStop`: a stream that ends between two events raises no error. */
  finish(): RawReply | undefined {
    if (this.stopReason === undefined) return undefined;
    const blocks = [...this.drafts].sort(([a], [b]) => a - b).flatMap(([, draft]) => [...blocksOf(draft)]);
    return { blocks, stopReason: this.stopReason, ...(this.usage && { usage: this.usage }) };
  }

  private start(draft: Draft, start: ContentBlockStart): void {
    const { toolUse } = start;
    if (toolUse && toolUse.type !== 'server_tool_use') {
      draft.call = { id: toolUse.toolUseId ?? '', name: toolUse.name ?? '' };
      this.onDelta({ kind: 'call', name: draft.call.name });
    } else if (Object.values(start).some(isObject)) draft.other = { start, deltas: [] };
  }

  private extend(draft: Draft, delta: ContentBlockDelta): void {
    const { text, toolUse, reasoningContent: reasoning } = delta;
    draft.other?.deltas.push(delta);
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
    if (block.text === undefined && !block.reasoningContent)
      yield { contentBlockStart: { contentBlockIndex, start: block as ContentBlockStart } };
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

function* blocksOf({ call, other, json, text, reasoning, signature, redacted }: Draft): Iterable<RawBlock> {
  if (reasoning || signature) {
    yield { reasoningContent: { reasoningText: { text: reasoning ?? '', ...(signature && { signature }) } } };
  }
  if (redacted.length > 0) yield { reasoningContent: { redactedContent: Buffer.concat(redacted).toString('base64') } };
  if (text) yield { text };
  if (call) yield { toolCall: { ...call, json } };
  if (other) yield { opaque: { api: 'converse', block: wholeBlock(other.start, other.deltas, json) as JsonObject } };
}

/** The block as Converse has it when it does not stream. */
function wholeBlock(start: ContentBlockStart, deltas: ContentBlockDelta[], json: string): object {
  if (start.toolUse) return { toolUse: { ...start.toolUse, input: parseExactJson(json) ?? {} } };
  if (deltas.length === 0) return start;
  if (start.toolResult)
    return { toolResult: { ...start.toolResult, content: deltas.flatMap(({ toolResult }) => toolResult ?? []) } };
  const pieces = deltas.flatMap(({ image }) => image?.source?.bytes ?? []);
  const source = pieces.length > 0 ? { bytes: Buffer.concat(pieces).toString('base64') } : deltas[0]?.image?.source;
  return start.image ? { image: { ...start.image, ...(source && { source }) } } : start;
}

function usageOf({ inputTokens, outputTokens, cacheReadInputTokens, cacheWriteInputTokens }: TokenUsage): Usage {
  return {
    inputTokens: inputTokens ?? 0,
    outputTokens: outputTokens ?? 0,
    ...(cacheReadInputTokens ? { cacheReadTokens: cacheReadInputTokens } : {}),
    ...(cacheWriteInputTokens ? { cacheWriteTokens: cacheWriteInputTokens } : {}),
  };
}
