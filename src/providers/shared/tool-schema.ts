import { isObject, type Json, type JsonObject } from '../../base/json';
import { mergeBranches } from '../../base/schema/merge-branches';
import { normalizeInput } from '../../base/schema/normalize';
import { mapSchemas, referredTo } from '../../base/schema/parts';

/** What the root of a tool's schema may hold. `bare` is type, properties and required. */
export type SchemaRoot = 'uncombined' | 'bare';

/** Stops references that refer to each other many times over from growing without bound. */
const maxExpansions = 200;

/** A tool's schema with a root that the model takes. Calls are still checked against the original. */
export function fitToolSchema(declared: JsonObject, root: SchemaRoot = 'uncombined'): JsonObject {
  const schema = normalizeInput(declared);
  const { enum: _values, const: _value, not: _not, ...merged } = mergeBranches(schema);
  // OpenAI refuses a schema that does not say it is an object, or has no `properties`.
  if (root === 'uncombined') return { ...merged, type: 'object', properties: merged.properties ?? {} };
  // The definitions go with the rest of the root, so what refers to them is written out.
  const properties = inlineReferences(merged.properties ?? {}, schema, [], { left: maxExpansions });
  return { type: 'object', properties, ...(merged.required !== undefined && { required: merged.required }) };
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
