import { expect, test } from 'vitest';
import { argumentsJson, fitsForm, formFields, renamedToolName } from '../../src/views/try-form';

test('the Try form sends each field as its own type, and leaves empty ones out', () => {
  const properties = {
    id: { type: 'string' },
    size: { type: 'integer' },
    on: { type: 'boolean' },
    tags: { type: 'array' },
    n: { type: 'number' },
    no: {},
  };
  const values = new Map(
    Object.entries({ id: '007', size: '9007199254740993', on: 'false', tags: '["a"]', n: '1, "x": 2', no: '' }),
  );
  expect(argumentsJson(formFields({ properties }), values)).toBe(
    '{"id": "007", "size": 9007199254740993, "on": false, "tags": ["a"], "n": "1, \\"x\\": 2"}',
  );
});

test('a value does not fit once its choice or its field is gone', () => {
  const fields = formFields({ properties: { level: { enum: ['low', 'mid'] }, name: { type: 'string' } } });
  const fits = (values: object) => fitsForm(fields, new Map(Object.entries(values)));
  expect([{ level: '"mid"', name: 'x', gone: '' }, { level: '"high"' }, { gone: 'x' }].map(fits)).toEqual([
    true,
    false,
    false,
  ]);
});

test.for([
  { after: 'a z c', name: 'z' },
  { after: 'a b c', name: undefined },
  { after: 'a c', name: undefined },
  { after: 'a c z', name: undefined },
  { after: 'b a c', name: undefined },
])('the new name of b, once "a b c" has become $after, is $name', ({ after, name }) => {
  expect(renamedToolName('b', ['a', 'b', 'c'], after.split(' '))).toBe(name);
});
