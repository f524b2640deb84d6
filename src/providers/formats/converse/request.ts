import { unescape as decodePath } from 'node:querystring';
import { isObject, type Json, type JsonObject, objectIn, parseJson } from '../../../base/json';
import type { Block, Message, Reasoning, ToolResult } from '../../../core/log/messages';
import type { ModelSettings, ToolChoice } from '../../../core/ports/model';
import type { ProgramRequest, ResultSwap } from '../../../core/ports/program';
import { objectsIn, stringIn } from '../shared/fields';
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
import { settingsOf, thinkingSettings } from '../shared/settings';
import { swapFor, withEach } from '../shared/swaps';
import type { WireCall } from '../wire-format';

export const callPath = /\/model\/(.+)\/converse(-stream)?$/;
const regionInHost = /(?:^|\.)bedrock-runtime(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\./;

export function isStreamed({ url }: WireCall): boolean {
  return url.pathname.endsWith('-stream');
}

export function readRequest(call: WireCall): ProgramRequest {
  const { body } = call;
  const messages: Message[] = [];
  for (const { role, content } of objectsIn(body.messages)) {
    // Programs move their cache points with each request, and the history would seem to change.
    const blocks = objectsIn(content).filter((block) => !block.cachePoint);
    if (role === 'assistant') append(messages, role, blocks.map(assistantBlock));
    else append(messages, 'user', blocks.flatMap(userBlocks));
  }
  const { tools, toolChoice } = objectIn(body.toolConfig);
  const { jsonSchema } = objectIn(objectIn(objectIn(body.outputConfig).textFormat).structure);
  return requestOf({
    model: readSettings(call),
    system: objectsIn(body.system).map(({ text, guardContent }) =>
      stringIn(text ?? objectIn(objectIn(guardContent).text).text),
    ),
    messages,
    tools: objectsIn(tools).flatMap(({ toolSpec: tool }) =>
      isObject(tool) ? toolOf(tool, objectIn(tool.inputSchema).json) : [],
    ),
    toolChoice: toolChoiceOf(toolChoice),
    outputSchema: parseJson(stringIn(objectIn(jsonSchema).schema)),
  });
}

export function readSettings({ url, body }: WireCall): ModelSettings {
  const { temperature, topP, maxTokens, stopSequences } = objectIn(body.inferenceConfig);
  const { guardrailIdentifier: id = null, guardrailVersion: version = null } = objectIn(body.guardrailConfig);
  return settingsOf('bedrock', {
    id: decodePath(callPath.exec(url.pathname)?.[1] ?? ''),
    region: regionInHost.exec(url.hostname)?.[1],
    temperature,
    topP,
    maxTokens,
    stopSequences,
    ...thinkingSettings(objectIn(body.additionalModelRequestFields)),
    guardrail: { id, version },
  });
}

export function swapResults({ body }: WireCall, swaps: readonly ResultSwap[]): JsonObject {
  const swapped = (block: JsonObject): JsonObject => {
    const { toolResult: sent } = block;
    const swap = isObject(sent) && swapFor(readResult(sent), swaps);
    if (!swap) return block;
    const { status, content } = swap.result;
    const wasJson = objectsIn(sent.content).some((part) => 'json' in part);
    const parts = [...content.map((part) => (wasJson ? asJson(part) : part)), ...swap.kept];
    // Some models refuse a status, so none is added to say that all went well.
    return { toolResult: { ...sent, content: parts, ...((status === 'error' || 'status' in sent) && { status }) } };
  };
  return withEach(body, 'messages', (message) =>
    message.role === 'user' ? withEach(message, 'content', swapped) : message,
  );
}

/** Text with citations, as text alone. */
export function uncited(block: JsonObject): JsonObject {
  if (!block.citationsContent) return block;
  return {
    text: objectsIn(objectIn(block.citationsContent).content)
      .map(({ text }) => stringIn(text))
      .join(''),
  };
}

export function assistantBlock(block: JsonObject): Block {
  const { text, toolUse, reasoningContent } = uncited(block);
  if (typeof text === 'string') return { text };
  if (isObject(toolUse) && toolUse.type !== 'server_tool_use')
    return toolUseOf(toolUse.toolUseId, toolUse.name, toolUse.input);
  return isObject(reasoningContent) ? { reasoningContent: reasoningOf(reasoningContent) } : opaque('converse', block);
}

function reasoningOf({ reasoningText, redactedContent }: JsonObject): Reasoning {
  if (typeof redactedContent === 'string') return { redactedContent };
  const { text, signature } = objectIn(reasoningText);
  return { reasoningText: { text: stringIn(text), ...(stringIn(signature) && { signature: stringIn(signature) }) } };
}

export function userBlocks(block: JsonObject): Block[] {
  return isObject(block.toolResult) ? readResult(block.toolResult) : [partOf(block)];
}

function readResult({ toolUseId, status, content }: JsonObject): ResultBlocks {
  return resultOf(toolUseId, status === 'error', objectsIn(content).map(partOf));
}

function partOf(part: JsonObject): Part {
  if (typeof part.text === 'string') return { text: part.text };
  if ('json' in part) return { text: JSON.stringify(part.json) };
  const { format, source } = objectIn(part.image);
  return imageOf(format, objectIn(source).bytes) ?? opaque('converse', part);
}

/** A result that was read from JSON goes back as JSON, if that loses nothing. */
function asJson(part: ToolResult['content'][number]): JsonObject {
  if (!('text' in part)) return part;
  const json = parseJson(part.text);
  return isObject(json) && JSON.stringify(json) === part.text ? { json } : part;
}

function toolChoiceOf(choice: Json | undefined): ToolChoice {
  const { any, tool } = objectIn(choice);
  if (isObject(tool)) return { tool: stringIn(tool.name) };
  return any ? 'required' : 'auto';
}
