import { expect, test } from 'vitest';
import { diffTexts, textDiff } from '../../src/base/text-diff';

const numbered = (amount: number, word = 'line') =>
  Array.from({ length: amount }, (_, at) => `${word} ${at}`).join('\n');

test.for([
  ['equal texts', 'a\nb', 'a\nb', ''],
  ['a new text', '', 'a', '+ a'],
  ['a last line break', 'a', 'a\n', '  a\n+ '],
  [
    'far lines',
    numbered(10),
    numbered(10).replace('line 5', 'five'),
    '  …\n  line 3\n  line 4\n- line 5\n+ five\n  line 6\n  line 7\n  …',
  ],
])('%s', ([, before, after, expected]) => {
  expect(textDiff(before, after)).toBe(expected);
});

test('the words that changed are marked', () => {
  expect(diffTexts('Dura 8 semanas', 'Dura 12 semanas')).toEqual([
    { kind: 'removed', parts: [{ text: 'Dura ' }, { text: '8', changed: true }, { text: ' semanas' }] },
    { kind: 'added', parts: [{ text: 'Dura ' }, { text: '12', changed: true }, { text: ' semanas' }] },
  ]);
});

test('a diff too long to read says how much it leaves out', () => {
  const lines = diffTexts(numbered(20_000), numbered(20_000, 'other'));
  expect([lines.length, lines.at(-1)]).toEqual([401, { kind: 'skipped', lines: 39_600 }]);
});
