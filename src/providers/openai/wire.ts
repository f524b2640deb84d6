import { normalizeEndpoint } from '../../core/endpoints';
import type { JsonObject } from '../../core/json';
import type { ModelRequest, ModelSettings, ToolChoice, ToolSpec } from '../../core/model';
import { type WireMessage, wireHistory } from './history';

type WireTool = { type: 'function'; function: { name: string; description?: string; parameters: JsonObject } };

/** The body of POST /chat/completions. */
export type WireRequest = {
  model: string;
  messages: WireMessage[];
  tools?: WireTool[];
  tool_choice?: 'required';
  max_tokens?: number;
  max_completion_tokens?: number;
  temperature?: number;
  top_p?: number;
  stop?: string[];
  stream: true;
  stream_options: { include_usage: true };
};

export function wireRequest({ model, system, messages, tools, toolChoice }: ModelRequest): WireRequest {
  const { id = '', maxTokens, temperature, topP, stopSequences } = model;
  const offered = offeredTools(tools, toolChoice);
  const instructions: WireMessage[] = system?.trim() ? [{ role: 'system', content: system }] : [];
  return {
    model: id,
    messages: [...instructions, ...wireHistory(messages, id)],
    ...(offered.length > 0 && {
      tools: offered.map(wireTool),
      ...(toolChoice !== 'auto' && { tool_choice: 'required' }),
    }),
    ...(maxTokens !== undefined && { [maxTokensField(model)]: maxTokens }),
    ...(temperature !== undefined && { temperature }),
    ...(topP !== undefined && { top_p: topP }),
    ...(stopSequences?.length ? { stop: stopSequences } : {}),
    stream: true,
    stream_options: { include_usage: true },
  };
}

/** Ollama ignores `tool_choice` and llama.cpp ignores a named one, but no server offers a tool that it was not sent. */
function offeredTools(tools: ToolSpec[], choice: ToolChoice): ToolSpec[] {
  if (choice === 'none') return [];
  return typeof choice === 'string' ? tools : tools.filter(({ name }) => name === choice.tool);
}

function wireTool({ name, description, input }: ToolSpec): WireTool {
  // OpenAI refuses a schema that does not say it is an object, or has no `properties`.
  const parameters = { ...input, type: 'object', properties: input.properties ?? {} };
  return { type: 'function', function: { name, ...(description?.trim() ? { description } : {}), parameters } };
}

/** OpenAI's reasoning models refuse the old field, and Ollama ignores the new one without a word. */
function maxTokensField({ id = '', baseUrl = '' }: ModelSettings): 'max_tokens' | 'max_completion_tokens' {
  const isReasoningModel = /(^|\/|^ft:)(o\d+|gpt-([5-9]|[12]\d))($|[-.:])/i.test(id);
  const isOpenAis = /^https:\/\/([\w-]+\.)?(api\.openai|openai\.azure)\.com(\/|$)/.test(
    normalizeEndpoint(baseUrl) ?? '',
  );
  return isReasoningModel || isOpenAis ? 'max_completion_tokens' : 'max_tokens';
}
