import { type Block, type Message, type ToolResult, textOf, toolUsesOf } from '../../core/messages';
import type { ModelRequest } from '../../core/model';
import { localWindow } from '../../core/model-facts';
import type { HistoryItem, LocalRequest, ResponseItem } from './protocol';

/** Without a limit, a small model that repeats itself would go on until the window is full. */
const defaultMaxTokens = 1024;

export function toLocalRequest({ model, system, messages, tools, toolChoice }: ModelRequest): LocalRequest {
  const { temperature, topP, stopSequences } = model;
  const offered = toolChoice === 'none' ? [] : tools;
  const callable = offered
    .map((tool) => tool.name)
    .filter((name) => typeof toolChoice === 'string' || name === toolChoice.tool);
  return {
    contextTokens: model.contextTokens ?? localWindow,
    history: [...(system ? [{ type: 'system' as const, text: system }] : []), ...toHistory(messages)],
    tools: offered.map(({ name, description, input }) => ({ name, ...(description && { description }), input })),
    callable,
    mustCall: toolChoice !== 'auto' && callable.length > 0,
    maxTokens: model.maxTokens ?? defaultMaxTokens,
    ...(temperature !== undefined && { temperature }),
    ...(topP !== undefined && { topP }),
    ...(stopSequences?.length && { stopSequences }),
  };
}

/** Everything between two questions is one model item. The last is left open, for the model to continue. */
function toHistory(messages: readonly Message[]): HistoryItem[] {
  const history: HistoryItem[] = [];
  let response: ResponseItem[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    if (role === 'assistant') {
      response.push(...toResponse(content, messages[index + 1]?.content ?? []));
      continue;
    }
    const questions = content.flatMap((block) => ('text' in block ? [block.text] : []));
    if (questions.length === 0) continue;
    response = [];
    history.push({ type: 'user', text: questions.join('\n\n') }, { type: 'model', response });
  }
  return history;
}

/** Text goes before the calls, since whatever follows a call reads as written after its result. */
function toResponse(content: readonly Block[], next: readonly Block[]): ResponseItem[] {
  const results = new Map(
    next.flatMap((block) => ('toolResult' in block ? [[block.toolResult.toolUseId, block.toolResult] as const] : [])),
  );
  const thoughts = content.flatMap((block): ResponseItem[] =>
    'reasoningContent' in block && 'reasoningText' in block.reasoningContent
      ? [{ type: 'segment', segmentType: 'thought', text: block.reasoningContent.reasoningText.text, ended: true }]
      : [],
  );
  const calls = toolUsesOf(content).map(
    ({ toolUseId, name, input }, index): ResponseItem => ({
      type: 'functionCall',
      name,
      params: input,
      result: resultText(results.get(toolUseId)),
      startsNewChunk: index === 0,
    }),
  );
  const text = textOf(content);
  return [...thoughts, ...(text ? [text] : []), ...calls];
}

/** Chat templates have no field for a result's status, so the text has to carry it. */
function resultText(result: ToolResult | undefined): string {
  const text = result?.content.map((part) => part.text).join('\n') ?? '';
  return result?.status === 'error' && !/^error\b/i.test(text) ? `Error: ${text}` : text;
}
