import type { ResponseReasoningItem } from 'openai/resources/responses/responses';
import { type JsonObject, objectIn } from '../../../base/json';
import { type Block, labelledText, type Message, type ToolResult } from '../../../core/log/messages';
import type { ModelSettings } from '../../../core/ports/model';
import type { ProgramRequest, ResultSwap } from '../../../core/ports/program';
import { reasoningBlock } from '../../openai/responses/reply';
import { makers } from '../../shared/http/endpoint';
import { objectsIn, partsIn, stringIn, textsIn } from '../shared/fields';
import { isSystemRole, outputSchemaOf, toolChoiceOf } from '../shared/openai';
import {
  append,
  imageAt,
  inputOf,
  opaque,
  type Part,
  type ResultBlocks,
  requestOf,
  resultOf,
  toolOf,
  toolUseOf,
} from '../shared/request-parts';
import { otherAddress, settingsOf } from '../shared/settings';
import { swapFor } from '../shared/swaps';
import type { WireCall } from '../wire-format';

export const callPath = /\/responses\/?$/;

/** `items` is the call's whole history, with what the service stored written out. */
export function readRequest(call: WireCall, items: JsonObject[]): ProgramRequest {
  const { body } = call;
  const system = textsIn(body.instructions);
  const messages: Message[] = [];
  for (const item of items) {
    if (isSystemRole(item.role)) system.push(...textsIn(item.content));
    else append(messages, roleOf(item), blocksOf(item));
  }
  return requestOf({
    model: readSettings(call),
    system,
    messages,
    tools: functionsIn(body).map(({ tool }) => toolOf(tool, tool.parameters)),
    toolChoice: toolChoiceOf(body.tool_choice),
    outputSchema: outputSchemaOf(objectIn(body.text).format),
  });
}

export function readSettings({ url, body }: WireCall): ModelSettings {
  return settingsOf('openai', {
    id: body.model,
    api: 'responses',
    baseUrl: otherAddress(url, callPath, makers.openai),
    temperature: body.temperature,
    topP: body.top_p,
    maxTokens: body.max_output_tokens,
    reasoningEffort: objectIn(body.reasoning).effort,
  });
}

export function functionsIn({ tools }: JsonObject): { tool: JsonObject; namespace: string }[] {
  return objectsIn(tools)
    .flatMap((entry) =>
      entry.type === 'namespace'
        ? objectsIn(entry.tools).map((tool) => ({ tool, namespace: stringIn(entry.name) }))
        : { tool: entry, namespace: '' },
    )
    .filter(({ tool }) => tool.type === 'function');
}

/** The very same item unless it is a result that is swapped. */
export function swapResult(item: JsonObject, swaps: readonly ResultSwap[]): JsonObject {
  const swap = item.type === 'function_call_output' && swapFor(readResult(item), swaps);
  if (!swap) return item;
  const { result, kept } = swap;
  const isText = kept.length === 0 && result.content.every((part) => 'text' in part);
  // Under its id, the service would use the result that it stored.
  const { id: _, ...rest } = item;
  return { ...rest, output: isText ? labelledText(result) : [...result.content.map(wirePart), ...kept] };
}

export function roleOf({ role, type }: JsonObject): Message['role'] {
  if (role) return role === 'assistant' ? role : 'user';
  return /_(output|response)$/.test(stringIn(type)) ? 'user' : 'assistant';
}

export function blocksOf(item: JsonObject): Block[] {
  if (item.role) return item.role === 'assistant' ? assistantBlocks(item) : partsIn(item.content).map(partOf);
  switch (item.type) {
    case 'function_call':
      return [toolUseOf(item.call_id, item.name, inputOf(item.arguments))];
    case 'function_call_output':
      return readResult(item);
    case 'reasoning': {
      const checked = {
        ...item,
        id: stringIn(item.id),
        summary: objectsIn(item.summary),
        content: objectsIn(item.content),
      };
      return [reasoningBlock(checked as unknown as ResponseReasoningItem)];
    }
    default:
      return [opaque('responses', item)];
  }
}

/** One block of text, as when the message was a reply. */
function assistantBlocks({ content, phase }: JsonObject): Block[] {
  const parts = partsIn(content).map(partOf);
  const text = parts.map((part) => ('text' in part ? part.text : '')).join('');
  return [{ text, ...(stringIn(phase) && { phase: stringIn(phase) }) }, ...parts.filter((part) => !('text' in part))];
}

function readResult({ call_id: id, output }: JsonObject): ResultBlocks {
  return resultOf(id, false, partsIn(output).map(partOf));
}

export function partOf(part: JsonObject): Part {
  const text = part.text ?? part.refusal;
  return typeof text === 'string' ? { text } : (imageAt(part.image_url) ?? opaque('responses', part));
}

function wirePart(part: ToolResult['content'][number]): JsonObject {
  if ('text' in part) return { type: 'input_text', text: part.text };
  return { type: 'input_image', image_url: `data:image/${part.image.format};base64,${part.image.source.bytes}` };
}
