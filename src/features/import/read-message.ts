import { isObject, type Json, type JsonObject, objectIn } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import { assistantBlocks } from '../../providers/formats/chat/request';
import { stringIn } from '../../providers/formats/shared/fields';
import { isSystemRole } from '../../providers/formats/shared/openai';
import { fromUiMessage } from './libraries/ai-sdk';
import { fromLangChain, isCutByConsole } from './libraries/langchain';
import { type Part, partsOf, type Reporter, readBlock } from './parts';

export interface ParsedMessage {
  /** A `tool` message holds only results. */
  role: 'user' | 'assistant' | 'system' | 'tool';
  parts: Part[];
  /** Responses has a reply as several items, which have no role. */
  isItem?: boolean;
}

const callsKey =
  /(tool|function)[-_]?(call|use|run|invocation|request|result|response|output)|intermediate_?steps|(executed|used|called)_?tools/i;
const callBlock = /^(tool_use|function_call|(custom_|invalid_)?tool_call(_chunk)?)$/;
/** Ollama gives calls and results no id, and Gemini an empty one. They share this one, and so are paired in order. */
const missingId = 'no id';
const keysWithNoLostCall = ['content', 'tool_calls', 'function_call', 'usage'];

export function isItem(node: Json): boolean {
  if (!isObject(node) || 'role' in node || fromLangChain(node)) return false;
  return /call|tool|_output$|_result$|^(mcp_|reasoning$|compaction$|item_reference$)/.test(stringIn(node.type));
}

/** One message of any format. Undefined when not even its role can be told. */
export function readMessage(node: Json, reporter: Reporter): ParsedMessage | undefined {
  if (!isObject(node))
    return void reporter.problem(node, t`It is not an object with "role" and "content". Correct or remove it.`);
  if (isItem(node)) {
    const parts = partsOf([node], node, reporter);
    return { role: parts[0]?.kind === 'result' ? 'tool' : 'assistant', parts, isItem: true };
  }
  if (isCutByConsole(node))
    reporter.problem(node, t`console.log left this part out. Print JSON.stringify(agent.messages) instead.`);
  const message = fromLangChain(node) ?? fromUiMessage(node) ?? node;
  const role = isSystemRole(message.role) ? 'system' : message.role === 'function' ? 'tool' : message.role;
  if (role !== 'user' && role !== 'assistant' && role !== 'system' && role !== 'tool') {
    return void reporter.problem(
      node,
      role === undefined
        ? t`It has no "role". Add "user" or "assistant".`
        : t`The role ${summarize(JSON.stringify(role), 40)} is not known. Use "user", "assistant", "tool" or "system".`,
    );
  }
  const parts = role === 'tool' ? resultsIn(message, node, reporter) : chatParts(message, node, reporter);
  const hasCalls = parts.some(({ kind }) => kind === 'call' || kind === 'result');
  if (role === 'system' && hasCalls)
    reporter.problem(node, t`A system message holds a tool call or a result. Move that out of it.`);
  const unread = Object.entries(message).find((entry) => !keysWithNoLostCall.includes(entry[0]) && holdsCalls(entry));
  const key = unread && summarize(unread[0], 60);
  // Beside calls that were read, it is most likely a copy of them.
  if (key && hasCalls) reporter.skipped(key);
  else if (key) {
    reporter.problem(
      node,
      t`"${key}" holds tool calls in a form that is not read, and they would be lost. Write them as "tool_calls", with a "tool" message for each result.`,
    );
  }
  if (message.content === undefined && parts.length === 0 && role !== 'system' && role !== 'tool')
    return void reporter.problem(node, t`It has no "content". Add it, or remove the message.`);
  return { role, parts: parts.filter((part) => part.kind !== 'text' || part.text.trim()) };
}

/** Whether a key, or anything under it, looks like a tool call or a result. */
export function holdsCalls([key, value]: [string, Json]): boolean {
  if (key === 'type') return /^(tool|function)[-_]/.test(String(value));
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return false;
  return callsKey.test(key) || Object.entries(value).some(holdsCalls);
}

/** In chat completions the message is the result. The AI SDK's holds a list of them. */
function resultsIn(message: JsonObject, node: Json, reporter: Reporter): Part[] {
  const { role, content, name = null, tool_call_id: id = null } = message;
  // The older function calls have no id, and are matched by name.
  if (id || role === 'function' || !Array.isArray(content)) {
    const tool_call_id = role === 'function' ? name : id || missingId;
    return readBlock({ ...message, role: 'tool', tool_call_id }, node, reporter);
  }
  const parts = partsOf(content, node, reporter);
  if (parts.some(({ kind }) => kind === 'text'))
    reporter.problem(node, t`A result has no id. Give it the id of its tool call.`);
  return parts;
}

/** Chat completions keep reasoning, a refusal and the calls beside the content. */
function chatParts(message: JsonObject, node: Json, reporter: Reporter): Part[] {
  const { content, refusal, reasoning = null, reasoning_content = null, tool_calls, function_call: older } = message;
  if (tool_calls && !Array.isArray(tool_calls))
    reporter.problem(node, t`"tool_calls" must be a list. Put it between [ and ].`);
  const thoughts = message.role === 'assistant' ? assistantBlocks({ reasoning, reasoning_content }) : [];
  const calls = Array.isArray(tool_calls) ? tool_calls : [];
  const olderCalls = isObject(older) ? [{ id: older.name ?? null, function: older }] : [];
  // LangChain has each call twice: among the calls, and as its provider's block.
  const ids = new Set(calls.map((each) => objectIn(each).id));
  const isCopy = ({ type, call_id, id }: JsonObject): boolean =>
    callBlock.test(stringIn(type)) && ids.has(call_id ?? id);
  const blocks = Array.isArray(content) ? content.filter((block) => !isCopy(objectIn(block))) : content;
  return [
    ...partsOf(thoughts as JsonObject[], node, reporter),
    ...partsOf(blocks, node, reporter),
    ...partsOf(stringIn(refusal) || null, node, reporter),
    ...[...calls, ...olderCalls].flatMap((each) => readBlock(functionCall(objectIn(each)), each, reporter)),
  ];
}

/** A custom tool takes a text, and LangChain has the name and the arguments in the call itself. */
function functionCall(call: JsonObject): JsonObject {
  const { custom, name = null, args = call.arguments ?? call.input ?? null } = call;
  const id = call.id || missingId;
  if (isObject(custom))
    return { id, function: { name: custom.name ?? null, arguments: { input: custom.input ?? '' } } };
  return { id, function: isObject(call.function) ? call.function : { name, arguments: args } };
}
