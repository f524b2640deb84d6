import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { withCase } from '../../src/features/cases/file/append';
import { fits, maskDifferences } from '../../src/features/cases/masks';
import { wilsonInterval } from '../../src/features/cases/results';
import { yamlText } from '../../src/features/cases/yaml-text';

const head = 'spotter: 1\nagent: a.agent.yaml\n';
const awkward = fc.string({ unit: fc.constantFrom(...' \n\r\t#:-"\'\\{}[]<&*|>%aé1\u0000\u2028\ufeff', '<<', '---') });

test.for([
  ['', 'cases:\n  - name: b\n    ask: c\n'],
  ['cases: [] # none yet\n', 'cases: # none yet\n  - name: b\n    ask: c\n'],
  ['cases: # none yet\nmanual: true\n', 'cases: # none yet\n  - name: b\n    ask: c\nmanual: true\n'],
  ['cases: [{ name: a, ask: a }]\n', 'cases: [{ name: a, ask: a }, {"name":"b","ask":"c"}]\n'],
  ['cases:\n- {name: a,  ask: a} # one', 'cases:\n- {name: a,  ask: a} # one\n\n- name: b\n  ask: c'],
  [
    'cases:\n    - name: a\n      ask: |\n        a\n      # mine\n\n# The end\nmanual: true\n',
    'cases:\n    - name: a\n      ask: |\n        a\n      # mine\n\n    - name: b\n      ask: c\n\n# The end\nmanual: true\n',
  ],
])('a case is added to %j with nothing else changed', ([before, after]) => {
  expect(withCase('f', head + before, { name: 'b', ask: 'c' })).toBe(head + after);
});

test('any text survives a recording and a cases file', () => {
  fc.assert(
    fc.property(awkward, awkward, (key, text) => {
      const value = { text, input: { [key]: text } };
      expect(parse(yamlText(value, ['input']), { merge: true })).toEqual(value);
      const entry = { name: key, ask: text };
      expect(parse(withCase('f', `${head}cases:\n`, entry)).cases).toEqual([entry]);
    }),
    { numRuns: 1000 },
  );
});

test('a mask hides only what varies', () => {
  const masked = maskDifferences('Ticket 12 for Ana', ['Ticket 12 for Ana', 'Ticket -7 for Ana']);
  expect(masked).toBe('Ticket {{value}} for Ana');
  expect(['Ticket 9 for Ana', 'Ticket 9 for Luis', 'Ticket  for Ana'].map((text) => fits(text, masked))).toEqual([
    true,
    false,
    false,
  ]);
  expect(['on 2031-01-02.', 'on null.'].map((text) => fits(text, 'on {{date}}.'))).toEqual([true, false]);
});

test.for([
  [81, 263, '0.2553', '0.3662'],
  [15, 148, '0.0624', '0.1605'],
  [0, 20, '0.0000', '0.1611'],
  [1, 29, '0.0061', '0.1718'],
])('the interval of %i in %i', ([passes, runs, ...bounds]) => {
  expect(wilsonInterval(passes, runs).map((bound) => bound.toFixed(4))).toEqual(bounds);
});
