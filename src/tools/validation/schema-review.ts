import type Ajv from 'ajv';
import { messageOf } from '../../base/errors';
import { isObject, type Json, type JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { Flaw, Path } from '../../base/problems';
import { suggestion } from '../../base/suggest';
import { ajvFor, compile, plainSchema } from './schema-compiler';
import { describeErrors } from './schema-errors';

const schemaMaps = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
const schemaHolders = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
];

/** Errors keep a schema from being used. Warnings are for what ajv would pass over in silence. */
export function reviewSchema(schema: JsonObject): Flaw[] {
  const ajv = ajvFor(schema);
  if (!ajv.validateSchema(plainSchema(schema))) return describeErrors(ajv.errors ?? [], t`The schema`);
  const flaws = [...subschemas(schema, [])].flatMap(([part, path]) => reviewPart(ajv, part, path));
  if (flaws.some((flaw) => !flaw.warning)) return flaws;
  try {
    compile(schema);
    return flaws;
  } catch (error) {
    return [...flaws, { path: [], message: t`The schema cannot be used: ${messageOf(error)}.` }];
  }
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

function reviewPart(ajv: Ajv, schema: JsonObject, path: Path): Flaw[] {
  const flaws: Flaw[] = [];
  const warn = (at: Path, message: string, onKey = false): void =>
    void flaws.push({ path: [...path, ...at], message, onKey, warning: true });
  const keywords = Object.keys(ajv.RULES.keywords);
  for (const key of Object.keys(schema)) {
    if (keywords.includes(key) || key.startsWith('x-')) continue;
    const hint = schema[key] === null ? t` If it is part of a text with a comma, put that text in quotes.` : '';
    warn([key], t`"${key}" is no JSON Schema keyword, so it has no effect.${hint || suggestion(key, keywords)}`, true);
  }
  const { format, pattern, properties, required } = schema;
  const formats = Object.keys(ajv.formats);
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
