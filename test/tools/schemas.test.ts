import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normalize, normalizeInput } from '../../src/base/schema/normalize';
import { skeletonOf } from '../../src/conversation/play';
import { grammarSchema } from '../../src/providers/local/llama/schema';
import { fitToolSchema, withItems } from '../../src/providers/shared/tool-schema';
import { ajv, compile } from '../../src/tools/validation/schema-compiler';
import { reviewSchema } from '../../src/tools/validation/schema-review';
import { formFields } from '../../src/views/try-form';
import { foreignSchemas, inputOf } from '../support/foreign-schemas';

const text = { type: 'string' };
const review = (schema) => reviewSchema({ schema, isInput: true });

test.for(Object.entries(foreignSchemas))('%s is read as its author meant', ([, sample]) => {
  const [input, [, good, bad]] = [inputOf(sample), sample];
  expect(review(input).filter(({ kind }) => kind !== 'ignored')).toEqual([]);
  const validate = compile(normalizeInput(input));
  expect([...good, ...bad].filter((a) => validate({ a }))).toEqual(good);

  const { $schema: _, ...offered } = fitToolSchema(input);
  expect([offered.type, ajv.validateSchema(offered)]).toEqual(['object', true]);
  expect(JSON.stringify(grammarSchema(input))).toContain('"a":');
  expect(formFields(input).map(({ name }) => name)).toEqual(['a']);
  expect(skeletonOf(input)).toHaveProperty('a');
});

test.for([
  [{ $ref: '#/$defs/A', $defs: { A: { properties: { a: text }, required: ['a'] } } }],
  [{ anyOf: [{ properties: { a: text }, required: ['a'] }] }],
  [{ type: ['object', 'null'], properties: { a: { anyOf: [text, { type: 'null' }] } }, required: ['a'] }],
])('the root %j is an object with its arguments', ([input]) => {
  expect(fitToolSchema(input)).toMatchObject({ type: 'object', properties: { a: {} } });
  expect(formFields(input)).toMatchObject([{ name: 'a', kind: 'text', placeholder: 'string' }]);
  expect([{ a: 'x' }, {}, null, []].map((value) => compile(normalizeInput(input))(value))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test('a schema that needs no change is sent as it is, and OpenAI is told what a list holds', () => {
  const input = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    properties: { a: { type: 'array' } },
  };
  expect(normalize(input)).toBe(input);
  expect(withItems(input).properties).toEqual({ a: { type: 'array', items: {} } });
});

test.for([
  [{ ...text, enum: [1, 2] }, 'enum', 'must be a string'],
  [{ ...text, enum: [] }, '', 'is empty'],
  [{ not: {} }, '', 'is empty'],
  [{ const: 'a', enum: ['b'] }, 'const', 'must be "b"'],
  [{ enum: ['a'], minLength: 2 }, 'enum', 'fewer than 2'],
  [{ type: 'number', minimum: 5, maximum: 1 }, 'minimum', 'minimum is 5, and maximum is 1'],
  [{ type: 'integer', exclusiveMinimum: 1, exclusiveMaximum: 2 }, 'exclusiveMinimum', 'is 2'],
  [{ ...text, minLength: 5, maxLength: 1 }, 'minLength', 'maxLength is 1'],
  [{ type: 'array', minItems: 5, maxItems: 1 }, 'minItems', 'maxItems is 1'],
  [{ allOf: [text, { type: 'number' }] }, '', 'different types'],
  [{ type: 'object', properties: { b: false }, required: ['b'] }, 'properties.b', 'not allowed'],
  [{ type: 'object', required: ['b'], additionalProperties: false }, 'required', 'not allowed'],
  [{ type: 'array', minItems: 1, items: [{ ...text, enum: [1] }] }, 'items.0.enum', 'must be a string'],
  [{ nullable: false, anyOf: [{ ...text, const: 1 }] }, 'anyOf.0.const', 'must be a string'],
])('nothing meets %j, which costs the tool only if it is required', ([a, place, words]) => {
  const flaw = {
    path: ['properties', 'a', ...(place ? place.split('.').map((key) => (key === '0' ? 0 : key)) : [])],
    message: expect.stringContaining(words),
  };
  expect(review({ properties: { a }, required: ['a'] })).toMatchObject([{ ...flaw, kind: 'unmeetable' }]);
  expect(review({ properties: { a } })).toMatchObject([{ ...flaw, kind: 'conflict' }]);
});

test.for([
  [{ $ref: '#/$defs/Gone' }, '$ref', 'not in this schema'],
  [{ $ref: 'https://x.example/a.json' }, '$ref', 'not in this schema'],
  [{ $ref: '#/properties/a' }, '$ref', 'back to itself'],
  [{ pattern: '(a' }, 'pattern', 'as a regular expression'],
  [{ pattern: '\\A[a-z&&[^b]]' }, 'pattern', 'as a regular expression'],
  [{ nullable: true, allOf: [text], minimum: 'one' }, 'minimum', 'must be a number'],
  [{ type: 'strng' }, 'type', 'Did you mean "string"?'],
])('%j cannot be used', ([a, key, words]) => {
  const flaw = { kind: 'unusable', path: ['properties', 'a', key], message: expect.stringContaining(words) };
  expect(review({ properties: { a } })).toMatchObject([flaw]);
});

test('Claude is not sent a name that it refuses', () => {
  expect(fitToolSchema({ properties: { a: text, 'ids[]': text } }, 'plainNames')).toEqual({
    type: 'object',
    properties: { a: text },
    patternProperties: { '^ids\\[\\]$': text },
  });
});

test('no schema crashes a provider or a form, and one that passes the review can check any value', () => {
  const keyword = fc.constantFrom(
    ...'a type properties required items additionalItems prefixItems enum const default nullable $ref id $defs'.split(
      ' ',
    ),
    ...'anyOf allOf not extends dependencies minimum exclusiveMinimum multipleOf pattern patternProperties'.split(' '),
  );
  const leaf = fc.constantFrom(null, true, false, 0, 1, 'a', 'string', 'object', '#', '#/properties/a', '%', '(?i)[');
  const { schema } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, leaf, tie('schema'), fc.array(tie('value'), { maxLength: 2 })),
    schema: fc.dictionary(keyword, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  }));
  const holds = (input) => {
    for (const use of [fitToolSchema, grammarSchema, formFields, skeletonOf]) use(input);
    const faults = review(input).filter(({ kind }) => kind === 'unusable');
    for (const { message } of faults) expect(message).not.toContain('The schema cannot be used');
    if (faults.length === 0) for (const value of [{}, { a: [1] }, { a: 'a' }]) compile(normalizeInput(input))(value);
  };
  fc.assert(
    fc.property(
      fc.oneof(
        schema,
        schema.map((a) => ({ properties: { a } })),
      ),
      holds,
    ),
    { numRuns: 150, seed: 1 },
  );
});

test('a definition that nothing refers to costs nothing', () => {
  expect(review({ $defs: { A: { $ref: '#/$defs/Gone', default: 1 } } })).toEqual([]);
});

test('an optional property is not blamed for a tool that is left out', () => {
  const never = { ...text, enum: [1] };
  const flaws = review({ properties: { a: never, b: never }, required: ['b'] });
  expect(flaws.map(({ kind }) => kind)).toEqual(['conflict', 'unmeetable']);
});

test("zod's optional value is no conflict", () => {
  expect(review({ properties: { a: { anyOf: [{ not: {} }, text] } } })).toEqual([]);
});

test('a default that fails is told, unless it is null', () => {
  const flaws = review({ properties: { a: { ...text, default: 1 }, b: { ...text, default: null } } });
  expect(flaws).toMatchObject([{ kind: 'conflict', path: ['properties', 'a', 'default'] }]);
  const never = { properties: { a: { ...text, default: 1 } }, not: {} };
  expect(review(never).map(({ kind }) => kind)).toEqual(['unmeetable', 'conflict']);
});

test('a schema can refer to its own root, as a recursive one from zod does', () => {
  const validate = compile({ type: 'object', properties: { child: { $ref: '#' } } });
  expect([validate({ child: { child: {} } }), validate({ child: { child: 1 } })]).toEqual([true, false]);
});

test('only the keywords that have no effect are reported, whichever draft is named', () => {
  const $schema = 'http://json-schema.org/draft-07/schema#';
  const schema = { $schema, type: 'array', title: null, nullable: true, $defs: {}, prefixItems: [{}], minLenght: 1 };
  const flaws = reviewSchema({ schema });
  expect(flaws.map(({ path }) => path)).toEqual([['title'], ['minLenght']]);
  expect(flaws.at(-1)?.message).toContain('minLength');
});

test('uniqueItems: false allows duplicates', () => {
  expect([true, false].map((uniqueItems) => compile({ uniqueItems })([1, 1]))).toEqual([false, true]);
});
