import type { ChatModelFunctions, GbnfJsonSchema } from 'node-llama-cpp';
import { isObject, type Json, type JsonObject, own } from '../../../base/json';
import { normalizeInput } from '../../../base/schema/normalize';
import { listOf, referredTo } from '../../../base/schema/parts';
import type { LocalTool } from '../protocol';

/*
 * node-llama-cpp understands a small dialect of JSON Schema, in which every property is required and what is unknown
 * means null. The conversions here keep a value's shape and nothing more. Lengths, ranges and patterns are left to the
 * tool's own validation: a grammar would meet them by cutting a value short, where validation tells the model why.
 */

/** Accepts the arguments that the schema accepts, with required and optional properties in the schema's order. */
export function grammarSchema(input: JsonObject): GbnfJsonSchema {
  return new SchemaConverter(normalizeInput(input), 'grammar').run();
}

/** For prompts that show a tool as a TypeScript signature: each property once, and the optional ones marked. */
export function describedSchema(input: JsonObject): GbnfJsonSchema {
  return new SchemaConverter(normalizeInput(input), 'description').run();
}

export function toFunctions(
  tools: readonly LocalTool[],
  toSchema: (input: JsonObject) => GbnfJsonSchema,
): ChatModelFunctions {
  return Object.fromEntries(
    tools.map(({ name, description, parameters }) => [name, { description, params: toSchema(parameters) }]),
  );
}

/** An object is one alternative per subset of its optional properties. Nested objects share this limit. */
const maxAlternatives = 64;
const scalarTypes = ['string', 'number', 'integer', 'boolean', 'null'];

class SchemaConverter {
  private readonly definitions: JsonObject = {};
  private readonly names = new Map<string, string>();

  constructor(
    private readonly root: JsonObject,
    private readonly purpose: 'grammar' | 'description',
  ) {}

  run(): GbnfJsonSchema {
    const converted = this.convert({ properties: {}, ...this.root }, maxAlternatives);
    return { ...converted, ...(this.names.size > 0 && { $defs: this.definitions }) } as GbnfJsonSchema;
  }

  private convert(source: Json | undefined, budget: number): JsonObject {
    if (!isObject(source)) return this.anyValue();
    const { description } = source;
    return { ...this.referenceOrShape(source, budget), ...(typeof description === 'string' && { description }) };
  }

  /** Whatever holds a reference is converted once and named, so that a recursive schema ends. */
  private referenceOrShape(source: JsonObject, budget: number): JsonObject {
    const shape = (): JsonObject => this.shapeOf(this.flatten(source, []), budget);
    return source.$ref || source.allOf ? this.define(JSON.stringify(source), shape) : shape();
  }

  private shapeOf(schema: JsonObject, budget: number): JsonObject {
    const values = 'const' in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values) && values.length > 0 && values.every(isScalar)) return { enum: values };

    const { anyOf, oneOf, ...shared } = schema;
    const branches = [anyOf, oneOf].find(Array.isArray)?.filter(isObject);
    const types = typesOf(schema);
    const options = branches?.length
      ? branches.map((branch) => this.convert(merge(shared, branch), budget / branches.length))
      : types.map((type) => this.ofType(type, schema, budget));
    if (options.length === 0) return this.anyValue();
    return options.length === 1 ? (options[0] as JsonObject) : { oneOf: options };
  }

  private ofType(type: string, schema: JsonObject, budget: number): JsonObject {
    if (type === 'object') return this.objectOf(schema, budget);
    if (type !== 'array') return { type };
    return { type, items: this.convert(schema.prefixItems ? true : schema.items, budget) };
  }

  private objectOf(schema: JsonObject, budget: number): JsonObject {
    const declared = isObject(schema.properties) ? schema.properties : {};
    const required = listOf(schema.required).filter((name) => typeof name === 'string');
    const names = [...new Set([...Object.keys(declared), ...required])].filter((name) => own(declared, name) !== false);
    const optional = names.filter((name) => !required.includes(name));
    const alternatives = this.purpose === 'grammar' ? 2 ** optional.length : 1;
    const fits = alternatives <= Math.max(1, budget);
    const converted = names.map(
      (name) => [name, this.convert(own(declared, name), fits ? budget / alternatives : budget)] as const,
    );

    // Undeclared properties are allowed only where the schema asks for them: a model should not invent any.
    const { additionalProperties: extra, patternProperties } = schema;
    const open = extra || patternProperties || (extra === undefined && !schema.properties);
    const rest = open && { additionalProperties: this.convert(patternProperties ? true : extra, budget) };
    const having = (chosen: readonly string[]): JsonObject => ({
      type: 'object',
      properties: Object.fromEntries(converted.filter(([name]) => required.includes(name) || chosen.includes(name))),
      ...rest,
    });

    if (this.purpose === 'description') {
      const marked = converted.map(([name, value]) => [name, optional.includes(name) ? markOptional(value) : value]);
      return { ...having([]), properties: Object.fromEntries(marked), required };
    }
    if (!fits) return { ...having([]), additionalProperties: this.anyValue() };
    return optional.length === 0 ? having([]) : { oneOf: subsetsOf(optional).map(having) };
  }

  /** Folds `$ref` and `allOf` into the schema itself. */
  private flatten(schema: JsonObject, within: readonly JsonObject[]): JsonObject {
    const { $ref, allOf, ...rest } = schema;
    return [referredTo(this.root, $ref), ...listOf(allOf)]
      .filter((part): part is JsonObject => isObject(part) && !within.includes(part))
      .reduce((whole, part) => merge(this.flatten(part, [...within, part]), whole), rest);
  }

  private anyValue(): JsonObject {
    return this.define('any', () => ({
      oneOf: [
        { type: ['string', 'number', 'boolean', 'null'] },
        { type: 'array', items: this.anyValue() },
        { type: 'object', additionalProperties: this.anyValue() },
      ] as JsonObject[],
    }));
  }

  private define(key: string, convert: () => JsonObject): JsonObject {
    let name = this.names.get(key);
    if (!name) {
      name = key === 'any' ? key : `type${this.names.size}`;
      this.names.set(key, name);
      this.definitions[name] = convert();
    }
    return { $ref: `#/$defs/${name}` };
  }
}

function typesOf(schema: JsonObject): string[] {
  const implied = schema.properties ? 'object' : schema.items ? 'array' : [];
  const types = [schema.type ?? implied].flat();
  return [...scalarTypes, 'object', 'array'].filter((type) => types.includes(type));
}

function merge(base: JsonObject, more: JsonObject): JsonObject {
  const merged = { ...base, ...more };
  if (isObject(base.properties) && isObject(more.properties)) {
    merged.properties = { ...base.properties, ...more.properties };
  }
  if (base.required && more.required) merged.required = [...listOf(base.required), ...listOf(more.required)];
  return merged;
}

function subsetsOf(names: readonly string[]): string[][] {
  return Array.from({ length: 2 ** names.length }, (_, bits) => names.filter((_name, index) => bits & (1 << index)));
}

function markOptional(schema: JsonObject): JsonObject {
  return { ...schema, description: `(optional) ${schema.description ?? ''}`.trim() };
}

function isScalar(value: Json | undefined): value is Json {
  return value === null || (value !== undefined && typeof value !== 'object');
}
