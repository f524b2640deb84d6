import * as v from 'valibot';
import { json, jsonObject, optionalText } from './schema-parts';

/** The entries of agent.messages, in the shape of Bedrock's Converse API. */
export interface Message {
  role: 'user' | 'assistant';
  content: Block[];
}

export type Block = ReplyBlock | ImageBlock | { toolResult: ToolResult };

export interface ToolResult {
  toolUseId: string;
  status: 'success' | 'error';
  content: ({ text: string } | ImageBlock)[];
}

/** `bytes` is base64. */
export const ImageBlock = v.object({
  image: v.object({ format: v.picklist(['png', 'jpeg', 'gif', 'webp']), source: v.object({ bytes: v.string() }) }),
});
export type ImageBlock = v.InferOutput<typeof ImageBlock>;

/** A block of a program's that Spotter has no shape for, such as a tool that the service ran, as its API had it. */
export const OpaqueBlock = v.object({
  opaque: v.object({ api: v.picklist(['converse', 'chat', 'responses', 'messages']), block: jsonObject }),
});
export type OpaqueBlock = v.InferOutput<typeof OpaqueBlock>;

/** OpenAI uses `phase` to tell commentary from the final answer, and needs it sent back. */
export const TextBlock = v.object({ text: v.string(), phase: optionalText });
export type TextBlock = v.InferOutput<typeof TextBlock>;

export const ToolUse = v.object({ toolUseId: v.string(), name: v.string(), input: json });
export type ToolUse = v.InferOutput<typeof ToolUse>;

/** `redactedContent` is base64. `replay` is what an OpenAI-style service needs back, in its own wire format. */
export const Reasoning = v.union([
  v.object({ reasoningText: v.object({ text: v.string(), signature: optionalText }), replay: v.optional(jsonObject) }),
  v.object({ redactedContent: v.string() }),
]);
export type Reasoning = v.InferOutput<typeof Reasoning>;

export const ReplyBlock = v.union([
  TextBlock,
  v.object({ toolUse: ToolUse }),
  v.object({ reasoningContent: Reasoning }),
  OpaqueBlock,
]);
export type ReplyBlock = v.InferOutput<typeof ReplyBlock>;

/** What a program sent with a question, besides its text. */
export const Attachment = v.union([ImageBlock, OpaqueBlock]);
export type Attachment = v.InferOutput<typeof Attachment>;

/** The message without the fields that only OpenAI-style services need back. */
export function inConverseShape({ role, content }: Message): Message {
  const plain = (block: Block): Block => {
    if ('text' in block) return { text: block.text };
    if (!('reasoningContent' in block && 'replay' in block.reasoningContent)) return block;
    return { reasoningContent: { reasoningText: block.reasoningContent.reasoningText } };
  };
  return { role, content: content.map(plain) };
}

export function textOf(content: readonly Block[]): string {
  return content.map((block) => ('text' in block ? block.text : '')).join('');
}

export function reasoningIn(content: readonly Block[]): Reasoning[] {
  return content.flatMap((block) => ('reasoningContent' in block ? [block.reasoningContent] : []));
}

/** The readable reasoning, without the redacted blocks. */
export function reasoningTextOf(content: readonly Block[]): string {
  return reasoningIn(content)
    .map((reasoning) => ('reasoningText' in reasoning ? reasoning.reasoningText.text : ''))
    .join('');
}

export function resultText({ content }: ToolResult): string {
  return content.flatMap((block) => ('text' in block ? block.text : [])).join('\n');
}

/** For a wire format with no status field, where only the words can say that the call failed. */
export function labelledText(result: ToolResult): string {
  const text = resultText(result);
  return result.status === 'error' && !/^error\b/i.test(text) ? `Error: ${text}` : text;
}

/** The tool that gave a result, from the message that called it. */
export function toolNameOf({ toolUseId }: ToolResult, calling: readonly Block[]): string {
  return toolUsesOf(calling).find((call) => call.toolUseId === toolUseId)?.name ?? '';
}

export function toolUsesOf(content: readonly Block[]): ToolUse[] {
  return content.flatMap((block) => ('toolUse' in block ? [block.toolUse] : []));
}
