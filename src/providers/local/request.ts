import type { JsonObject } from '../../base/json';
import { type Block, labelledText, type Message, textOf, toolNameOf, toolUsesOf } from '../../core/log/messages';
import { localWindow, type ModelRequest, type ModelSettings } from '../../core/ports/model';
import { withoutImages } from '../shared/images';
import type { LocalRequest, TemplateCall, TemplateMessage } from './protocol';

/** Without a limit, a small model that repeats itself would go on until the window is full. */
const defaultMaxTokens = 1024;

export function fitSettings(model: ModelSettings): ModelSettings & { maxTokens: number } {
  const room = thinks(model) ? (model.reasoningTokens ?? defaultMaxTokens) : 0;
  return { ...model, maxTokens: model.maxTokens ?? defaultMaxTokens + room };
}

function thinks({ reasoningTokens, reasoningEffort }: ModelSettings): boolean {
  return reasoningEffort ? reasoningEffort !== 'none' : reasoningTokens !== undefined;
}

export function toLocalRequest({ model, system, messages, tools, toolChoice }: ModelRequest): LocalRequest {
  const { temperature, topP, stopSequences, maxTokens } = fitSettings(model);
  const offered = toolChoice === 'none' ? [] : tools;
  const callable = offered
    .map((tool) => tool.name)
    .filter((name) => typeof toolChoice === 'string' || name === toolChoice.tool);
  const mustCall = toolChoice !== 'auto' && callable.length > 0;
  return {
    messages: [
      ...(system ? [{ role: 'system' as const, content: system }] : []),
      ...withoutImages(messages).flatMap((message, index) =>
        templateMessages(message, messages[index - 1]?.content ?? []),
      ),
    ],
    tools: offered.map(({ name, description, input }) => ({
      name,
      ...(description && { description }),
      parameters: input,
    })),
    contextTokens: model.contextTokens ?? localWindow,
    callable,
    mustCall,
    thoughtTokens: thinks(model) ? (model.reasoningTokens ?? Math.ceil(maxTokens / 2)) : 0,
    maxTokens,
    ...(temperature !== undefined && { temperature }),
    ...(topP !== undefined && { topP }),
    ...(stopSequences?.length && { stopSequences }),
  };
}

/** The request as the log keeps it: the prompt, line by line, in place of what it was made from. */
export function loggedBody(
  { messages: _messages, tools: _tools, ...settings }: LocalRequest,
  prompt: string,
): JsonObject {
  return { input: prompt.split('\n'), ...settings };
}

/** Earlier thoughts are left out, as chat templates do. */
function templateMessages({ role, content }: Message, previous: Block[]): TemplateMessage[] {
  if (role === 'assistant') {
    const calls = toolUsesOf(content).map(
      ({ name, input }): TemplateCall => ({ type: 'function', function: { name, arguments: input as JsonObject } }),
    );
    return [{ role, content: textOf(content), ...(calls.length > 0 && { tool_calls: calls }) }];
  }
  const results = content.flatMap((block) => ('toolResult' in block ? block.toolResult : []));
  const questions = content.flatMap((block) => ('text' in block ? block.text : []));
  return [
    ...results.map(
      (result): TemplateMessage => ({
        role: 'tool',
        name: toolNameOf(result, previous),
        content: labelledText(result),
      }),
    ),
    ...(questions.length > 0 ? [{ role, content: questions.join('\n\n') }] : []),
  ];
}
