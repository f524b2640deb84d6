import { isObject, type JsonObject, objectIn } from '../../../base/json';
import { type Block, labelledText, type Message } from '../../../core/log/messages';
import type { ModelSettings } from '../../../core/ports/model';
import type { ProgramRequest, ResultSwap } from '../../../core/ports/program';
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
import { swapFor, withEach } from '../shared/swaps';
import type { WireCall } from '../wire-format';

export const callPath = /\/chat\/completions\/?$/;

export function readRequest(call: WireCall): ProgramRequest {
  const { body } = call;
  const system: string[] = [];
  const messages: Message[] = [];
  for (const message of objectsIn(body.messages)) {
    const { role, content } = message;
    if (isSystemRole(role)) system.push(...textsIn(content));
    else if (role === 'assistant') messages.push({ role, content: assistantBlocks(message) });
    else if (role === 'tool') append(messages, 'user', readResult(message));
    else append(messages, 'user', role === 'user' ? partsIn(content).map(partOf) : [opaque('chat', message)]);
  }
  return requestOf({
    model: readSettings(call),
    system,
    messages,
    tools: objectsIn(body.tools).flatMap(({ function: tool }) => (isObject(tool) ? toolOf(tool, tool.parameters) : [])),
    toolChoice: toolChoiceOf(body.tool_choice),
    outputSchema: outputSchemaOf(body.response_format),
  });
}

export function readSettings({ url, body }: WireCall): ModelSettings {
  return settingsOf('openai', {
    // Azure's path names the model.
    id: body.model || /\/deployments\/([^/]+)/.exec(url.pathname)?.[1],
    api: 'chat',
    baseUrl: otherAddress(url, callPath, makers.openai),
    temperature: body.temperature,
    topP: body.top_p,
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
    stopSequences: typeof body.stop === 'string' ? [body.stop] : body.stop,
    reasoningEffort: body.reasoning_effort,
  });
}

export function swapResults({ body }: WireCall, swaps: readonly ResultSwap[]): JsonObject {
  return withEach(body, 'messages', (message) => {
    const swap = message.role === 'tool' && swapFor(readResult(message), swaps);
    if (!swap) return message;
    const text = labelledText(swap.result);
    return { ...message, content: swap.kept.length > 0 ? [{ type: 'text', text }, ...swap.kept] : text };
  });
}

export function assistantBlocks(message: JsonObject): Block[] {
  const calls = objectsIn(message.tool_calls);
  const thought = stringIn(message.reasoning_content) || stringIn(message.reasoning);
  const extras = calls.map(({ extra_content }) => extra_content ?? null);
  const replay = extras.some(Boolean) && { extra_content: extras };
  const parts = [...partsIn(message.content), ...partsIn(message.refusal)].map(partOf);
  return [
    ...(thought || replay
      ? [{ reasoningContent: { reasoningText: { text: thought }, ...(replay && { replay }) } }]
      : []),
    ...parts.filter((part) => !('text' in part) || part.text),
    ...calls.map(callBlock),
    ...(message.function_call ? [opaque('chat', { function_call: message.function_call })] : []),
  ];
}

export function callBlock(call: JsonObject): Block {
  if (!isObject(call.function)) return opaque('chat', call);
  return toolUseOf(call.id, call.function.name, inputOf(call.function.arguments));
}

export function readResult({ tool_call_id: id, content }: JsonObject): ResultBlocks {
  return resultOf(id, false, partsIn(content).map(partOf));
}

function partOf(part: JsonObject): Part {
  const text = part.text ?? part.refusal;
  if (typeof text === 'string') return { text };
  return imageAt(objectIn(part.image_url).url ?? part.image_url) ?? opaque('chat', part);
}
