import { isObject, type JsonObject, objectIn, own } from '../../../base/json';
import { objectsIn, stringIn } from '../../../providers/formats/shared/fields';
import { printedClasses } from '../literal-reader';
import { asText, call, result, type Translated, thinking } from './translation';

const roles: Record<string, string> = {
  human: 'user',
  ai: 'assistant',
  system: 'system',
  tool: 'tool',
  function: 'function',
};

/** A message, however it was saved or printed, as chat completions have it. */
export function fromLangChain(node: JsonObject): JsonObject | undefined {
  const { lc, id, kwargs, type, data } = node;
  const name = lc && Array.isArray(id) ? id.at(-1) : (node.role ?? type ?? printedClasses.get(node));
  const fields = objectIn(lc ? kwargs : 'content' in node ? node : data);
  const kind = stringIn(name)
    .replace(/Message(Chunk)?$/, '')
    .toLowerCase();
  const role = kind === 'chat' ? fields.role : own(roles, kind);
  if (!role || role === node.role || !('content' in fields)) return undefined;
  const { content = null, name: tool = null, tool_call_id = null, status = null } = fields;
  if (role === 'tool' || role === 'function') return { role, content, name: tool, tool_call_id, status };
  const { tool_calls: raw, function_call: older, tool_outputs: hosted, ...extra } = objectIn(fields.additional_kwargs);
  const parsed = [...objectsIn(fields.tool_calls), ...objectsIn(fields.invalid_tool_calls)];
  const calls = parsed.length > 0 ? parsed : objectsIn(raw ?? fields.tool_call_chunks);
  const blocks = Array.isArray(content) ? content : [content ?? ''];
  return {
    // A key such as __openai_function_call_ids__ is about the calls, and holds none.
    ...Object.fromEntries(Object.entries(extra).filter(([key]) => !key.startsWith('__'))),
    role,
    content: [...objectsIn(hosted), ...blocks],
    tool_calls: calls,
    // Gemini's integration repeats a call here.
    function_call: calls.length > 0 ? null : (older ?? null),
  };
}

/** LangChain's standard content blocks, and its spelling of Bedrock's reasoning. */
export function fromLangChainBlock(block: JsonObject): Translated {
  const { type, id, name, args, reasoning } = block;
  if (type === 'reasoning' && typeof reasoning === 'string') return [thinking(reasoning)];
  if (type === 'reasoning_content') {
    const { text, signature } = objectIn(block.reasoning_content ?? block.reasoningText);
    return [thinking(text, signature)];
  }
  if (type === 'input_json_delta') return [];
  if (type === 'text-plain') return [{ type: 'file' }];
  if (type === 'tool_call' || type === 'invalid_tool_call' || type === 'server_tool_call')
    return [
      isObject(block.function)
        ? { id: id ?? null, function: block.function }
        : call(id, name, args ?? block.arguments ?? block.input),
    ];
  if (type !== 'server_tool_result') return undefined;
  return [result(block.tool_call_id ?? block.toolCallId, asText(block.output), block.status === 'error')];
}

/** In JavaScript a message prints itself, with a text in place of whatever lies deep in it. */
export function isCutByConsole(node: JsonObject): boolean {
  return printedClasses.has(node) && /"\[(Object|Array)\]"/.test(JSON.stringify([node.content, node.tool_calls]));
}
