/** Rewrites the keywords of one schema as 2020-12 has them. Each form is known by its shape, whatever `$schema` says. */
import { isObject, type Json, type JsonObject } from '../json';
import { entriesOf, listOf, schemaMaps } from './parts';

/** Keywords that check nothing, with the type of their value. One of another type is not worth a tool. */
const annotations = new Map(
  Object.entries({
    ...{ title: 'string', description: 'string', $comment: 'string', format: 'string' },
    ...{ deprecated: 'boolean', readOnly: 'boolean', writeOnly: 'boolean' },
  }),
);
/** References become pointers, so ids have no more use. `$async` would make ajv return a promise. */
const needless = ['$schema', '$id', 'id', '$anchor', '$dynamicAnchor', '$recursiveAnchor', '$vocabulary', '$async'];

export const olderKeywords = [...needless, 'additionalItems', 'nullable', 'extends', 'disallow', 'divisibleBy'];

/** Go, Java and .NET write null for a field that is not set. */
export function isUnset(key: string, value: Json): boolean {
  return value === null && key !== 'const' && key !== 'default';
}

/** `schema` has its parts rewritten already, and `declared` has them as they were. */
export function withoutOlderForms(schema: JsonObject, declared: JsonObject): JsonObject {
  const steps = [
    withoutBlanks,
    withRequiredList,
    withTypeNames,
    withBounds,
    withTuple,
    withDependents,
    withNullType,
    withoutEmptyEnum,
  ];
  return steps.reduce((result, step) => step(result, declared), schema);
}

function withoutBlanks(schema: JsonObject): JsonObject {
  const entries = entriesOf(schema).flatMap(([key, value]): [string, Json][] => {
    if (isUnset(key, value) || needless.includes(key)) return [];
    if (annotations.has(key) && annotations.get(key) !== typeof value) return [];
    if (key === 'examples' && !Array.isArray(value)) return [[key, [value]]];
    // PHP writes an empty map as a list.
    return [[key, schemaMaps.includes(key) && Array.isArray(value) && value.length === 0 ? {} : value]];
  });
  return Object.fromEntries(entries);
}

function withRequiredList(schema: JsonObject, declared: JsonObject): JsonObject {
  const { required = false, ...rest } = schema;
  if (typeof required !== 'boolean' && !Array.isArray(required)) return schema;
  const marked = entriesOf(declared.properties).filter(([, part]) => isObject(part) && part.required === true);
  const names = [...new Set([...listOf(required), ...marked.map(([name]) => name)])];
  return names.length > 0 || Array.isArray(required) ? { ...schema, required: names } : rest;
}

function withTypeNames({ extends: bases, disallow, ...schema }: JsonObject): JsonObject {
  const { type, ...untyped } = schema;
  const typed = type === undefined ? {} : schemaOfTypes(type);
  const more = [bases ?? [], disallow ? { not: schemaOfTypes(disallow) } : [], typed.anyOf ? typed : []].flat();
  const named = 'type' in typed ? { ...schema, ...typed } : untyped;
  return more.length > 0 ? { ...named, allOf: [...listOf(schema.allOf), ...more] } : named;
}

function schemaOfTypes(type: Json): JsonObject {
  // In YAML, the null of [string, null] is no text.
  const names = [type].flat().map((each) => (typeof each === 'string' ? each.toLowerCase() : (each ?? 'null')));
  if (names.includes('any') || type === '') return {};
  if (!Array.isArray(type)) return { type: names[0] ?? type };
  if (names.some(isObject)) return { anyOf: names.map((each) => (isObject(each) ? each : { type: each })) };
  return { type: [...new Set(names)] };
}

function withBounds({ divisibleBy, ...schema }: JsonObject): JsonObject {
  for (const [bound, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    const limit = schema[bound];
    if (schema[exclusive] === true && limit !== undefined) {
      schema[exclusive] = limit;
      delete schema[bound];
    } else if (typeof schema[exclusive] === 'boolean') delete schema[exclusive];
  }
  return divisibleBy === undefined ? schema : { multipleOf: divisibleBy, ...schema };
}

function withTuple({ additionalItems, ...schema }: JsonObject): JsonObject {
  const { items, ...rest } = schema;
  if (!Array.isArray(items)) return schema;
  return {
    ...(items.length > 0 && { prefixItems: items }),
    ...rest,
    ...(additionalItems !== undefined && { items: additionalItems }),
  };
}

function withDependents(schema: JsonObject): JsonObject {
  const { dependencies, ...rest } = schema;
  if (!isObject(dependencies)) return schema;
  for (const [name, needed] of entriesOf(dependencies)) {
    const isNames = typeof needed === 'string' || Array.isArray(needed);
    const key = isNames ? 'dependentRequired' : 'dependentSchemas';
    rest[key] = Object.fromEntries([...entriesOf(rest[key]), [name, isNames ? [needed].flat() : needed]]);
  }
  return rest;
}

/** A server that lists its choices from data may have none. Validators refuse the empty list, so `not` says the same. */
function withoutEmptyEnum(schema: JsonObject): JsonObject {
  const { enum: values, ...rest } = schema;
  return Array.isArray(values) && values.length === 0 ? { ...rest, not: {} } : schema;
}

/** OpenAPI's `nullable: true` allows null, whatever else the schema says. */
function withNullType({ nullable, ...schema }: JsonObject): JsonObject {
  if (nullable !== true) return schema;
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'const'].some((key) => key in schema)) {
    const isOuter = ([key]: [string, Json]): boolean => annotations.has(key) || key === 'default';
    const rules = Object.fromEntries(entriesOf(schema).filter((entry) => !isOuter(entry)));
    return { ...Object.fromEntries(entriesOf(schema).filter(isOuter)), anyOf: [rules, { type: 'null' }] };
  }
  const { type, enum: values } = schema;
  return {
    ...schema,
    ...(type && { type: [...new Set([type, 'null'].flat())] }),
    ...(Array.isArray(values) && !values.includes(null) && { enum: [...values, null] }),
  };
}
