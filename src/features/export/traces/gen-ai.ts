/** Span attributes in OpenTelemetry's GenAI conventions. */
import type { Json } from '../../../base/json';
import { type Block, type Message, resultText } from '../../../core/log/messages';
import type { ModelRequest, ModelSettings, ProviderName, Usage } from '../../../core/ports/model';
import { type Attributes, Double } from './otlp-json';
import type { Repeats } from './repeats';

const providers: Record<ProviderName, string> = {
  bedrock: 'aws.bedrock',
  anthropic: 'anthropic',
  openai: 'openai',
  vscode: 'vscode.lm',
  local: 'llama.cpp',
  script: 'spotter.scripted',
  program: 'unknown',
};
const finishReasons = new Map([
  ['end_turn', 'stop'],
  ['stop_sequence', 'stop'],
  ['tool_use', 'tool_call'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['guardrail_intervened', 'content_filter'],
  ['content_filtered', 'content_filter'],
]);

export function modelName({ provider, id }: ModelSettings): string {
  return provider === 'script' ? 'scripted' : (id ?? provider);
}

export function modelAttributes(model: ModelSettings): Attributes {
  return { 'gen_ai.provider.name': providers[model.provider], 'gen_ai.request.model': modelName(model) };
}

export function requestAttributes({ model, system, tools }: ModelRequest, step: string, repeats: Repeats): Attributes {
  const definitions = tools.map(({ name, description, input }) => ({
    type: 'function',
    name,
    description,
    parameters: input,
  }));
  return {
    ...modelAttributes(model),
    'gen_ai.request.temperature': model.temperature === undefined ? undefined : new Double(model.temperature),
    'gen_ai.request.top_p': model.topP === undefined ? undefined : new Double(model.topP),
    'gen_ai.request.max_tokens': model.maxTokens,
    'gen_ai.request.stop_sequences': model.stopSequences,
    'aws.bedrock.guardrail.id': model.guardrail?.id,
    ...repeats.once(step, {
      'gen_ai.system_instructions': system && JSON.stringify([{ type: 'text', content: system }]),
      'gen_ai.tool.definitions': tools.length > 0 ? JSON.stringify(definitions) : undefined,
    }),
  };
}

/** The conventions count cached tokens among the input, and Bedrock does not. */
export function usageAttributes(usages: Usage[]): Attributes {
  if (usages.length === 0) return {};
  const sum = (key: Exclude<keyof Usage, 'estimated'>): number =>
    usages.reduce((all, each) => all + (each[key] ?? 0), 0);
  return {
    'gen_ai.usage.input_tokens': sum('inputTokens') + sum('cacheReadTokens') + sum('cacheWriteTokens'),
    'gen_ai.usage.output_tokens': sum('outputTokens'),
    'gen_ai.usage.cache_read.input_tokens': sum('cacheReadTokens') || undefined,
    'gen_ai.usage.cache_write.input_tokens': sum('cacheWriteTokens') || undefined,
    'spotter.usage.estimated': usages.some((each) => each.estimated) || undefined,
  };
}

/** Results go in a message of the role `tool`, apart from the user's words. */
export function inputMessages(messages: Message[]): object[] {
  const split = messages.flatMap(({ role, content }) => [
    { role: 'tool', parts: content.filter((block) => 'toolResult' in block).flatMap(toParts) },
    { role, parts: content.filter((block) => !('toolResult' in block)).flatMap(toParts) },
  ]);
  return split.filter(({ parts }) => parts.length > 0);
}

export function outputMessages(content: Block[], stopReason: string): string {
  const finish_reason = finishReasons.get(stopReason) ?? 'error';
  return JSON.stringify([{ role: 'assistant', parts: content.flatMap(toParts), finish_reason }]);
}

function toParts(block: Block): Json[] {
  if ('text' in block) return [{ type: 'text', content: block.text }];
  if ('toolUse' in block) {
    const { toolUseId, name, input } = block.toolUse;
    return [{ type: 'tool_call', id: toolUseId, name, arguments: input }];
  }
  if ('toolResult' in block) {
    return [{ type: 'tool_call_response', id: block.toolResult.toolUseId, response: resultText(block.toolResult) }];
  }
  if (!('reasoningContent' in block)) return [];
  const reasoning = block.reasoningContent;
  return 'reasoningText' in reasoning ? [{ type: 'reasoning', content: reasoning.reasoningText.text }] : [];
}
