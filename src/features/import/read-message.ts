import { isObject, type Json, type JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import { callOf, type Part, partsOf, type Reporter, resultOf } from './blocks';

export interface ParsedMessage {
  /** `tool` is OpenAI's message of one result. */
  role: 'user' | 'assistant' | 'system' | 'tool';
  parts: Part[];
}

/** One message of any format. Undefined when not even its role can be told. */
export function readMessage(node: Json, reporter: Reporter): ParsedMessage | undefined {
  if (!isObject(node))
    return void reporter.problem(node, t`It is not an object with "role" and "content". Correct or remove it.`);
  const { role, content } = node;
  if (role === 'tool' || role === 'function') {
    // The older function calls have no id, and are matched by name.
    const result = resultOf(node, role === 'tool' ? node.tool_call_id : node.name, node, reporter);
    return { role: 'tool', parts: result ? [result] : [] };
  }
  const parts = partsOf(content, node, reporter);
  if (role === 'system' || role === 'developer') return { role: 'system', parts };
  if (role !== 'user' && role !== 'assistant') {
    return void reporter.problem(
      node,
      role === undefined
        ? t`It has no "role". Add "user" or "assistant".`
        : t`The role ${summarize(JSON.stringify(role), 40)} is not known. Use "user", "assistant", "tool" or "system".`,
    );
  }
  const all = role === 'user' ? parts : [...reasoningBeside(node), ...parts, ...partsBeside(node, reporter)];
  const unread = all.some(({ kind }) => kind === 'call' || kind === 'result') ? undefined : keyWithCalls(node);
  if (unread) {
    const key = summarize(unread, 60);
    reporter.problem(
      node,
      t`"${key}" holds tool calls in a form that is not read, and they would be lost. Write them as "tool_calls", with a "tool" message for each result.`,
    );
  }
  if (content === undefined && all.length === 0)
    return void reporter.problem(node, t`It has no "content". Add it, or remove the message.`);
  return { role, parts: all.filter((part) => part.kind !== 'text' || part.text.trim()) };
}

function keyWithCalls(node: JsonObject): string | undefined {
  const holdsCalls = ([key, value]: [string, Json]): boolean => {
    if (key === 'type') return /^(tool|function)[-_]/.test(String(value));
    if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return false;
    return (
      /(tool|function)[-_]?(call|use|invocation|request|result|response)|intermediate_?steps|(executed|used|called)_?tools/i.test(
        key,
      ) || Object.entries(value).some(holdsCalls)
    );
  };
  return Object.entries(node).find((entry) => entry[0] !== 'content' && holdsCalls(entry))?.[0];
}

function reasoningBeside(node: JsonObject): Part[] {
  const text = node.reasoning_content ?? node.reasoning;
  return typeof text === 'string' && text ? [{ node, kind: 'reasoning', reasoning: { reasoningText: { text } } }] : [];
}

/** OpenAI keeps a refusal and the calls beside the content. */
function partsBeside(node: JsonObject, reporter: Reporter): Part[] {
  const { refusal, tool_calls: calls, function_call: older } = node;
  if (calls && !Array.isArray(calls)) reporter.problem(node, t`"tool_calls" must be a list. Put it between [ and ].`);
  const call = (at: Json, id: Json | undefined, called: Json | undefined): Part[] => {
    const { name, arguments: input = '' } = isObject(called) ? called : {};
    const part = callOf(at, id, name, typeof input === 'string' ? input : JSON.stringify(input ?? {}), reporter);
    return part ? [part] : [];
  };
  return [
    ...partsOf(typeof refusal === 'string' ? refusal : null, node, reporter),
    ...(Array.isArray(calls) ? calls : []).flatMap((each) =>
      isObject(each) ? call(each, each.id, each.function) : call(node, undefined, undefined),
    ),
    ...(isObject(older) ? call(older, older.name, older) : []),
  ];
}
