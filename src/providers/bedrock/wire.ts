import type { JsonObject } from '../../core/json';
import type { ModelRequest, ModelSettings, ToolChoice, ToolSpec } from '../../core/model';
import { type Family, familyOf } from './families';
import { type WireMessage, wireHistory } from './history';
import { toolSchema } from './tool-schema';

type Empty = Record<string, never>;
type WireToolChoice = { auto: Empty } | { any: Empty } | { tool: { name: string } };
type WireTool = { toolSpec: { name: string; description?: string; inputSchema: { json: JsonObject } } };
type InferenceConfig = { maxTokens?: number; temperature?: number; topP?: number; stopSequences?: string[] };

/** The input of ConverseStream and Converse, with bytes as base64. */
export type WireRequest = {
  modelId: string;
  system?: { text: string }[];
  messages: WireMessage[];
  inferenceConfig?: InferenceConfig;
  toolConfig?: { tools: WireTool[]; toolChoice?: WireToolChoice };
};

export function wireRequest({ model, system, messages, tools, toolChoice }: ModelRequest): WireRequest {
  const modelId = model.id ?? '';
  const family = familyOf(modelId);
  // Converse has no `none`: the only way to forbid calls is to offer no tools.
  const withTools = tools.length > 0 && toolChoice !== 'none';
  const inferenceConfig = inferenceConfigOf(model);
  const choice = wireToolChoice(toolChoice, family);
  return {
    modelId,
    ...(system?.trim() ? { system: [{ text: system }] } : {}),
    messages: wireHistory(messages, family, withTools),
    ...(Object.keys(inferenceConfig).length > 0 && { inferenceConfig }),
    ...(withTools && {
      toolConfig: { tools: tools.map((tool) => wireTool(tool, family)), ...(choice && { toolChoice: choice }) },
    }),
  };
}

function inferenceConfigOf({ maxTokens, temperature, topP, stopSequences }: ModelSettings): InferenceConfig {
  return {
    ...(maxTokens !== undefined && { maxTokens }),
    ...(temperature !== undefined && { temperature }),
    ...(topP !== undefined && { topP }),
    ...(stopSequences?.length ? { stopSequences } : {}),
  };
}

function wireTool({ name, description, input }: ToolSpec, family: Family): WireTool {
  const inputSchema = { json: toolSchema(input, family.schemaRoot) };
  return { toolSpec: { name, ...(description?.trim() ? { description } : {}), inputSchema } };
}

/** The nearest choice that the family has. The loop enforces the rest. */
function wireToolChoice(choice: ToolChoice, { toolChoices }: Family): WireToolChoice | undefined {
  if (choice === 'auto' || choice === 'none') return toolChoices.includes('auto') ? { auto: {} } : undefined;
  if (choice !== 'required' && toolChoices.includes('tool')) return { tool: { name: choice.tool } };
  return toolChoices.includes('any') ? { any: {} } : undefined;
}
