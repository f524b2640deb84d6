/**
 * Turns a JSON Schema of any draft, or of OpenAPI, into 2020-12 whose references are all pointers. What makes no
 * sense is left as it is, for the review to name. A tool keeps the schema that it declared, which recordings hold.
 */

import { isObject, type Json, type JsonObject, sameJson } from '../json';
import { memoByObject } from '../memo';
import type { Path } from '../problems';
import { withoutOlderForms } from './older-forms';
import { entriesOf, listOf, mapParts, referenceTo, referredTo, schemaMaps, schemasIn, valueAt } from './parts';
import { References } from './references';

export interface Normalized {
  schema: JsonObject;
  /** Where each part of `schema` was declared. */
  places: Map<Json | undefined, Path>;
}

export function normalizeWithPlaces(declared: JsonObject): Normalized {
  const references = new References(declared);
  const places: Normalized['places'] = new Map();
  /** Both by pointers into `declared`. */
  const [parts, targets] = [new Map<Json | undefined, Json>(), new Map<string, Path>()];

  const withPointer = (schema: JsonObject, path: Path): JsonObject => {
    const { $ref, $dynamicRef, $recursiveRef, ...rest } = schema;
    const reference = $ref ?? $dynamicRef ?? $recursiveRef;
    if (typeof reference !== 'string') return schema;
    const target = references.find(reference, path);
    // An argument that is itself a schema is left for the tool to check.
    if (!target) return /^https?:\/\/json-schema\.org\//.test(reference) ? rest : { ...rest, $ref: reference };
    targets.set(referenceTo(target), target);
    return { ...($ref ? schema : rest), $ref: referenceTo(target) };
  };
  const convert = (part: Json, path: Path): Json => {
    let result = part;
    if (isObject(part)) {
      const inner = mapParts(part, (each, steps) => convert(isAnyValue(each, steps) ? {} : each, [...path, ...steps]));
      result = withoutOlderForms(withPointer(inner, path), part);
      places.set(result, path);
      // Its own rules may have become the first of two alternatives.
      if (part.nullable === true) places.set(listOf(result.anyOf)[0] ?? result, path);
    }
    parts.set(referenceTo(path), result);
    return result;
  };

  const schema = convert(declared, []) as JsonObject;
  for (const [pointer, path] of targets) {
    if (parts.has(pointer)) continue;
    // It is under a key that is no keyword, such as OpenAPI's `components`.
    const moved = convert(valueAt(declared, path) ?? {}, path);
    schema.$defs = Object.fromEntries([...entriesOf(schema.$defs), [path.join('.'), moved]]);
    if (path[0] === 'components') delete schema.components;
  }
  const all = schemasIn(schema);
  const paths = new Map<Json | undefined, Path>(all);
  for (const [part] of all) {
    const target = parts.get(part.$ref);
    const path = paths.get(target);
    if (path) part.$ref = referenceTo(path);
    else if (target === true) delete part.$ref;
  }
  return { schema, places };
}

/** Several model services take only an object in these places. */
function isAnyValue(part: Json, [key]: Path): boolean {
  return schemaMaps.includes(String(key)) ? part === true || part === null : key === 'items' && part === true;
}

export function normalize(declared: JsonObject): JsonObject {
  const { schema } = normalizeWithPlaces(declared);
  const { $schema, ...rest } = declared;
  return /draft-07|2019-09|2020-12/.test(String($schema)) && sameJson(schema, rest) ? declared : schema;
}

/** The same for a tool's arguments, which are an object whether or not the schema says so. */
export const normalizeInput = memoByObject(
  (declared: JsonObject): JsonObject => ({ ...withRootWrittenOut(normalize(declared)), type: 'object' }),
);

/** zod and Go's reflectors put the arguments in a definition, and only refer to it. */
function withRootWrittenOut(schema: JsonObject): JsonObject {
  const { $ref, ...rest } = schema;
  const target = referredTo(schema, $ref);
  const hasNoRules = Object.keys(rest).every((key) => /^(\$\w+|definitions|title|description|type)$/.test(key));
  return isObject(target) && hasNoRules ? { ...target, ...rest } : schema;
}

/** The names of the properties, at any depth, that may be left out. */
export function optionalNames(schema: JsonObject): string[] {
  const names = schemasIn(schema).flatMap(([{ properties, required }]) =>
    entriesOf(properties).flatMap(([name]) => (listOf(required).includes(name) ? [] : name)),
  );
  return [...new Set(names)];
}
