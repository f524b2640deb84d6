import { expect, test } from 'vitest';
import type { Json, JsonObject } from '../../../src/base/json';
import { describedSchema, grammarSchema } from '../../../src/providers/local/llama/schema';

const text = { type: 'string' };
const any = { $ref: '#/$defs/any' };
const object = (properties: JsonObject, more: JsonObject = {}) => ({ type: 'object', properties, ...more });

test.each<[string, Json, Json]>([
  ['a description stays', { ...text, description: 'ID' }, { ...text, description: 'ID' }],
  ['limits are left to validation', { ...text, maxLength: 4, pattern: '^R', format: 'email' }, text],
  ['an enum', { ...text, enum: ['a', 'b'] }, { enum: ['a', 'b'] }],
  ['a constant', { const: null }, { enum: [null] }],
  ['several types', { type: ['string', 'null'] }, { oneOf: [text, { type: 'null' }] }],
  ['anyOf', { anyOf: [text, { type: 'integer' }] }, { oneOf: [text, { type: 'integer' }] }],
  ['a list', { items: text, minItems: 1 }, { type: 'array', items: text }],
  ['a map', { type: 'object', additionalProperties: text }, object({}, { additionalProperties: text })],
  ['no type', {}, any],
  ['true', true, any],
  ['an enum of objects', { enum: [{ a: 1 }] }, any],
])('%s', (_name, value, converted) => {
  const result = grammarSchema(object({ value }, { required: ['value'] })) as { properties: unknown };
  expect(result.properties).toEqual({ value: converted });
});

test('each optional property may be left out', () => {
  expect(grammarSchema(object({ a: text, id: text, b: text }, { required: ['id'] }))).toEqual({
    oneOf: [
      object({ id: text }),
      object({ a: text, id: text }),
      object({ id: text, b: text }),
      object({ a: text, id: text, b: text }),
    ],
  });
});

test('with many optional properties, any may follow the required ones', () => {
  const optional = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`p${index}`, text]));
  const result = grammarSchema(object({ ...optional, id: text }, { required: ['id'] }));
  expect(result).toEqual(object({ id: text }, { additionalProperties: any, $defs: { any: expect.anything() } }));
});

test('a tool without arguments gets none', () => {
  expect(grammarSchema({})).toEqual(object({}));
  expect(grammarSchema({ type: 'object' })).toEqual(object({}));
});

test('references and allOf are followed, and recursion ends', () => {
  const children = { type: 'array', items: { $ref: '#/definitions/node' } };
  const node = {
    allOf: [object({ id: text }, { required: ['id'] }), object({ children }, { required: ['children'] })],
  };
  const reference = { $ref: '#/$defs/type0' };
  expect(grammarSchema(object({ root: children.items }, { required: ['root'], definitions: { node } }))).toEqual(
    object(
      { root: reference },
      { $defs: { type0: object({ id: text, children: { type: 'array', items: reference } }) } },
    ),
  );
});

test('a description shows each property once, and marks the optional ones', () => {
  expect(describedSchema(object({ id: text, level: { ...text, description: 'Nivel' } }, { required: ['id'] }))).toEqual(
    object({ id: text, level: { ...text, description: '(optional) Nivel' } }, { required: ['id'] }),
  );
});
