import { expect, test } from 'vitest';
import { writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, expectSame } from './support';

test('numbers and booleans keep their type, from --set and from a variable', async () => {
  const file = writeAgent(scratchFolder(), {
    context: { uid: 7, admin: true, zip: '007', password: 48151623, pin: 1234 },
    tools: [
      {
        name: 'look',
        description: 'Looks.',
        sql: 'SELECT $uid a, typeof($uid) b, $admin c, $zip d, $password + 1 e, $pin f, $customer g, $code h',
      },
      { name: 'sign_in', description: 'Signs in.', sql: 'SELECT 1 AS id', sets: { customer: 'id', code: 'id' } },
    ],
  });
  const context = { uid: 1, admin: false, zip: '010', pin: 9, customer: 7, code: '07' };
  const { projects, texts } = await expectSame(file, [calls(['look']), done], {
    context,
    env: { CONTEXT_PASSWORD: '48151623' },
  });
  expect(texts).toEqual(['success: [{"a":1,"b":"integer","c":0,"d":"010","e":48151624,"f":9,"g":7,"h":"07"}]']);
  for (const each of projects) {
    const refused = await each.launch(['Hola', '--set', 'uid=ana']);
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('uid takes a number')]);
    await expectClean(each);
  }
});
