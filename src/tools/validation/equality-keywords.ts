/**
 * `const`, `enum` and `uniqueItems`, in place of ajv's. Its comparison takes a key named toString, valueOf or
 * constructor for the method of that name, and then throws or gives the wrong answer.
 */
import type { FuncKeywordDefinition, SchemaValidateFunction } from 'ajv';
import { equalJson, isObject, type Json } from '../../base/json';

function textWithSortedKeys(value: Json): string {
  return JSON.stringify(value, (_key, part: Json) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([one], [other]) => (one < other ? -1 : 1))) : part,
  );
}

const hasUniqueItems: SchemaValidateFunction = (isWanted: boolean, items: Json[]) => {
  const indexes = new Map<string, number>();
  for (const [index, text] of (isWanted ? items : []).map(textWithSortedKeys).entries()) {
    if (indexes.has(text)) {
      const message = `must NOT have duplicate items (items ## ${indexes.get(text)} and ${index} are identical)`;
      hasUniqueItems.errors = [{ keyword: 'uniqueItems', params: {}, message }];
      return false;
    }
    indexes.set(text, index);
  }
  return true;
};

/** `before` keeps the errors in ajv's order. */
export const equalityKeywords: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: 'const', before: 'not', errors: false, validate: equalJson },
  {
    keyword: 'enum',
    before: 'not',
    schemaType: 'array',
    errors: false,
    compile(allowed: Json[]) {
      return (value: Json) => allowed.some((each) => equalJson(each, value));
    },
  },
  { keyword: 'uniqueItems', type: 'array', schemaType: 'boolean', validate: hasUniqueItems },
];
