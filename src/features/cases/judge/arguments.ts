import { isObject, type Json, type JsonObject, own } from '../../../base/json';
import type { Call } from '../../../core/log/calls';
import type { CallPattern } from '../case';
import { pairUp } from './pairing';

export function hasArguments(call: Call, { input = {}, inOrder = false }: CallPattern): boolean {
  return Object.keys(input).length === 0 || holds(call.input, input, inOrder);
}

/** Objects may have more keys than are expected. Nothing is coerced. */
function holds(actual: Json | undefined, expected: Json, inOrder: boolean): boolean {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return false;
    return inOrder
      ? expected.every((item, at) => holds(actual[at], item, true))
      : pairUp(expected, actual, (item, given) => holds(given, item, false)).missing.length === 0;
  }
  if (!isObject(expected)) return actual === expected;
  return (
    isObject(actual) &&
    Object.entries(expected).every(([key, value]) => holds(own(actual, key), value, inOrder)) &&
    keepsPairs(actual, expected)
  );
}

/** Lists of equal length may be parallel, such as old and new items, so all must be reordered in the same way. */
function keepsPairs(actual: JsonObject, expected: JsonObject): boolean {
  const lists = Object.entries(expected).flatMap(([key, items]) => (Array.isArray(items) ? { key, items } : []));
  return lists.every(({ items }) => {
    const keys = lists.flatMap((other) => (other.items.length === items.length ? other.key : []));
    const zipped = (from: JsonObject): Json[] =>
      items.map((_, at) => Object.fromEntries(keys.map((key) => [key, (from[key] as Json[])[at] ?? null])));
    return keys.length === 1 || holds(zipped(actual), zipped(expected), false);
  });
}
