import Ajv, { type Options, type ValidateFunction } from 'ajv';
import Ajv2019 from 'ajv/dist/2019';
import Ajv2020 from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import type { JsonObject } from '../../base/json';
import { equalityKeywords } from './equality-keywords';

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
  code: { optimize: false },
};

const ajvByDialect = new Map<unknown, Ajv>();
/** By the schema's text. A schema is compiled before the tool's time starts, and then used by many calls. */
const compiled = new Map<string, ValidateFunction>();
const maxCompiled = 500;
/** Without an id, a schema that ajv does not keep cannot refer to its own root. */
const rootId = 'schema';

/** Each dialect has a class of its own, and 2020-12 is the default. */
export function ajvFor(schema: JsonObject): Ajv {
  const dialect = String(schema.$schema);
  const Dialect = /draft-0\d/.test(dialect) ? Ajv : /2019-09/.test(dialect) ? Ajv2019 : Ajv2020;
  const ajv = ajvByDialect.get(Dialect) ?? withEqualityKeywords(addFormats(new Dialect(options)));
  ajvByDialect.set(Dialect, ajv);
  return ajv;
}

function withEqualityKeywords(ajv: Ajv): Ajv {
  for (const definition of equalityKeywords) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  return ajv;
}

/** ajv knows only one spelling of each $schema, and $async would make it return a promise, which is always truthy. */
export function withoutMetaKeys({ $schema: _dialect, $async: _async, ...schema }: JsonObject): JsonObject {
  return schema;
}

export function compile(schema: JsonObject): ValidateFunction {
  const key = JSON.stringify(schema);
  let validate = compiled.get(key);
  if (!validate) {
    // Every keystroke in an agent file can bring a new schema, and ajv keeps them all.
    if (compiled.size >= maxCompiled) for (const cache of [compiled, ajvByDialect]) cache.clear();
    validate = ajvFor(schema).compile({ $id: rootId, ...withoutMetaKeys(schema) });
    compiled.set(key, validate);
  }
  return validate;
}
