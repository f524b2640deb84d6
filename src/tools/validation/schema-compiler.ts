import type { ValidateFunction } from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import type { JsonObject } from '../../base/json';
import type { Path } from '../../base/problems';
import { normalizeWithPlaces } from '../../base/schema/normalize';
import { referenceTo } from '../../base/schema/parts';
import { toJavaScriptPattern } from '../../base/schema/pattern';
import { equalityKeywords } from './equality-keywords';
import { isMultiple } from './multiples';

/** By the schema's text. A schema is compiled before the tool's time starts, and then used by many calls. */
const compiled = new Map<string, ValidateFunction>();
const maxCompiled = 500;
/** Without an id, a schema that ajv does not keep cannot refer to its own root. */
const rootId = 'schema';

/** Patterns are converted here, so that messages quote them as they were declared. */
const regExp = Object.assign((pattern: string) => new RegExp(toJavaScriptPattern(pattern), 'u'), { code: '' });

function createAjv(): Ajv2020 {
  const created = new Ajv2020({
    allErrors: true,
    verbose: true,
    ownProperties: true,
    // The review reports unknown keywords, with their place.
    strict: false,
    logger: false,
    addUsedSchema: false,
    validateSchema: false,
    // A schema checks a handful of values, so compiling it is most of its cost.
    code: { optimize: false, regExp },
  });
  addFormats(created);
  // Python, Java and .NET declare these formats for values that may have no zone.
  created.addFormat('time', addFormats.get('iso-time')).addFormat('date-time', addFormats.get('iso-date-time'));
  for (const definition of equalityKeywords) created.removeKeyword(definition.keyword).addKeyword(definition);
  return created.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    schemaType: 'number',
    errors: false,
    validate: (step: number, value: number) => isMultiple(value, step),
  });
}

export let ajv = createAjv();

export function compile(schema: JsonObject): ValidateFunction {
  const key = JSON.stringify(schema);
  let validate = compiled.get(key);
  if (!validate) {
    // Every keystroke in an agent file can bring a new schema, and ajv keeps them all.
    if (compiled.size >= maxCompiled) {
      compiled.clear();
      ajv = createAjv();
    }
    validate = ajv.compile({ $id: rootId, ...normalizeWithPlaces(schema).schema });
    compiled.set(key, validate);
  }
  return validate;
}

/** Compiles parts of a normalized schema, with their references into the whole. It serves until the next is made. */
export function partCompiler(root: JsonObject): (path: Path) => ValidateFunction {
  ajv.removeSchema(/^whole/).addSchema(root, 'whole');
  return (path) => ajv.compile({ $ref: `whole${referenceTo(path)}` });
}
