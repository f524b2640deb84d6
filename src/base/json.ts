export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads a key that came from outside, where `constructor` is as likely a name as any other. */
export function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Equal as JSON text. The order of keys counts, as it does for a model that reads them. */
export function sameJson(left: unknown, right: unknown): boolean {
  return left === right || JSON.stringify(left) === JSON.stringify(right);
}

/** Equal as JSON Schema has it: the order of keys does not count. */
export function equalJson(left: unknown, right: unknown): boolean {
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((item, at) => equalJson(item, right[at]));
  if (!isObject(left) || !isObject(right)) return left === right;
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => equalJson(left[key], own(right, key)));
}

/** Whether arrays and objects nest deeper than the limit, found without recursing past it. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((child) => nestsDeeperThan(child, limit - 1));
}

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/g;

/** The digits of an integer that a JavaScript number would round, perhaps to another row's id. */
export function isBigInteger(value: unknown): value is string {
  return typeof value === 'string' && /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** Whether parsing it and writing it again would change a number, as with a big integer or `1.0`. */
export function hasFragileNumber(json: string): boolean {
  return (json.match(stringOrNumber) ?? []).some((token) => !token.startsWith('"') && String(Number(token)) !== token);
}

export function replaceBigIntegers(json: string, replace: (digits: string) => string): string {
  if (!/\d{16}/.test(json)) return json;
  return json.replace(stringOrNumber, (token) => (isBigInteger(token) ? replace(token) : token));
}

/** JSON that others wrote, changed so that parsing it keeps every digit: a big integer becomes a string. */
export function quoteBigIntegers(json: string): string {
  return replaceBigIntegers(json, (digits) => `"${digits}"`);
}

/** As `parseJson`, with each big integer as a string. */
export function parseExactJson(text: string): Json | undefined {
  return parseJson(quoteBigIntegers(text));
}

/** Arguments that a library has parsed, as text. A big integer was rounded, so it becomes a note that is not JSON. */
export function argumentsText(parsed: unknown): string {
  return replaceBigIntegers(JSON.stringify(parsed ?? {}), () => '<too large for a number: send it as a string>');
}

/** For JSON that others wrote: anything but an object is read as an empty one. */
export function objectIn(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}
