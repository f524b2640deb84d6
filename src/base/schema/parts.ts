/** Finds the schemas within a JSON Schema of any draft. */
import { isObject, type Json, type JsonObject, own } from '../json';
import type { Path } from '../problems';

/** Keywords whose value has a schema for each name. */
export const schemaMaps = [
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
];
/** Keywords whose value is a schema or a list of them. In draft 3, a list of types may have schemas. */
const schemaHolders = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames', 'contentSchema'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'extends', 'disallow', 'type'],
];

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function entriesOf(value: Json | undefined): [string, Json][] {
  return isObject(value) ? Object.entries(value) : [];
}

/** A copy in which each direct part is changed. */
export function mapParts(schema: JsonObject, change: (part: Json, path: Path) => Json): JsonObject {
  const changed = (key: string, value: Json): Json => {
    if (schemaMaps.includes(key) && isObject(value))
      return Object.fromEntries(entriesOf(value).map(([name, part]) => [name, change(part, [key, name])]));
    if (!schemaHolders.includes(key)) return value;
    return Array.isArray(value) ? value.map((part, index) => change(part, [key, index])) : change(value, [key]);
  };
  return Object.fromEntries(entriesOf(schema).map(([key, value]) => [key, changed(key, value)]));
}

/** A copy in which the schema and all within it are changed, the inner ones first. */
export function mapSchemas(schema: JsonObject, change: (schema: JsonObject) => JsonObject): JsonObject {
  return change(mapParts(schema, (part) => (isObject(part) ? mapSchemas(part, change) : part)));
}

/** The schema and all within it, the outer ones first. */
export function schemasIn(root: JsonObject): [JsonObject, Path][] {
  const found: [JsonObject, Path][] = [[root, []]];
  for (const [schema, path] of found) {
    mapParts(schema, (part, steps) => (isObject(part) ? found.push([part, [...path, ...steps]]) : null));
  }
  return found;
}

export function valueAt(root: Json, path: Path): Json | undefined {
  return path.reduce<Json | undefined>(
    (at, key) => (typeof at === 'object' && at ? own(at as JsonObject, String(key)) : undefined),
    root,
  );
}

/** The keys of a reference such as `#/$defs/day`. Undefined for any other kind. */
export function pathOfReference(reference: Json | undefined): string[] | undefined {
  if (typeof reference !== 'string' || !/^#($|\/)/.test(reference)) return undefined;
  const keys = reference.replace(/^#\/$/, '#').split('/').slice(1);
  return keys.map((key) => percentDecoded(key).replaceAll('~1', '/').replaceAll('~0', '~'));
}

function percentDecoded(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

export function referenceTo(path: Path): string {
  const keys = path.map((key) => String(key).replaceAll('~', '~0').replaceAll('/', '~1'));
  return ['#', ...keys.map((key) => key.replace(/[%#\s"<>[\]\\^`{|}]/g, encodeURIComponent))].join('/');
}

export function referredTo(root: JsonObject, reference: Json | undefined): Json | undefined {
  const path = pathOfReference(reference);
  return path && valueAt(root, path);
}

/** As `schemasIn`, without the definitions that nothing refers to. */
export function schemasUsedIn(root: JsonObject): [JsonObject, Path][] {
  const used = new Set([root]);
  for (const schema of used) {
    const parts = [referredTo(root, schema.$ref)];
    mapParts(schema, (part, [key]) => (key === '$defs' || key === 'definitions' ? null : parts.push(part)));
    for (const part of parts.filter(isObject)) used.add(part);
  }
  return schemasIn(root).filter(([schema]) => used.has(schema));
}
