import type { Json } from './json';

/** The entries of agent.messages, in the shape of Bedrock's Converse API. */
export interface Message {
  role: 'user' | 'assistant';
  content: Block[];
}

export type Block =
  { text: string } | { toolUse: ToolUse } | { toolResult: ToolResult } | { reasoningContent: Reasoning };

export interface ToolUse {
  toolUseId: string;
  name: string;
  input: Json;
}

export interface ToolResult {
  toolUseId: string;
  status: 'success' | 'error';
  content: { text: string }[];
}

/** `redactedContent` is base64. */
export type Reasoning = { reasoningText: { text: string; signature?: string } } | { redactedContent: string };

export function textOf(content: readonly Block[]): string {
  return content.map((block) => ('text' in block ? block.text : '')).join('');
}

export function toolUsesOf(content: readonly Block[]): ToolUse[] {
  return content.flatMap((block) => ('toolUse' in block ? [block.toolUse] : []));
}
