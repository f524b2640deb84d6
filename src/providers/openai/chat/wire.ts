import type { JsonObject } from '../../../base/json';
import type { ModelRequest, ToolSpec } from '../../../core/ports/model';
import { fitToolSchema, withItems } from '../../shared/tool-schema';
import { isLocalServer, isOpenAiHost, isReasoningModel, offeredTools } from '../settings';
import { type WireMessage, wireHistory } from './history';

/** The body of POST /chat/completions. */
export function chatRequest({ model, system, messages, tools, toolChoice }: ModelRequest, address: string): JsonObject {
  const { id = '', maxTokens, temperature, topP, stopSequences, reasoningEffort: effort } = model;
  const offered = offeredTools(tools, toolChoice);
  const instructions: WireMessage[] = system?.trim() ? [{ role: 'system', content: system }] : [];
  return {
    model: id,
    messages: [...instructions, ...wireHistory(messages, id)],
    ...(offered.length > 0 && {
      tools: offered.map(wireTool),
      ...(toolChoice !== 'auto' && { tool_choice: 'required' }),
    }),
    ...(maxTokens !== undefined && { [maxTokensField(id, address)]: maxTokens }),
    ...(temperature !== undefined && { temperature }),
    ...(topP !== undefined && { top_p: topP }),
    ...(stopSequences?.length ? { stop: stopSequences } : {}),
    ...(effort && { reasoning_effort: effort }),
    // Ollama follows the effort. vLLM, and llama.cpp before it knew the effort, follow this.
    ...(effort && isLocalServer(model, address) && { chat_template_kwargs: { enable_thinking: effort !== 'none' } }),
    stream: true,
    stream_options: { include_usage: true },
  };
}

function wireTool({ name, description, input }: ToolSpec): JsonObject {
  return {
    type: 'function',
    function: { name, ...(description?.trim() ? { description } : {}), parameters: withItems(fitToolSchema(input)) },
  };
}

/** OpenAI's reasoning models refuse the old field, and Ollama ignores the new one silently. */
function maxTokensField(id: string, address: string): 'max_tokens' | 'max_completion_tokens' {
  const isAzure = /^https:\/\/[\w-]+\.openai\.azure\.com(\/|$)/.test(address);
  return isReasoningModel(id) || isOpenAiHost(address) || isAzure ? 'max_completion_tokens' : 'max_tokens';
}
