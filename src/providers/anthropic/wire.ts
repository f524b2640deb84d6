import type { JsonObject } from '../../base/json';
import { imagesIn, mediaTypeOf } from '../../core/log/images';
import { type Block, resultText } from '../../core/log/messages';
import { isSigned } from '../../core/loop/signatures';
import type { ModelRequest, ModelSettings, ToolChoice } from '../../core/ports/model';
import { claudeVersion, planThinking } from '../shared/claude';
import { filledParts } from '../shared/images';
import { fitToolSchema } from '../shared/tool-schema';

/** A gateway can give Claude any name. It is taken for a new one. */
export function versionOf({ id }: ModelSettings): number {
  return claudeVersion(id) ?? Number.POSITIVE_INFINITY;
}

/** The body of POST /v1/messages. */
export function messagesRequest(request: ModelRequest): JsonObject {
  const { model, system, tools } = request;
  const { id = '', maxTokens, stopSequences, cache } = model;
  const { fields, messages, toolChoice } = planThinking(request, versionOf(model));
  const wireTools = tools.map(({ name, description, input }) => ({
    name,
    ...(description && { description }),
    input_schema: fitToolSchema(input, 'plainNames'),
  }));
  return {
    model: id,
    ...(maxTokens !== undefined && { max_tokens: maxTokens }),
    ...(system && { system }),
    messages: messages.map(({ role, content }) => ({ role, content: content.flatMap(wireBlock) })),
    ...(tools.length > 0 && { tools: wireTools, tool_choice: wireChoice(toolChoice) }),
    ...(stopSequences?.length ? { stop_sequences: stopSequences } : {}),
    ...fields,
    ...(cache && { cache_control: { type: 'ephemeral' } }),
    stream: true,
  };
}

function wireChoice(choice: ToolChoice): JsonObject {
  if (typeof choice === 'object') return { type: 'tool', name: choice.tool };
  return { type: choice === 'required' ? 'any' : choice };
}

function wireBlock(block: Block): JsonObject[] {
  if ('text' in block) return [{ type: 'text', text: block.text }];
  if ('image' in block) {
    return [
      { type: 'image', source: { type: 'base64', media_type: mediaTypeOf(block), data: block.image.source.bytes } },
    ];
  }
  if ('toolUse' in block) {
    const { toolUseId, name, input } = block.toolUse;
    return [{ type: 'tool_use', id: toolUseId, name, input }];
  }
  if ('toolResult' in block) {
    const { toolUseId, status } = block.toolResult;
    const hasImages = imagesIn([block]).length > 0;
    const content = hasImages ? filledParts(block.toolResult).flatMap(wireBlock) : resultText(block.toolResult);
    return [{ type: 'tool_result', tool_use_id: toolUseId, content, ...(status === 'error' && { is_error: true }) }];
  }
  if (!('reasoningContent' in block && isSigned(block))) return [];
  const reasoning = block.reasoningContent;
  if ('redactedContent' in reasoning) return [{ type: 'redacted_thinking', data: reasoning.redactedContent }];
  const { text, signature = '' } = reasoning.reasoningText;
  return [{ type: 'thinking', thinking: text, signature }];
}
