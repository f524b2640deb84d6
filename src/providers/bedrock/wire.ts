import type { ModelRequest, ModelSettings, ToolChoice, ToolSpec } from '../../core/ports/model';
import { claudeVersion, fitClaude, planThinking } from '../shared/claude';
import { fitToolSchema } from '../shared/tool-schema';
import { withCachePoints } from './cache-points';
import { type Family, familyOf } from './families';
import { wireHistory } from './history';
import type { InferenceConfig, WireRequest, WireTool, WireToolChoice } from './wire-types';

export function fitSettings(model: ModelSettings): ModelSettings {
  const version = claudeVersion(model.id);
  return version ? fitClaude(model, version) : { ...model, reasoningEffort: undefined };
}

export function wireRequest(request: ModelRequest): WireRequest {
  const { model, system, tools } = request;
  const { id: modelId = '', guardrail } = model;
  const family = familyOf(modelId);
  const { fields, messages, toolChoice } = planThinking(request, claudeVersion(modelId) ?? 0);
  // Converse has no `none`: the only way to forbid calls is to offer no tools.
  const withTools = tools.length > 0 && toolChoice !== 'none';
  const inferenceConfig = inferenceConfigOf(model);
  const choice = wireToolChoice(toolChoice, family);
  const body: WireRequest = {
    modelId,
    ...(system?.trim() ? { system: [{ text: system }] } : {}),
    messages: wireHistory(messages, family, withTools),
    ...(fields && { additionalModelRequestFields: fields }),
    ...(Object.keys(inferenceConfig).length > 0 && { inferenceConfig }),
    ...(withTools && {
      toolConfig: { tools: tools.map((tool) => wireTool(tool, family)), ...(choice && { toolChoice: choice }) },
    }),
    ...(guardrail && { guardrailConfig: { guardrailIdentifier: guardrail.id, guardrailVersion: guardrail.version } }),
  };
  return model.cache ? withCachePoints(body, family.cachePoints) : body;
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
  const inputSchema = { json: fitToolSchema(input, family.schemaRoot) };
  return { toolSpec: { name, ...(description?.trim() ? { description } : {}), inputSchema } };
}

/** The nearest choice that the family has. The loop enforces the rest. */
function wireToolChoice(choice: ToolChoice, { toolChoices }: Family): WireToolChoice | undefined {
  if (choice === 'auto' || choice === 'none') return toolChoices.includes('auto') ? { auto: {} } : undefined;
  if (choice !== 'required' && toolChoices.includes('tool')) return { tool: { name: choice.tool } };
  return toolChoices.includes('any') ? { any: {} } : undefined;
}
