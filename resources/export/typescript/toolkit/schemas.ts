/** Checks a value against a JSON Schema, and says what is wrong in words that a model can act on. */
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { didYouMean, shorten } from './text.ts';

export interface Schema {
  type?: string | string[];
  properties?: Record<string, Schema | boolean>;
  required?: string[];
  [keyword: string]: unknown;
}

const compiled = new WeakMap<Schema, ValidateFunction>();
const kinds: Record<string, string> = {
  integer: 'an integer',
  boolean: 'true or false',
  object: 'an object',
  array: 'a list',
  null: 'null',
};

/** Nothing is coerced. `noun` names the whole value. */
export function flawsOf(schema: Schema, value: unknown, noun: string): string[] {
  const validate = compiled.get(schema) ?? compile(schema);
  compiled.set(schema, validate);
  const errors = validate(value) ? [] : (validate.errors ?? []);
  return [...new Set(errors.flatMap((error) => describe(error, errors, noun) ?? []))];
}

export function listFlaws(flaws: string[]): string {
  const rest = flaws.length > 10 ? [`and ${flaws.length - 10} more.`] : [];
  return [...flaws.slice(0, 10), ...rest].map((flaw) => `- ${flaw}`).join('\n');
}

export function typesOf(schema: Schema | boolean | undefined): string[] {
  return typeof schema === 'object' ? [schema.type ?? []].flat() : [];
}

function compile({ $schema = '', $async: _, ...schema }: Schema): ValidateFunction {
  const Dialect = `${$schema}`.includes('draft-0') ? Ajv : `${$schema}`.includes('2019-09') ? Ajv2019 : Ajv2020;
  const options = { allErrors: true, verbose: true, ownProperties: true, strict: false, validateSchema: false };
  return formats.default(new Dialect({ ...options, logger: false })).compile(schema);
}

function describe(error: ErrorObject, all: ErrorObject[], noun: string): string | undefined {
  const { keyword, params, instancePath, data } = error;
  const name = (...keys: string[]): string => nameOf(instancePath, keys) || noun;
  const known: NonNullable<Schema['properties']> = error.parentSchema?.properties ?? {};
  if (keyword === 'required') {
    const kind = kindsOf(typesOf(known[params.missingProperty]));
    return `${name(params.missingProperty)} is required, but it is missing.${kind && ` It must be ${kind}.`}`;
  }
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) {
    const keys = Object.keys(known);
    const list = keys.length > 0 ? `The known keys are: ${keys.join(', ')}.` : 'No key is allowed here.';
    return `${name(extra)} is not a known key.${didYouMean(extra, keys)} ${list}`;
  }
  const within = all.filter((other) => `${other.instancePath}/`.startsWith(`${instancePath}/`));
  const isHere = (other: ErrorObject): boolean => other.instancePath === instancePath;
  // A union speaks for its alternatives, unless one of them got past the value's kind.
  if (keyword === 'if' || (expected(error) && within.filter(isHere).some(isUnion))) return undefined;
  const choices = isUnion(error) ? within.filter((other) => !isUnion(other)) : [error];
  if (choices.length > 0 && choices.every((choice) => isHere(choice) && expected(choice))) {
    const words = choices.flatMap(allowed).filter((word) => typeof word === 'string');
    const hint = typeof data === 'string' ? didYouMean(data, words) : '';
    return `${name()} must be ${[...new Set(choices.map(expected))].join(', or ')}, but it is ${described(data)}.${hint}`;
  }
  return isUnion(error) && choices.length > 0 ? undefined : `${name()} ${error.message}, but it is ${described(data)}.`;
}

function nameOf(pointer: string, keys: string[]): string {
  const steps = pointer.replace(/\/([^/]*)/g, (_, key: string) =>
    /^\d+$/.test(key) ? `[${key}]` : `.${key.replaceAll('~1', '/').replaceAll('~0', '~')}`,
  );
  return [steps, ...keys].join('.').replace(/^\./, '');
}

function isUnion({ keyword }: ErrorObject): boolean {
  return keyword === 'anyOf' || keyword === 'oneOf';
}

function kindsOf(types: string[]): string {
  return types.map((type) => kinds[type] ?? `a ${type}`).join(' or ');
}

function allowed({ params }: ErrorObject): unknown[] {
  return 'allowedValue' in params ? [params.allowedValue] : (params.allowedValues ?? []);
}

function expected(error: ErrorObject): string {
  if (error.keyword === 'type') return kindsOf(typesOf(error.params));
  const values = allowed(error).map((each) => JSON.stringify(each));
  return values.length > 1 ? `one of ${shorten(values.join(', '), 1000)}` : values.join('');
}

function described(value: unknown): string {
  const json = shorten(JSON.stringify(value) ?? 'null', 80);
  return value === null || typeof value === 'boolean'
    ? json
    : `the ${Array.isArray(value) ? 'list' : typeof value} ${json}`;
}
