import { type Json, replaceBigIntegers } from '../../base/json';

/* JSON.parse would round a 64-bit id, so each is read as a marked string. */

export function markBigIntegers(json: string): string {
  return replaceBigIntegers(json, (digits) => `"\\u0000${digits}"`);
}

/** The JSON text of a marked value, with the server's own digits. */
export function exactText(value: Json): string {
  return JSON.stringify(value).replace(/(?<!\\)"\\u0000(-?\d+)"/g, '$1');
}

/** A string as it is, and any other marked value as JSON. Empty for what is absent. */
export function plainText(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' && !digitsOf(value) ? value : exactText(value);
}

/** A reviver for marked schemas. A bound stays a number, a default is left to the server, and an id is its digits. */
export function unmarkInSchema(key: string, value: Json): Json | undefined {
  const digits = digitsOf(value);
  if (!digits) return value;
  if (/^(exclusiveM|m)(in|ax|ultipleOf)/.test(key)) return Number(digits);
  return key === 'default' ? undefined : digits;
}

function digitsOf(value: Json): string | undefined {
  return typeof value === 'string' ? /^\0(-?\d+)$/.exec(value)?.[1] : undefined;
}
