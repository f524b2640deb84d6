import { runInNewContext } from 'node:vm';
import { formatNames } from 'ajv-formats/dist/formats';
import { messageOf } from '../../base/errors';
import { isObject, type JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { Flaw, Path, SchemaFlaw, SchemaToReview } from '../../base/problems';
import { type Normalized, normalizeWithPlaces } from '../../base/schema/normalize';
import { isUnset, olderKeywords } from '../../base/schema/older-forms';
import { entriesOf, listOf, referredTo, schemasIn, schemasUsedIn, valueAt } from '../../base/schema/parts';
import { isPattern, toJavaScriptPattern } from '../../base/schema/pattern';
import { suggestion } from '../../base/suggest';
import { summarize } from '../../base/text';
import { Conflicts } from './conflicts';
import { ajv, compile } from './schema-compiler';
import { describeErrors, fieldName } from './schema-errors';

const formatKeywords = ['formatMinimum', 'formatMaximum', 'formatExclusiveMinimum', 'formatExclusiveMaximum'];
/** Looking for conflicts tries a schema's own values on its patterns, which can take for ever. */
const conflictsMs = 2000;

type MetaSchema = { properties?: object; allOf?: { $ref: string }[] };

/** Paths are within the schema as it was declared. */
export function reviewSchema({ schema: declared, isInput }: SchemaToReview): SchemaFlaw[] {
  try {
    const normalized = normalizeWithPlaces(declared);
    const { schema } = normalized;
    const placed = (flaws: SchemaFlaw[]): SchemaFlaw[] =>
      flaws.map((flaw) => ({ ...flaw, path: declaredPath(normalized, flaw.path) }));
    const ignored = ignoredIn(declared).map((flaw): SchemaFlaw => ({ ...flaw, kind: 'ignored' }));
    const faults = ajv.validateSchema(schema)
      ? faultsIn(schema, isInput)
      : describeErrors(ajv.errors ?? [], t`The schema`);
    if (faults.length > 0) return [...placed(faults.map((flaw) => ({ ...flaw, kind: 'unusable' }))), ...ignored];
    compile(declared);
    return [...placed(findConflicts(schema, isInput)), ...ignored];
  } catch (error) {
    return [{ kind: 'unusable', path: [], message: t`The schema cannot be used: ${messageOf(error)}.` }];
  }
}

function declaredPath({ schema, places }: Normalized, path: Path): Path {
  for (let length = path.length; length > 0; length--) {
    const place = places.get(valueAt(schema, path.slice(0, length)));
    if (place) return [...place, ...path.slice(length)];
  }
  return path;
}

function findConflicts(schema: JsonObject, isInput = false): SchemaFlaw[] {
  const find = (): SchemaFlaw[] => {
    const conflicts = new Conflicts(schema);
    const isUnmeetable = conflicts.isUnmeetable(schema, isInput ? ['object'] : undefined);
    const flaws = conflicts.flaws().map(
      ({ isAvoidable, ...flaw }): SchemaFlaw => ({
        ...flaw,
        kind: isUnmeetable && !isAvoidable ? 'unmeetable' : 'conflict',
      }),
    );
    if (!isUnmeetable || flaws.some(({ kind }) => kind === 'unmeetable')) return flaws;
    const message = isInput ? t`No object of arguments can meet the schema.` : t`No result can meet the schema.`;
    return [{ kind: 'unmeetable', path: [], message }, ...flaws];
  };
  try {
    return runInNewContext('find()', { find }, { timeout: conflictsMs });
  } catch (error) {
    if (Object(error).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return [];
    throw error;
  }
}

/** What the meta-schema lets pass, but cannot work. */
function faultsIn(root: JsonObject, isInput = false): Flaw[] {
  const flaws: Flaw[] = [];
  if (isInput && ![root.type ?? 'object'].flat().includes('object')) {
    const message = t`input must describe an object. Give it "type: object", and list the arguments under "properties".`;
    flaws.push({ path: ['type'], message });
  }
  for (const [schema, path] of schemasUsedIn(root)) {
    const { $ref, pattern, patternProperties } = schema;
    const name = fieldName(path, t`the schema`);
    const add = (at: Path, message: string): void => void flaws.push({ path: [...path, ...at], message });
    if (typeof $ref === 'string' && referredTo(root, $ref) === undefined)
      add(['$ref'], t`The $ref of ${name} names "${summarize($ref, 200)}", which is not in this schema.`);
    else if ($ref && leadsToItself(schema, root)) add(['$ref'], t`The $ref of ${name} leads back to itself.`);
    const patterns = entriesOf(patternProperties).map(([key]): [string, Path] => [key, ['patternProperties', key]]);
    if (typeof pattern === 'string') patterns.push([pattern, ['pattern']]);
    for (const [text, at] of patterns.filter(([each]) => !isPattern(toJavaScriptPattern(each))))
      add(at, t`Spotter cannot read the pattern of ${name}, "${summarize(text, 200)}", as a regular expression.`);
  }
  return flaws;
}

/** Whether checking a value would come back here with the same value. */
function leadsToItself(schema: JsonObject, root: JsonObject): boolean {
  const next = ({ $ref, allOf, anyOf, oneOf, not }: JsonObject): JsonObject[] =>
    [referredTo(root, $ref), allOf, anyOf, oneOf, not].flat().filter(isObject);
  const reached = new Set(next(schema));
  for (const part of reached) for (const each of next(part)) reached.add(each);
  return reached.has(schema);
}

function ignoredIn(declared: JsonObject): Flaw[] {
  const keywords = [...new Set([...keywordsIn(String(ajv.defaultMeta())), ...olderKeywords, ...formatKeywords])];
  return schemasIn(declared).flatMap(([schema, path]) =>
    ignoredInPart(schema, keywords).map((flaw) => ({ ...flaw, path: [...path, ...flaw.path] })),
  );
}

/** The keywords that a meta-schema declares, with those of the vocabularies that it refers to. */
function keywordsIn(id: string): string[] {
  const { properties = {}, allOf = [] } = (ajv.getSchema(id)?.schema ?? {}) as MetaSchema;
  return [...Object.keys(properties), ...allOf.flatMap(({ $ref }) => keywordsIn(new URL($ref, id).href))];
}

function ignoredInPart(schema: JsonObject, keywords: string[]): Flaw[] {
  const flaws: Flaw[] = [];
  const warn = (path: Path, message: string, onKey = false): void => void flaws.push({ path, message, onKey });
  for (const [key, value] of entriesOf(schema).filter(([each]) => !/^(x-|components$)/.test(each))) {
    if (!keywords.includes(key)) {
      const hint = value === null ? t` If it is part of a text with a comma, put that text in quotes.` : '';
      warn(
        [key],
        t`"${key}" is no JSON Schema keyword, so it has no effect.${hint || suggestion(key, keywords)}`,
        true,
      );
    } else if (isUnset(key, value)) warn([key], t`"${key}" has no value, so it has no effect.`, true);
  }
  const { format, properties, required } = schema;
  const formats = formatNames as string[];
  if (typeof format === 'string' && !formats.includes(format)) {
    warn(['format'], t`The format "${format}" is unknown, so it is not checked.${suggestion(format, formats)}`);
  }
  if (isObject(properties)) {
    const names = Object.keys(properties);
    for (const [index, name] of listOf(required).map(String).entries()) {
      if (names.includes(name)) continue;
      warn(['required', index], t`"${name}" is required, but is not among the properties.${suggestion(name, names)}`);
    }
  }
  return flaws;
}
