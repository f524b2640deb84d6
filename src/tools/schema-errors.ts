import type { ErrorObject } from 'ajv';
import { isObject } from '../core/json';
import type { Flaw, Path } from '../core/problems';
import { didYouMean } from '../core/suggest';
import { summarize } from '../core/text';

const typeNames: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'true or false',
  object: 'an object',
  array: 'a list',
  null: 'null',
};
const unions = ['anyOf', 'oneOf'];

/** ajv's own text names neither the extra field nor the allowed values, so messages are built from its objects. */
export function describeErrors(errors: ErrorObject[], noun: string): Flaw[] {
  const unionPaths = new Set(
    errors.filter(({ keyword }) => unions.includes(keyword)).map((error) => error.instancePath),
  );
  const flaws = errors.flatMap((error): Flaw[] => {
    if (error.keyword === 'if') return [];
    if (unions.includes(error.keyword)) return describeUnion(error, errors, noun);
    return unionPaths.has(error.instancePath) && expectation(error) ? [] : [describeError(error, noun)];
  });
  return [...new Map(flaws.map((flaw) => [flaw.message, flaw])).values()];
}

export function fieldName(path: Path, noun: string): string {
  const name = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${summarize(key, 80)}`)).join('');
  return name.replace(/^\./, '') || noun;
}

export function describeValue(value: unknown): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'number') return `the number ${value}`;
  const kind = typeof value === 'string' ? 'string' : Array.isArray(value) ? 'list' : 'object';
  return `the ${kind} ${summarize(JSON.stringify(value), 80)}`;
}

function pathOf({ instancePath }: ErrorObject): Path {
  const keys = instancePath.split('/').slice(1);
  return keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll('~1', '/').replaceAll('~0', '~')));
}

function describeTypes(types: unknown): string {
  return [types]
    .flat()
    .map((type) => typeNames[String(type)])
    .join(' or ');
}

function allowedValues({ keyword, params }: ErrorObject): unknown[] {
  return keyword === 'const' ? [params.allowedValue] : (params.allowedValues ?? []);
}

/** What kind of value was wanted, for the errors that are about that. */
function expectation(error: ErrorObject): string | undefined {
  if (error.keyword === 'type') return describeTypes(error.params.type);
  const values = allowedValues(error).map((value) => JSON.stringify(value));
  if (values.length === 0) return undefined;
  return values.length === 1 ? values[0] : `one of ${summarize(values.join(', '), 1000)}`;
}

function mismatch(errors: ErrorObject[], at: ErrorObject, noun: string): Flaw {
  const path = pathOf(at);
  const expected = [...new Set(errors.map(expectation))].join(', or ');
  const words = errors.flatMap(allowedValues).filter((value) => typeof value === 'string');
  const hint = typeof at.data === 'string' ? didYouMean(at.data, words) : '';
  return { path, message: `${fieldName(path, noun)} must be ${expected}, but it is ${describeValue(at.data)}.${hint}` };
}

/** When one alternative got past the value's kind, its errors say more than the union's. */
function describeUnion(union: ErrorObject, errors: ErrorObject[], noun: string): Flaw[] {
  const inside = errors.filter(
    (error) => `${error.instancePath}/`.startsWith(`${union.instancePath}/`) && !unions.includes(error.keyword),
  );
  const kinds = inside.filter((error) => error.instancePath === union.instancePath && expectation(error));
  if (inside.length === 0) return [describeError(union, noun)];
  return kinds.length === inside.length ? [mismatch(kinds, union, noun)] : [];
}

function describeError(error: ErrorObject, noun: string): Flaw {
  if (expectation(error)) return mismatch([error], error, noun);
  const path = pathOf(error);
  const properties = isObject(error.parentSchema?.properties) ? error.parentSchema.properties : {};
  if (error.keyword === 'required') {
    const missing: string = error.params.missingProperty;
    const property = properties[missing];
    const kind = isObject(property) && property.type ? ` It must be ${describeTypes(property.type)}.` : '';
    return { path, message: `${fieldName([...path, missing], noun)} is required, but it is missing.${kind}` };
  }
  const extra: string | undefined = error.params.additionalProperty ?? error.params.unevaluatedProperty;
  if (extra !== undefined) {
    const known = Object.keys(properties);
    const allowed = known.length > 0 ? `The known keys are: ${known.join(', ')}.` : 'No key is allowed here.';
    const message = `${fieldName([...path, extra], noun)} is not a known key.${didYouMean(extra, known)} ${allowed}`;
    return { path: [...path, extra], onKey: true, message };
  }
  return { path, message: `${fieldName(path, noun)} ${error.message}, but it is ${describeValue(error.data)}.` };
}
