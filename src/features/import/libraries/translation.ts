/** Blocks in the wire formats, into which each library's own are translated. */
import type { Json, JsonObject } from '../../../base/json';

/** Undefined when the block is not this library's. */
export type Translated = JsonObject[] | undefined;
type Field = Json | undefined;

export const noResult = 'This call had no result when the conversation was imported.';

/** Arguments given as a text are JSON, which may be broken. */
export function call(id: Field, name: Field, input: Field): JsonObject {
  return { type: 'function_call', call_id: id ?? null, name: name ?? null, arguments: input ?? null };
}

/** A list is read as blocks. */
export function result(id: Field, content: Field, isError: boolean): JsonObject {
  return { type: 'tool_result', tool_use_id: id ?? null, content: content ?? null, is_error: isError };
}

export function thinking(text: Field, signature?: Field): JsonObject {
  return { type: 'thinking', thinking: text ?? null, signature: signature ?? null };
}

/** A tool's value as its model read it. What only the service can decrypt is left out. */
export function asText(value: Field): string {
  if (typeof value === 'string') return value;
  return JSON.stringify(value, (key, each) => (/^encrypted(_c|C)ontent$/.test(key) ? undefined : each)) ?? '';
}
