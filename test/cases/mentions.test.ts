import { expect, test } from 'vitest';
import { hasArguments } from '../../src/features/cases/judge/arguments';
import { mentions } from '../../src/features/cases/judge/mentions';

test.for([
  ['36', ['It is 36.', '$36, paid', '36.00', '**36**', '_36_', '30-36', '- 36', '36kg', '35,36,37', '共36个', '３６']],
  ['8276.23', ['$8,276.23', '8.276,23 €', '8 276,23', '8\u202f276,23', "CHF 8'276.23", '8276.230']],
  ['$8,276.23', ['$8276.23']],
  ['-5', ['−5', 'It is -$5.']],
  ["can't", ['I can’t.', 'I CANʼT', "can\\'t"]],
  ['can’t', ["I can't."]],
  ['"yes" - no', ['“Yes” — no']],
  ['8 semanas', ['**8**\u00a0semanas', '8\nsemanas']],
  ['cancel', ['It was cancelled.']],
  ['R001', ['(r001)', 'R001, R002']],
  ['2026-03', ['2026-03-15']],
  ['piña', ['piña'.normalize('NFD')]],
  ['@', ['ida@example.com']],
  ['user_id', ['user\\_id']],
  ['*', ['2 * 3']],
  ['取消', ['已取消了']],
])('%j is found in %j', ([phrase, replies]: [string, string[]]) => {
  expect(replies.filter((reply) => !mentions(reply, phrase))).toEqual([]);
});

test.for([
  ['36', ['It is 536.65.', '360', '1.36', '36.5', '36,000', '-36', 'R36', '036', '1\u00a0036']],
  ['276.23', ['$8,276.23']],
  ['R001', ['R0012', 'XR001', 'R1']],
  ['paid', ['It is unpaid.']],
  ['Ana', ['la semana']],
  ['año', ['ano']],
  ['9007199254740993', ['9007199254740992']],
])('%j is not found in %j', ([phrase, replies]: [string, string[]]) => {
  expect(replies.filter((reply) => mentions(reply, phrase))).toEqual([]);
});

test.for([
  [{ ids: [2, 1] }, { ids: [1, 2] }, false, true],
  [{ ids: [2, 1] }, { ids: [1, 2] }, true, false],
  [{ ids: [1, 1] }, { ids: [1, 2] }, false, false],
  [{ ids: [1, 2, 3] }, { ids: [1, 2] }, false, false],
  [{ lines: [{ id: 1, n: 2 }, { id: 1 }] }, { lines: [{ id: 1 }, { n: 2 }] }, false, true],
  [{ old: ['b', 'a'], new: ['y', 'x'] }, { old: ['a', 'b'], new: ['x', 'y'] }, false, true],
  [{ old: ['b', 'a'], new: ['x', 'y'] }, { old: ['a', 'b'], new: ['x', 'y'] }, false, false],
])('the arguments %j hold %j (in order: %s): %s', ([given, input, inOrder, holds]) => {
  expect(hasArguments({ input: given }, { input, inOrder })).toBe(holds);
});
