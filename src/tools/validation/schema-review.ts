import type Ajv from 'ajv';
import { formatNames } from 'ajv-formats/dist/formats';
import { messageOf } from '../../base/errors';
import { isObject, type Json, type JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { Flaw, Path } from '../../base/problems';
import { suggestion } from '../../base/suggest';
import { ajvFor, compile, withoutMetaKeys } from './schema-compiler';
import { describeErrors } from './schema-errors';

const schemaMaps = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
const schemaHolders = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
];

/** What ajv and ajv-formats know in every dialect, whatever its meta-schema says. */
const ajvKeywords = [
  ...['$async', '$defs', '$vocabulary', 'id', 'nullable', 'deprecated', 'writeOnly', 'contentSchema'],
  ...['formatMinimum', 'formatMaximum', 'formatExclusiveMinimum', 'formatExclusiveMaximum'],
];

type MetaSchema = { properties?: object; allOf?: { $ref: string }[] };

/** Errors keep a schema from being used. Warnings are for what ajv would ignore. */
export function reviewSchema(schema: JsonObject): Flaw[] {
  const ajv = ajvFor(schema);
  if (!ajv.validateSchema(withoutMetaKeys(schema))) return describeErrors(ajv.errors ?? [], t`The schema`);
  const keywords = [...new Set([...keywordsIn(ajv, String(ajv.defaultMeta())), ...ajvKeywords])];
  const flaws = [...subschemas(schema, [])].flatMap(([part, path]) => reviewPart(part, path, keywords));
  if (flaws.some((flaw) => !flaw.warning)) return flaws;
  try {
    compile(schema);
    return flaws;
  } catch (error) {
    return [...flaws, { path: [], message: t`The schema cannot be used: ${messageOf(error)}.` }];
  }
}

/** The keywords that a meta-schema declares, with those of the vocabularies that it refers to. */
function keywordsIn(ajv: Ajv, id: string): string[] {
  const { properties = {}, allOf = [] } = (ajv.getSchema(id)?.schema ?? {}) as MetaSchema;
  return [...Object.keys(properties), ...allOf.flatMap(({ $ref }) => keywordsIn(ajv, new URL($ref, id).href))];
}

function* subschemas(schema: Json | undefined, path: Path): Generator<[JsonObject, Path]> {
  if (Array.isArray(schema)) for (const [index, item] of schema.entries()) yield* subschemas(item, [...path, index]);
  if (!isObject(schema)) return;
  yield [schema, path];
  for (const key of schemaHolders) yield* subschemas(schema[key], [...path, key]);
  for (const key of schemaMaps) {
    const map = schema[key];
    if (isObject(map)) for (const [name, item] of Object.entries(map)) yield* subschemas(item, [...path, key, name]);
  }
}

function reviewPart(schema: JsonObject, path: Path, keywords: string[]): Flaw[] {
  const flaws: Flaw[] = [];
  const warn = (at: Path, message: string, onKey = false): void =>
    void flaws.push({ path: [...path, ...at], message, onKey, warning: true });
  for (const key of Object.keys(schema)) {
    if (keywords.includes(key) || key.startsWith('x-')) continue;
    const hint = schema[key] === null ? t` If it is part of a text with a comma, put that text in quotes.` : '';
    warn([key], t`"${key}" is no JSON Schema keyword, so it has no effect.${hint || suggestion(key, keywords)}`, true);
  }
  const { format, pattern, properties, required } = schema;
  const formats = formatNames as string[];
  if (typeof format === 'string' && !formats.includes(format)) {
    warn(['format'], t`The format "${format}" is unknown, so it is not checked.${suggestion(format, formats)}`);
  }
  if (isObject(properties) && Array.isArray(required)) {
    const names = Object.keys(properties);
    for (const [index, name] of required.map(String).entries()) {
      if (names.includes(name)) continue;
      warn(['required', index], t`"${name}" is required, but is not among the properties.${suggestion(name, names)}`);
    }
  }
  try {
    if (typeof pattern === 'string') new RegExp(pattern, 'u');
  } catch (error) {
    flaws.push({ path: [...path, 'pattern'], message: t`${messageOf(error)}. Correct the pattern.` });
  }
  return flaws;
}
