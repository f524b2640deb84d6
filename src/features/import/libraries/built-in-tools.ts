/** Calls that are not a function's: those that a service runs, its other kinds of tool, and the JS Agents SDK's. */
import { isObject, type Json, type JsonObject, objectIn } from '../../../base/json';
import { stringIn } from '../../../providers/formats/shared/fields';
import { asText, call, result, type Translated } from './translation';

const unsaved = 'The service ran this tool, and its result was not saved.';

export function fromBuiltInTool(block: JsonObject): Translated {
  const type = stringIn(block.type);
  if (type === 'server_tool_use' || type === 'mcp_tool_use') return [{ ...block, type: 'tool_use' }];
  if (type === 'mcp_tool_result') return [{ ...block, type: 'tool_result' }];
  if (type.endsWith('_tool_result')) {
    const { type: outcome, return_code: code } = objectIn(block.content);
    return [result(block.tool_use_id, asText(block.content), stringIn(outcome).endsWith('_error') || Boolean(code))];
  }
  if (type === 'search_result') return [{ text: asText(block) }];
  const id = block.call_id ?? block.callId;
  if (/_call_(output|result)$/.test(type) || (type === 'tool_search_output' && id)) {
    const { output = block.tools ?? null, status = null } = block;
    // The JS Agents SDK gives a function's one block without a list around it.
    const isBlock = isObject(output) && /^(text|image|file|computer_screenshot)$/.test(stringIn(output.type));
    return [
      { type: 'function_call_output', call_id: id ?? block.id ?? null, output: isBlock ? [output] : output, status },
    ];
  }
  if (!type.endsWith('_call')) return undefined;
  const fields = { ...objectIn(block.providerData), ...block };
  const name = fields.name ?? (type === 'function_call' ? null : type.replace(/_call$/, ''));
  if (id || type === 'function_call') return [call(id, name, inputOf(fields))];
  // With no id for a result to name, the service ran it, and the item holds what came of it.
  const { id: itemId = type, status, error, output, outputs, results } = fields;
  const given = error ?? output ?? outputs ?? results ?? objectIn(fields.action).sources;
  const content =
    !error && stringIn(name).startsWith('image_generation') ? [{ type: 'image' }] : asText(given ?? unsaved);
  const isError = Boolean(error) || status === 'failed' || status === 'incomplete';
  return [call(itemId ?? type, name, inputOf(fields)), result(itemId ?? type, content, isError)];
}

function inputOf(item: JsonObject): Json {
  const given = item.arguments ?? item.action ?? item.operation;
  if (given) return given;
  const keys = ['input', 'queries', 'code', 'actions', 'revised_prompt'];
  return Object.fromEntries(keys.flatMap((key) => (item[key] ? [[key, item[key]]] : [])));
}
