import type { JsonObject } from '../../core/json';
import type { ModelRequest, ModelSettings, ToolChoice, ToolSpec } from '../../core/model';
import { type CachePoint, withCachePoints } from './cache-points';
import { type Family, familyOf } from './families';
import { type WireMessage, wireHistory } from './history';
import { fitThinking } from './thinking';
import { toolSchema } from './tool-schema';

type Empty = Record<string, never>;
type WireToolChoice = { auto: Empty } | { any: Empty } | { tool: { name: string } };
type WireTool = { toolSpec: { name: string; description?: string; inputSchema: { json: JsonObject } } };
type InferenceConfig = { maxTokens?: number; temperature?: number; topP?: number; stopSequences?: string[] };

/** The input of ConverseStream and Converse, with bytes as base64. */
export type WireRequest = {
  modelId: string;
  system?: ({ text: string } | CachePoint)[];
  messages: WireMessage[];
  inferenceConfig?: InferenceConfig;
  toolConfig?: { tools: (WireTool | CachePoint)[]; toolChoice?: WireToolChoice };
  guardrailConfig?: { guardrailIdentifier: string; guardrailVersion: string };
  additionalModelRequestFields?: { thinking: { type: 'enabled'; budget_tokens: number } };
};

export function wireRequest({ model, system, messages, tools, toolChoice }: ModelRequest): WireRequest {
  const { id: modelId = '', guardrail } = model;
  const family = familyOf(modelId);
  // Converse has no `none`: the only way to forbid calls is to offer no tools.
  const withTools = tools.length > 0 && toolChoice !== 'none';
  const budget = family.budgetedThinking ? model.reasoningTokens : undefined;
  // Thinking rules out a forced call and changed sampling. The loop enforces the choice.
  const inferenceConfig = inferenceConfigOf(budget ? { ...model, temperature: undefined, topP: undefined } : model);
  const choice = wireToolChoice(budget ? 'auto' : toolChoice, family);
  const request: WireRequest = {
    modelId,
    ...(system?.trim() ? { system: [{ text: system }] } : {}),
    ...withThinking(wireHistory(messages, family, withTools), budget),
    ...(Object.keys(inferenceConfig).length > 0 && { inferenceConfig }),
    ...(withTools && {
      toolConfig: { tools: tools.map((tool) => wireTool(tool, family)), ...(choice && { toolChoice: choice }) },
    }),
    ...(guardrail && { guardrailConfig: { guardrailIdentifier: guardrail.id, guardrailVersion: guardrail.version } }),
  };
  return model.cache ? withCachePoints(request, family.cachePoints) : request;
}

function withThinking(
  history: WireMessage[],
  budget: number | undefined,
): Pick<WireRequest, 'messages' | 'additionalModelRequestFields'> {
  if (!budget) return { messages: history };
  const { messages, thinks } = fitThinking(history);
  if (!thinks) return { messages };
  return { messages, additionalModelRequestFields: { thinking: { type: 'enabled', budget_tokens: budget } } };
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
