import type { ErrorObject } from 'ajv';
import { isObject } from '../../base/json';
import { currentLanguage, inEnglish, t } from '../../base/l10n';
import type { Flaw, Path } from '../../base/problems';
import { suggestion } from '../../base/suggest';
import { summarize } from '../../base/text';

const unions = ['anyOf', 'oneOf'];

/** ajv's own text names neither the extra field nor the allowed values, so messages are built from its objects. */
export function describeErrors(errors: ErrorObject[], noun: string): Flaw[] {
  const flaws = toFlaws(errors, noun);
  const english = currentLanguage().tag === 'en' ? [] : inEnglish(() => toFlaws(errors, noun));
  const both = flaws.map((flaw, at): Flaw => (english[at] ? { ...flaw, english: english[at].message } : flaw));
  return [...new Map(both.map((flaw) => [flaw.english ?? flaw.message, flaw])).values()];
}

function toFlaws(errors: ErrorObject[], noun: string): Flaw[] {
  const unionPaths = new Set(
    errors.filter(({ keyword }) => unions.includes(keyword)).map((error) => error.instancePath),
  );
  return errors.flatMap((error): Flaw[] => {
    if (error.keyword === 'if') return [];
    if (unions.includes(error.keyword)) return describeUnion(error, errors, noun);
    return unionPaths.has(error.instancePath) && expectation(error) ? [] : [describeError(error, noun)];
  });
}

export function fieldName(path: Path, noun: string): string {
  const name = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${summarize(key, 80)}`)).join('');
  return name.replace(/^\./, '') || noun;
}

function describeValue(value: unknown): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'number') return t`the number ${value}`;
  const json = summarize(JSON.stringify(value), 80);
  if (typeof value === 'string') return t`the string ${json}`;
  return Array.isArray(value) ? t`the list ${json}` : t`the object ${json}`;
}

function pathOf({ instancePath }: ErrorObject): Path {
  const keys = instancePath.split('/').slice(1);
  return keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll('~1', '/').replaceAll('~0', '~')));
}

function describeTypes(types: unknown): string {
  const typeNames: Record<string, string> = {
    string: t`a string`,
    number: t`a number`,
    integer: t`an integer`,
    boolean: t`true or false`,
    object: t`an object`,
    array: t`a list`,
    null: 'null',
  };
  return [types]
    .flat()
    .map((type) => typeNames[String(type)])
    .join(t` or `);
}

function allowedValues({ keyword, schema }: ErrorObject): unknown[] {
  if (keyword === 'const') return [schema];
  return keyword === 'enum' ? (schema as unknown[]) : [];
}

/** What kind of value was wanted, for the errors that are about that. */
function expectation(error: ErrorObject): string | undefined {
  if (error.keyword === 'type') return describeTypes(error.params.type);
  const values = allowedValues(error).map((value) => JSON.stringify(value));
  if (values.length === 0) return undefined;
  return values.length === 1 ? values[0] : t`one of ${summarize(values.join(', '), 1000)}`;
}

function describeMismatch(errors: ErrorObject[], at: ErrorObject, noun: string): Flaw {
  const path = pathOf(at);
  const expected = [...new Set(errors.map(expectation))].join(t`, or `);
  const words = errors.flatMap(allowedValues).filter((value) => typeof value === 'string');
  const hint = typeof at.data === 'string' ? suggestion(at.data, words) : '';
  return {
    path,
    message: t`${fieldName(path, noun)} must be ${expected}, but it is ${describeValue(at.data)}.${hint}`,
  };
}

/** When the value has the type of one alternative, that one's errors say more than the union's. */
function describeUnion(union: ErrorObject, errors: ErrorObject[], noun: string): Flaw[] {
  const inside = errors.filter(
    (error) => `${error.instancePath}/`.startsWith(`${union.instancePath}/`) && !unions.includes(error.keyword),
  );
  const kinds = inside.filter((error) => error.instancePath === union.instancePath && expectation(error));
  if (inside.length === 0) return [describeError(union, noun)];
  return kinds.length === inside.length ? [describeMismatch(kinds, union, noun)] : [];
}

function describeError(error: ErrorObject, noun: string): Flaw {
  if (expectation(error)) return describeMismatch([error], error, noun);
  const path = pathOf(error);
  const properties = isObject(error.parentSchema?.properties) ? error.parentSchema.properties : {};
  if (error.keyword === 'required') {
    const missing: string = error.params.missingProperty;
    const property = properties[missing];
    const kind = isObject(property) && property.type ? t` It must be ${describeTypes(property.type)}.` : '';
    return { path, message: t`${fieldName([...path, missing], noun)} is required, but it is missing.${kind}` };
  }
  const extra: string | undefined = error.params.additionalProperty ?? error.params.unevaluatedProperty;
  if (extra !== undefined) {
    const known = Object.keys(properties);
    const allowed = known.length > 0 ? t`The known keys are: ${known.join(', ')}.` : t`No key is allowed here.`;
    const message = t`${fieldName([...path, extra], noun)} is not a known key.${suggestion(extra, known)} ${allowed}`;
    return { path: [...path, extra], onKey: true, message };
  }
  return { path, message: t`${fieldName(path, noun)} ${ruleOf(error)}, but it is ${describeValue(error.data)}.` };
}

/** ajv's own words, spelled out for the common keywords so that they can be translated. */
function ruleOf({
  keyword,
  schema,
  params: { limit, comparison, pattern, format },
  message = '',
}: ErrorObject): string {
  if (/^(exclusiveM|m)(in|ax)imum$/.test(keyword)) return t`must be ${comparison} ${limit}`;
  const rules: Record<string, string> = {
    minLength: t`must NOT have fewer than ${limit} characters`,
    maxLength: t`must NOT have more than ${limit} characters`,
    minItems: t`must NOT have fewer than ${limit} items`,
    maxItems: t`must NOT have more than ${limit} items`,
    minProperties: t`must NOT have fewer than ${limit} properties`,
    multipleOf: t`must be a multiple of ${String(schema)}`,
    'false schema': t`must be left out`,
    pattern: t`must match pattern "${pattern}"`,
    format: t`must match format "${format}"`,
  };
  return rules[keyword] ?? message;
}
