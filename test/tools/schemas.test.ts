import { expect, test } from 'vitest';
import { compile } from '../../src/tools/validation/schema-compiler';
import { reviewSchema } from '../../src/tools/validation/schema-review';

test('a schema can refer to its own root, as a recursive one from zod does', () => {
  const validate = compile({ type: 'object', properties: { child: { $ref: '#' } } });
  expect([validate({ child: { child: {} } }), validate({ child: { child: 1 } })]).toEqual([true, false]);
});

test.for([
  ['http://json-schema.org/draft-07/schema#', [['prefixItems'], ['minLenght']]],
  ['https://json-schema.org/draft/2019-09/schema', [['prefixItems'], ['minLenght']]],
  ['https://json-schema.org/draft/2020-12/schema', [['minLenght']]],
])('in %s, only the keywords that have no effect are reported', ([$schema, paths]) => {
  const schema = { $schema, type: 'array', title: 'a', nullable: true, $defs: {}, prefixItems: [{}], minLenght: 1 };
  const flaws = reviewSchema(schema);
  expect(flaws.map(({ path }) => path)).toEqual(paths);
  expect(flaws.at(-1)?.message).toContain('minLength');
});

test('an enum with no values is an error in the schema', () => {
  expect(reviewSchema({ enum: [] })).toEqual([{ path: [], message: expect.stringContaining('non-empty') }]);
});

test('uniqueItems: false allows duplicates', () => {
  expect([true, false].map((uniqueItems) => compile({ uniqueItems })([1, 1]))).toEqual([false, true]);
});
