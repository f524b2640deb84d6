import type { Json, JsonObject } from '../../base/json';
import type { ImageBlock, Reasoning, ToolResult } from '../../core/log/messages';

export type CachePoint = { cachePoint: { type: 'default' } };

export type WireBlock =
  | { text: string }
  | { toolUse: { toolUseId: string; name: string; input: Json } }
  | { toolResult: { toolUseId: string; status?: 'success' | 'error'; content: ToolResult['content'] } }
  | ImageBlock
  | { reasoningContent: Reasoning }
  | CachePoint;
export type WireMessage = { role: 'user' | 'assistant'; content: WireBlock[] };

type Empty = Record<string, never>;
export type WireToolChoice = { auto: Empty } | { any: Empty } | { tool: { name: string } };
export type WireTool = { toolSpec: { name: string; description?: string; inputSchema: { json: JsonObject } } };
export type InferenceConfig = { maxTokens?: number; temperature?: number; topP?: number; stopSequences?: string[] };

/** The input of ConverseStream and Converse, with bytes as base64. */
export type WireRequest = {
  modelId: string;
  system?: ({ text: string } | CachePoint)[];
  messages: WireMessage[];
  inferenceConfig?: InferenceConfig;
  toolConfig?: { tools: (WireTool | CachePoint)[]; toolChoice?: WireToolChoice };
  guardrailConfig?: { guardrailIdentifier: string; guardrailVersion: string };
  additionalModelRequestFields?: JsonObject;
};
