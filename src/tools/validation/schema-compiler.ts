import Ajv, { type Options, type ValidateFunction } from 'ajv';
import Ajv2019 from 'ajv/dist/2019';
import Ajv2020 from 'ajv/dist/2020';
import standaloneCode from 'ajv/dist/standalone';
import addFormats from 'ajv-formats';
import { equalJson, type JsonObject } from '../../base/json';
import { isPlain, longestQuickText } from './quick-check';

// ajv's own comparison takes a key named toString, valueOf or constructor for the method, and has no option to change.
const comparison: { default: { code: string } } = require('ajv/dist/runtime/equal');
comparison.default = Object.assign(equalJson, { code: comparison.default.code });

const options: Options = {
  allErrors: true,
  verbose: true,
  ownProperties: true,
  // The review reports unknown keywords, with their place.
  strict: false,
  logger: false,
  // Two tools may carry the same $id.
  addUsedSchema: false,
  validateSchema: false,
  // A schema checks a handful of values, so compiling it is most of its cost.
  code: { optimize: false, source: true },
};

const validators = new Map<unknown, Ajv>();
const compiled = new Map<string, ValidateFunction>();
const maxCompiled = 500;
/** Without an id, a schema that ajv does not keep cannot refer to its own root. */
const rootId = 'schema';

/** Each dialect has a class of its own, and 2020-12 is the default. */
export function ajvFor(schema: JsonObject): Ajv {
  const dialect = String(schema.$schema);
  const Dialect = /draft-0\d/.test(dialect) ? Ajv : /2019-09/.test(dialect) ? Ajv2019 : Ajv2020;
  const ajv = validators.get(Dialect) ?? addFormats(new Dialect(options));
  validators.set(Dialect, ajv);
  return ajv;
}

/** ajv knows only one spelling of each $schema, and $async would make it return a promise, which is always truthy. */
export function plainSchema({ $schema: _dialect, $async: _async, ...schema }: JsonObject): JsonObject {
  return schema;
}

export function compile(schema: JsonObject): ValidateFunction {
  const key = JSON.stringify(schema);
  let validate = compiled.get(key);
  if (!validate) {
    // Every keystroke in an agent file can bring a new schema, and ajv keeps them all.
    if (compiled.size >= maxCompiled) for (const cache of [compiled, validators]) cache.clear();
    validate = ajvFor(schema).compile({ $id: rootId, ...plainSchema(schema) });
    compiled.set(key, validate);
  }
  return validate;
}

export function quickCodeOf(schema: JsonObject): string | undefined {
  const [validate, text] = [compile(schema), JSON.stringify(schema)];
  // The code holds the schema as a literal, where that key would set a prototype.
  const isQuick = text.length <= longestQuickText && !text.includes('__proto__') && isPlain(schema);
  return isQuick ? standaloneCode(ajvFor(schema), validate) : undefined;
}
