import { isObject, type Json, type JsonObject } from '../../base/json';
import { mergeBranches } from '../../base/schema/merge-branches';
import { normalizeInput } from '../../base/schema/normalize';
import { entriesOf, mapSchemas, referredTo } from '../../base/schema/parts';
import { escapeRegExp } from '../../base/text';

/** What the root of a tool's schema may hold. `bare` is type, properties and required. `plainNames` is Claude's. */
export type SchemaRoot = 'uncombined' | 'plainNames' | 'bare';

/** Stops references that refer to each other many times over from growing without bound. */
const maxExpansions = 200;

/** A tool's schema with a root that the model takes. Calls are still checked against the original. */
export function fitToolSchema(declared: JsonObject, root: SchemaRoot = 'uncombined'): JsonObject {
  const schema = normalizeInput(declared);
  const { enum: _values, const: _value, not: _not, ...merged } = mergeBranches(schema);
  // OpenAI refuses a schema that does not say it is an object, or has no `properties`.
  if (root === 'uncombined') return { ...merged, type: 'object', properties: merged.properties ?? {} };
  if (root === 'plainNames') return withPlainNames({ ...merged, type: 'object' });
  // The definitions go with the rest of the root, so what refers to them is written out.
  const properties = inlineReferences(merged.properties ?? {}, schema, [], { left: maxExpansions });
  return { type: 'object', properties, ...(merged.required !== undefined && { required: merged.required }) };
}

/** Claude refuses the whole request for one argument with a name such as `ids[]`, so that name becomes a pattern. */
function withPlainNames(schema: JsonObject): JsonObject {
  const all = entriesOf(schema.properties);
  const odd = all.filter(([name]) => !/^[\w.-]{1,64}$/.test(name));
  const patterns = odd.map(([name, shape]) => [`^${escapeRegExp(name)}$`, shape]);
  return {
    ...schema,
    properties: Object.fromEntries(all.filter((entry) => !odd.includes(entry))),
    ...(odd.length > 0 && {
      patternProperties: Object.fromEntries([...entriesOf(schema.patternProperties), ...patterns]),
    }),
  };
}

function inlineReferences(value: Json, document: JsonObject, open: string[], budget: { left: number }): Json {
  if (Array.isArray(value)) return value.map((item) => inlineReferences(item, document, open, budget));
  if (!isObject(value)) return value;
  const { $ref, ...rest } = value;
  if (typeof $ref !== 'string') {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, inlineReferences(item, document, open, budget)]),
    );
  }
  const found = open.includes($ref) || budget.left-- <= 0 ? null : referredTo(document, $ref);
  return inlineReferences({ ...(isObject(found) && found), ...rest }, document, [...open, $ref], budget);
}

/** OpenAI's models refuse the whole request for one list that does not say what it holds. */
export function withItems(schema: JsonObject): JsonObject {
  return mapSchemas(schema, (part) =>
    [part.type].flat().includes('array') ? { ...part, items: part.items || {} } : part,
  );
}
