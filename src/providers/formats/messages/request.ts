import { isObject, type Json, type JsonObject, objectIn } from '../../../base/json';
import type { Block, Message, ToolResult } from '../../../core/log/messages';
import type { ModelSettings, ToolChoice } from '../../../core/ports/model';
import type { ProgramRequest, ResultSwap } from '../../../core/ports/program';
import { makers } from '../../shared/http/endpoint';
import { objectsIn, partsIn, stringIn, textsIn } from '../shared/fields';
import {
  append,
  imageOf,
  opaque,
  type Part,
  type ResultBlocks,
  requestOf,
  resultOf,
  toolOf,
  toolUseOf,
} from '../shared/request-parts';
import { otherAddress, settingsOf, thinkingSettings } from '../shared/settings';
import { swapFor, withEach } from '../shared/swaps';
import type { WireCall } from '../wire-format';

export const callPath = /(\/v1)?\/messages\/?$/;

export function readRequest(call: WireCall): ProgramRequest {
  const { body } = call;
  const system = textsIn(body.system);
  const messages: Message[] = [];
  for (const { role, content } of objectsIn(body.messages)) {
    if (role === 'system') system.push(...textsIn(content));
    else append(messages, role === 'assistant' ? role : 'user', partsIn(content).flatMap(blocksOf));
  }
  return requestOf({
    model: readSettings(call),
    system,
    messages,
    tools: objectsIn(body.tools).flatMap((tool) =>
      isObject(tool.input_schema) ? toolOf(tool, tool.input_schema) : [],
    ),
    toolChoice: toolChoiceOf(body.tool_choice),
    outputSchema: objectIn(objectIn(body.output_config).format ?? body.output_format).schema,
  });
}

export function readSettings({ url, body }: WireCall): ModelSettings {
  return settingsOf('anthropic', {
    id: body.model,
    baseUrl: otherAddress(url, callPath, makers.anthropic),
    temperature: body.temperature,
    topP: body.top_p,
    maxTokens: body.max_tokens,
    stopSequences: body.stop_sequences,
    ...thinkingSettings(body),
  });
}

export function swapResults(body: JsonObject, swaps: readonly ResultSwap[]): JsonObject {
  const swapped = (block: JsonObject): JsonObject => {
    const swap = block.type === 'tool_result' && swapFor(readResult(block), swaps);
    if (!swap) return block;
    const { content, status } = swap.result;
    const [first] = content;
    const staysText = typeof block.content === 'string' && content.length === 1 && first && 'text' in first;
    return {
      ...block,
      content: staysText ? first.text : [...content.flatMap(wirePart), ...swap.kept],
      ...((status === 'error' || 'is_error' in block) && { is_error: status === 'error' }),
    };
  };
  return withEach(body, 'messages', (message) => withEach(message, 'content', swapped));
}

export function blocksOf(block: JsonObject): Block[] {
  switch (block.type) {
    case 'tool_use':
      return [toolUseOf(block.id, block.name, block.input)];
    case 'tool_result':
      return readResult(block);
    case 'thinking':
      return [
        {
          reasoningContent: { reasoningText: { text: stringIn(block.thinking), signature: stringIn(block.signature) } },
        },
      ];
    case 'redacted_thinking':
      return [{ reasoningContent: { redactedContent: stringIn(block.data) } }];
    default:
      return [partOf(block)];
  }
}

function readResult({ tool_use_id: id, is_error: isError, content }: JsonObject): ResultBlocks {
  return resultOf(id, isError === true, partsIn(content).map(partOf));
}

/** A mark for the cache is left out: programs move it with each request, and the history would seem to change. */
function partOf({ cache_control: _, ...block }: JsonObject): Part {
  if (block.type === 'text') return { text: stringIn(block.text) };
  const { media_type: format, data } = objectIn(block.source);
  return (block.type === 'image' && imageOf(format, data)) || opaque('messages', block);
}

/** The service refuses a block of empty text. */
function wirePart(part: ToolResult['content'][number]): JsonObject[] {
  if ('text' in part) return part.text ? [{ type: 'text', text: part.text }] : [];
  const { format, source } = part.image;
  return [{ type: 'image', source: { type: 'base64', media_type: `image/${format}`, data: source.bytes } }];
}

function toolChoiceOf(choice: Json | undefined): ToolChoice {
  const { type, name } = objectIn(choice);
  if (type === 'tool') return { tool: stringIn(name) };
  if (type === 'any') return 'required';
  return type === 'none' ? type : 'auto';
}
