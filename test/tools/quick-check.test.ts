import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quickCheckFrom } from '../../src/tools/validation/quick-check';
import { compile, quickCodeOf } from '../../src/tools/validation/schema-compiler';

const name = fc.constantFrom('a', 'b', 'toString', 'constructor', '"); throw 1; //', '\u2028');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, 0, 1, 2.5, '', 'a', '😀', 'abc'),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(name, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const { schema } = fc.letrec((tie) => {
  const inner = fc.oneof({ maxDepth: 2 }, fc.boolean(), tie('schema'));
  const keywords = {
    type: fc.constantFrom('object', 'array', 'string', 'integer', ['number', 'null']),
    properties: fc.dictionary(name, inner, { maxKeys: 2, noNullPrototype: true }),
    required: fc.uniqueArray(name, { maxLength: 1 }),
    additionalProperties: inner,
    items: inner,
    enum: fc.constantFrom(['a', '😀', 1, []], [[null], 'abc', 0, true]),
    maxLength: fc.nat(2),
    minimum: fc.nat(2),
  };
  return { schema: fc.record(keywords, { requiredKeys: [] }) };
});

test('the check on the calling thread gives the verdict of ajv in the worker', () => {
  const verdicts = new Set();
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 10 }), (given, values) => {
      const quick = quickCheckFrom(quickCodeOf(given));
      for (const each of values) {
        expect(quick(each)).toBe(compile(given)(each));
        verdicts.add(quick(each));
      }
    }),
    { numRuns: 150 },
  );
  expect(verdicts.size).toBe(2);
});

test.each([
  { properties: { id: { pattern: '^(a+)+$' } } },
  { items: { format: 'email' } },
  { additionalProperties: { $ref: '#' } },
  { uniqueItems: true },
  { anyOf: [{}] },
  JSON.parse('{"const":{"__proto__":1}}'),
])('%j is checked only where it can be stopped', (given) => {
  expect(quickCodeOf(given)).toBeUndefined();
});

test('a large value is left to the worker', () => {
  const quick = quickCheckFrom(quickCodeOf({ type: 'string' }));
  expect([quick('a'), quick('a'.repeat(20_000))]).toEqual([true, false]);
});

test('a schema can refer to its own root, as a recursive one from zod does', () => {
  const validate = compile({ type: 'object', properties: { child: { $ref: '#' } } });
  expect([validate({ child: { child: {} } }), validate({ child: { child: 1 } })]).toEqual([true, false]);
});
