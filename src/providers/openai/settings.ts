import type { ModelSettings, ToolChoice, ToolSpec } from '../../core/ports/model';

/** Families that only their makers serve. A model of any other may be running on the user's own server. */
const hostedFamilies = /(^|\/|^ft:)(o\d|gpt-(?!oss)|chatgpt|gemini|claude|grok|deepseek-(chat|reasoner|v\d))/i;

export function isOpenAiHost(address: string): boolean {
  return /^https:\/\/([\w-]+\.)?api\.openai\.com(\/|$)/.test(address);
}

export function isReasoningModel(id = ''): boolean {
  return /(^|\/|^ft:)(o\d+|gpt-([5-9]|[12]\d))($|[-.:])/i.test(id);
}

/** No hosted service is reached without TLS. */
export function isLocalServer({ id = '' }: ModelSettings, address: string): boolean {
  return address.startsWith('http:') && !hostedFamilies.test(id);
}

export function fitSettings(model: ModelSettings, address: string): ModelSettings {
  const api = model.api ?? (isOpenAiHost(address) ? 'responses' : 'chat');
  const reasons = isReasoningModel(model.id) && model.reasoningEffort !== 'none';
  return {
    ...model,
    api,
    ...(api === 'responses' && { stopSequences: undefined }),
    ...(reasons && { temperature: undefined, topP: undefined }),
    // On a processor, thinking that nobody asked for takes most of a turn.
    ...(api === 'chat' && isLocalServer(model, address) && { reasoningEffort: model.reasoningEffort ?? 'none' }),
  };
}

/** Ollama ignores `tool_choice` and llama.cpp ignores a named one, but no server offers a tool that it was not sent. */
export function offeredTools(tools: ToolSpec[], choice: ToolChoice): ToolSpec[] {
  if (choice === 'none') return [];
  return typeof choice === 'string' ? tools : tools.filter(({ name }) => name === choice.tool);
}
