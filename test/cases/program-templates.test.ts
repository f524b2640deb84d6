import { expect, test } from 'vitest';
import { matchTemplate, numberedLike } from '../../src/features/cases/program/recording/templates';
import { RunClock } from '../../src/features/cases/program/recording/unsteady';

test.for([
  ['order-a1b2.txt', 'order-{{new1}}.txt', { '{{new1}}': 'a1b2' }],
  ['1.5. Then x', '{{value}}. Then {{new2}}', { '{{new2}}': 'x' }],
  ['a, b, c: d', '{{any}}, c{{any}}', {}],
  ['On 2026-03-01 09:00:00.', 'On 2026-03-01 {{time}}.', {}],
  ['Write {{date}} at 09:00', 'Write {{date}} at {{date}}', {}],
  ['Key a/b. Be kind.', 'Key {{secret}}', undefined],
  ['Added two words.', 'Added {{new1}}.', undefined],
  ['Added x. More', 'Added {{new1}}.', undefined],
] as const)('%s against %s', ([text, template, ids]) => {
  const found = matchTemplate(text, template);
  expect(found && Object.fromEntries(found)).toEqual(ids);
});

test('the order of new ids is no difference', () => {
  expect(numberedLike('{{new1}} {{new2}}', '{{new2}} {{new1}}')).toBe('{{new1}} {{new2}}');
});

test.for([
  ['2026-03-01T09:07:59.123Z', true, '{{date}}'],
  ['at 09:07, open from 10:30', true, 'at {{value}}:{{value}}, open from 10:30'],
  ['1772356079123 and 1234567890', true, '{{value}} and 1234567890'],
  ['due 2026-04-01 09:07:59', true, 'due 2026-04-01 09:07:59'],
  ['due 2026-04-01 09:07:59', false, 'due 2026-04-01 {{time}}'],
] as const)('the clock in %s, known: %s', ([text, isKnown, masked]) => {
  const clock = new RunClock([[{ at: '2026-03-01T09:07:59Z' }]] as never);
  expect(clock.mask(text, () => isKnown)).toBe(masked);
});
