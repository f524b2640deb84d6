import { expect, test } from 'vitest';
import type { Changes, RowChange } from '../../src/core/log/rows';
import { mergeChanges } from '../../src/data/merge-changes';

const step = (...rows: RowChange[]): Changes => ({ tables: [{ table: 't', columns: ['a'], rows }] });
const key = [1];

test('a row keeps its first and last values', () => {
  const steps = [step({ key, before: ['a'] }), step({ key, after: ['b'] }), step({ key, before: ['b'], after: ['c'] })];
  expect(mergeChanges(steps)).toStrictEqual(step({ key, before: ['a'], after: ['c'] }));
});

test('changes that cancel out vanish, unless the type of a value differs', () => {
  expect(mergeChanges([])).toBeUndefined();
  expect(mergeChanges([step({ key, after: [1] }), step({ key, before: [1] })])).toBeUndefined();
  expect(mergeChanges([step({ key, before: [1] }), step({ key, after: [1] })])).toBeUndefined();
  const real = [{ real: '1' }];
  expect(mergeChanges([step({ key, before: [1] }), step({ key, after: real })])).toEqual(
    step({ key, before: [1], after: real }),
  );
});

test('the last snapshot, the rows after it and every schema entry carry over, through a second merge too', () => {
  const [one, two] = [
    { type: 'table', name: 'one' },
    { type: 'table', name: 'two' },
  ];
  const deletion = step({ key, before: [1] });
  const steps = [
    { ...step({ key, after: [1] }), snapshot: 'first', schema: [one] },
    { tables: [], snapshot: 'last', schema: [two] },
    deletion,
  ];
  const merged = { tables: [], snapshot: 'last', schema: [one, two], afterSnapshot: deletion.tables };
  expect(mergeChanges(steps)).toEqual(merged);
  expect(mergeChanges([merged])).toEqual(merged);
});
