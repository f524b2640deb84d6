/** ajv's own code for a plain schema, run on the calling thread: going to the worker costs more than the check. */
import { compileFunction } from 'node:vm';
import ucs2length from 'ajv/dist/runtime/ucs2length';
import { equalJson, isObject, type Json } from '../../base/json';
import { charactersIn } from '../../base/size';

/** True when the value is surely valid. The worker decides the rest, and words what is wrong. */
export type QuickCheck = (value: Json) => boolean;

export const longestQuickText = 10_000;

const helpers: Record<string, unknown> = {
  'ajv/dist/runtime/equal': equalJson,
  'ajv/dist/runtime/ucs2length': ucs2length,
};
const plainKeyword =
  /^(type|required|enum|const|m(in|ax)(imum|Length|Items)|exclusiveM(in|ax)imum|title|description|default|examples|\$schema)$/;

/** Whether a check looks at each part of a value once: no pattern, format, reference or alternative. */
export function isPlain(schema: Json): boolean {
  if (!isObject(schema)) return typeof schema === 'boolean';
  return Object.entries(schema).every(([keyword, value]) => {
    if (keyword === 'properties') return isObject(value) && Object.values(value).every(isPlain);
    return keyword === 'items' || keyword === 'additionalProperties' ? isPlain(value) : plainKeyword.test(keyword);
  });
}

/** `code` is a module from ajv's `standalone`. */
export function quickCheckFrom(code: string): QuickCheck {
  const module: { exports?: QuickCheck } = {};
  compileFunction(code, ['module', 'require'])(module, (name: string) => ({ default: helpers[name] }));
  return (value) => charactersIn(value) <= longestQuickText && module.exports?.(value) === true;
}
