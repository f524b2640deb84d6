/** Reads blocks with the relay's formats, which take anything, and reports what is wrong with them. */
import { isObject, type Json, type JsonObject, objectIn, own } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { Call } from '../../core/log/calls';
import type { Block, Reasoning, ToolResult, ToolUse } from '../../core/log/messages';
import { parseArguments } from '../../core/loop/replies';
import * as chat from '../../providers/formats/chat/request';
import * as converse from '../../providers/formats/converse/request';
import * as messages from '../../providers/formats/messages/request';
import * as responses from '../../providers/formats/responses/request';
import { stringIn } from '../../providers/formats/shared/fields';
import { fromAiSdkPart } from './libraries/ai-sdk';
import { fromBuiltInTool } from './libraries/built-in-tools';
import { fromLangChainBlock } from './libraries/langchain';
import { fromStrandsBlock } from './libraries/strands';

/** A piece of a message, whichever format it came in. `node` is where it was read from. */
export type Part = { node: Json } & (
  | { kind: 'text'; text: string }
  | { kind: 'reasoning'; reasoning: Reasoning }
  | { kind: 'call'; call: Call }
  | { kind: 'result'; id: string; tool: string; text: string; isError: boolean }
  /** What follows it is another reply. */
  | { kind: 'step' }
);

export interface Reporter {
  problem(node: Json | undefined, message: string): void;
  /** Content that a conversation cannot hold, such as an image. A note stands in for it. */
  leftOut(kind: string): void;
  skipped(kind: string): void;
}

const converseKinds = ['text', 'json', 'toolUse', 'toolResult', 'reasoningContent', 'citationsContent'];
const media: Record<string, string> = {
  image: 'image',
  screenshot: 'image',
  video: 'video',
  audio: 'audio',
  document: 'document',
  file: 'document',
  media: 'document',
  upload: 'document',
};
const mediaKind =
  /^(?:input_|output_|computer_|container_|reasoning-)?([a-z]+)(?:_url|-url|-data|-id|-file-id|Block)?$/;
/** Nothing of the conversation is in these. */
const ignoredKind = /^(cachePoint(Block)?|custom|tool-approval-(request|response))$/;
const skippedKind =
  /^(mcp_(list_tools|approval_\w+)|tool_search_output|compaction|item_reference|source(-\w+)?|data-.+)$/;

/** The parts of a `content`, which is a text or a list of blocks. */
export function partsOf(content: Json | undefined, parent: Json, reporter: Reporter, isResult = false): Part[] {
  if (content === undefined || content === null) return [];
  if (typeof content === 'string') return [{ node: parent, kind: 'text', text: content }];
  if (!Array.isArray(content)) {
    reporter.problem(parent, t`"content" must be a text or a list of blocks. Put it between [ and ].`);
    return [];
  }
  return content.flatMap((node) => {
    if (typeof node === 'string' || (isResult && isData(node)))
      return partsOf(typeof node === 'string' ? node : JSON.stringify(node), content, reporter);
    if (isObject(node))
      return translated(node, isResult).flatMap((block) => readBlock(block, node, reporter, isResult));
    reporter.problem(content, t`A block must be an object, such as {"text": "…"}. Correct or remove it.`);
    return [];
  });
}

export function textIn(parts: Part[], separator: string): string {
  return parts.flatMap((part) => (part.kind === 'text' ? [part.text] : [])).join(separator);
}

/** A tool may return a list of rows where blocks are due. */
function isData(node: Json): boolean {
  return !isObject(node) || (typeof node.type !== 'string' && kindsOf(node).length !== 1);
}

function translated(block: JsonObject, isResult = false): JsonObject[] {
  // A row that a tool returned may have any `type`, and is no call.
  if (isResult && !block.searchResult && !stringIn(block.type).endsWith('Block')) return [block];
  if (block.type === 'non_standard') return translated(objectIn(block.value));
  return (
    fromAiSdkPart(block) ?? fromLangChainBlock(block) ?? fromStrandsBlock(block) ?? fromBuiltInTool(block) ?? [block]
  );
}

/** Converse tells a block's kind by its key, and the others by its `type`. */
function kindsOf(block: JsonObject): string[] {
  return typeof block.type === 'string' ? [block.type] : Object.keys(block).filter((key) => block[key] !== null);
}

function readByFormat(block: JsonObject): Block | undefined {
  const type = stringIn(block.type);
  if (block.role === 'tool') return chat.readResult(block)[0];
  if (!type && block.function) return chat.callBlock(block);
  if (!type)
    return block.toolResult || 'json' in block ? converse.userBlocks(block)[0] : converse.assistantBlock(block);
  if (/^(function_call(_output)?|reasoning)$/.test(type)) return responses.blocksOf(block)[0];
  return /^(input_text|output_text|refusal)$/.test(type) ? responses.partOf(block) : messages.blocksOf(block)[0];
}

/** `wire` is a block as one of the four APIs has it. */
export function readBlock(wire: JsonObject, node: Json, reporter: Reporter, isResult = false): Part[] {
  const refuse = (message: string): Part[] => {
    reporter.problem(node, message);
    return [];
  };
  const kinds = kindsOf(wire);
  const mediaOf = (kind: string): string | undefined => own(media, mediaKind.exec(kind)?.[1] ?? '');
  const [kind = kinds[0], second] = kinds.filter((each) => converseKinds.includes(each) || mediaOf(each));
  if (kind === undefined) return refuse(t`A block is empty. Fill it in, or remove it.`);
  if (second && wire.role !== 'tool')
    return refuse(t`One block holds both "${kind}" and "${second}". Make two blocks of it.`);
  if (/^(input_|output_)?text$/.test(kind) && typeof wire.text !== 'string' && !isResult)
    return refuse(t`"text" must be a text. Put it in quotes.`);
  const block = kind === 'text' && typeof wire.text !== 'string' ? undefined : readByFormat(wire);
  if (block && 'text' in block) return [{ node, kind: 'text', text: block.text }];
  if (block && 'reasoningContent' in block) return reasoningOf(block.reasoningContent, node);
  if (block && 'toolUse' in block) return callOf(block.toolUse, wire, node, reporter);
  if (block && 'toolResult' in block) return resultOf(block.toolResult, wire, node, reporter);
  if (kind === 'step-start') return [{ node, kind: 'step' }];
  const medium = mediaOf(kind);
  if (medium) {
    reporter.leftOut(medium);
    return [{ node, kind: 'text', text: `[Left out: ${medium}]` }];
  }
  if (isResult && kind !== 'cachePoint') return [{ node, kind: 'text', text: JSON.stringify(node) }];
  if (skippedKind.test(kind)) reporter.skipped(summarize(kind, 60));
  else if (!ignoredKind.test(kind))
    refuse(t`A block of the kind "${summarize(kinds.join(', '), 60)}" is not known. Correct or remove it.`);
  return [];
}

/** Arguments that are not JSON are what the model wrote, so they are kept as a broken call. */
function callOf({ input, ...call }: ToolUse, wire: JsonObject, node: Json, reporter: Reporter): Part[] {
  const { name, arguments: written } = objectIn(wire.function ?? wire.toolUse ?? wire);
  if (typeof name !== 'string') reporter.problem(node, t`A tool call has no "name". Add the tool's name.`);
  if (!call.toolUseId) reporter.problem(node, t`A tool call has no id. Give it the id that its result has.`);
  const json = typeof written === 'string' ? written : JSON.stringify(input);
  const parsed = parseArguments(json);
  const read = 'input' in parsed ? parsed : { input: {}, broken: { json: json.slice(0, 2000), error: parsed.error } };
  return call.toolUseId ? [{ node, kind: 'call', call: { ...call, ...read } }] : [];
}

/** Its content is read here, since libraries put blocks of any format in it, and plain data too. */
function resultOf({ toolUseId: id }: ToolResult, wire: JsonObject, node: Json, reporter: Reporter): Part[] {
  const { output = null, content = output, status, is_error: flag } = objectIn(wire.toolResult ?? wire);
  const isError = flag === true || ['error', 'failed', 'incomplete'].includes(stringIn(status));
  if (status && !isError && !['success', 'completed', 'in_progress'].includes(stringIn(status)))
    reporter.problem(node, t`A result's "status" must be "success" or "error". Correct it.`);
  const isPlain = content !== null && typeof content !== 'string' && !Array.isArray(content);
  const parts = partsOf(isPlain ? JSON.stringify(content) : content, node, reporter, true);
  if (parts.some((part) => part.kind !== 'text'))
    reporter.problem(node, t`A result holds a call, a result or reasoning. Move that out of it.`);
  if (!id) reporter.problem(node, t`A result has no id. Give it the id of its tool call.`);
  const tool = stringIn(wire.tool_name ?? wire.name);
  return id ? [{ node, kind: 'result', id, tool, text: textIn(parts, '\n'), isError }] : [];
}

/** It never goes back to a model, so what only its service can read is not kept. */
function reasoningOf(reasoning: Reasoning, node: Json): Part[] {
  if ('redactedContent' in reasoning) return reasoning.redactedContent ? [{ node, kind: 'reasoning', reasoning }] : [];
  const { text, signature } = reasoning.reasoningText;
  const reasoningText = { text, ...(signature && { signature }) };
  return text || signature ? [{ node, kind: 'reasoning', reasoning: { reasoningText } }] : [];
}
