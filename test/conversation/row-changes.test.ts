import { expect, test } from 'vitest';
import { conflictView } from '../../src/conversation/apply/conflicts';
import type { Cell } from '../../src/core/log/rows';
import { changedRow, rowText } from '../../src/data/display/row-changes';
import { versionLines } from '../../src/data/display/row-versions';

const change = (before: Cell, after: Cell) => changedRow({ key: [1], before: [before], after: [after] });

test.for<[Cell, Cell, string]>([
  [1, '1', '1 (INTEGER) → "1" (TEXT)'],
  [1, { real: '1' }, '1 (INTEGER) → 1.0 (REAL)'],
  [{ real: 'Infinity' }, 'Infinity', 'Infinity (REAL) → Infinity (TEXT)'],
  [{ blob: '/w==' }, { text: '/w==' }, "x'ff' (BLOB) → x'ff' (TEXT)"],
  [1, 2, '1 → 2'],
  [2, 2.5, '2 → 2.5'],
])('%j that becomes %j names its types only if nothing else tells them apart', ([before, after, text]) => {
  expect(rowText(['v'], change(before, after))).toBe(`v: ${text}`);
});

test('both versions of a long value have the difference marked, and can be had whole', () => {
  const long = (word: string) => `${'lorem '.repeat(100)}${word}${' ipsum'.repeat(100)}`;
  const [cell] = change(long('cash'), long('late')).cells;
  const seen = [cell.before, cell].map(({ parts, whole }) => [parts.filter(({ changed }) => changed), whole]);
  expect(seen).toEqual(['cash', 'late'].map((text) => [[{ text, changed: true }], long(text)]));
});

test('a conflict names its call, and the types where only they differ', () => {
  const conflict = { step: 'a1b2.7', tool: 'pay', call: 'pay(id: 7)', table: 'bill', reason: 'was changed' };
  expect(versionLines(conflictView({ ...conflict, columns: ['v'], found: [1], wanted: [2], now: ['1'] }))).toEqual([
    '  pay(id: 7): a row of bill was changed',
    '    The branch found: v: 1 (INTEGER)',
    '    The branch left: v: 2',
    '    The file has: v: "1" (TEXT)',
  ]);
});
