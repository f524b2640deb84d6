import { isObject, type Json, type JsonObject, own } from '../../base/json';

/** What the root of a tool's schema may hold. `bare` is type, properties and required. */
export type SchemaRoot = 'uncombined' | 'bare';

/** Stops references that refer to each other many times over from growing without bound. */
const maxExpansions = 200;

/** A tool's schema with a root that the model takes. Calls are still checked against the original. */
export function fitToolSchema(schema: JsonObject, root: SchemaRoot = 'uncombined'): JsonObject {
  const { enum: _values, const: _value, not: _not, ...merged } = mergeBranches(schema, schema, []);
  // OpenAI refuses a schema that does not say it is an object, or has no `properties`.
  if (root === 'uncombined') return { ...merged, type: 'object', properties: merged.properties ?? {} };
  // The definitions go with the rest of the root, so what refers to them is written out.
  const properties = inlineReferences(merged.properties ?? {}, schema, [], { left: maxExpansions });
  return { type: 'object', properties, ...(merged.required !== undefined && { required: merged.required }) };
}

/** Replaces $ref, allOf, anyOf and oneOf by the properties that they name, so that the model still sees those. */
function mergeBranches(schema: JsonObject, document: JsonObject, open: Json[]): JsonObject {
  const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
  if (!($ref || allOf || anyOf || oneOf)) return schema;
  const merge = (branches: Json[]): JsonObject[] =>
    branches
      .filter(isObject)
      .filter((branch) => branch !== schema && !open.includes(branch))
      .map((branch) => mergeBranches(branch, document, [...open, schema]));
  const always = [rest, ...merge([target($ref, document), ...listOf(allOf)])];
  const sometimes = merge([...listOf(anyOf), ...listOf(oneOf)]);

  const properties = new Map<string, Json>();
  for (const [name, shape] of always.flatMap(propertiesOf)) if (!properties.has(name)) properties.set(name, shape);
  const alternatives = sometimes.flatMap(propertiesOf);
  for (const [name, shape] of alternatives) {
    if (properties.has(name)) continue;
    const shapes = new Map(alternatives.filter(([key]) => key === name).map(([, one]) => [JSON.stringify(one), one]));
    properties.set(name, shapes.size > 1 ? { anyOf: [...shapes.values()] } : shape);
  }
  const required = [...new Set(always.flatMap((branch) => listOf(branch.required)))];
  return { ...rest, properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) };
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
  const found = open.includes($ref) || budget.left-- <= 0 ? null : target($ref, document);
  return inlineReferences({ ...(isObject(found) && found), ...rest }, document, [...open, $ref], budget);
}

/** What a reference such as `#/$defs/day` points at, or null. */
function target(reference: Json | undefined, document: JsonObject): Json {
  if (typeof reference !== 'string' || !reference.startsWith('#/')) return null;
  let found: Json = document;
  for (const step of reference.slice(2).split('/')) {
    found = isObject(found) ? (own(found, step.replaceAll('~1', '/').replaceAll('~0', '~')) ?? null) : null;
  }
  return found;
}

function propertiesOf({ properties }: JsonObject): [string, Json][] {
  return isObject(properties) ? Object.entries(properties) : [];
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}
