import { expect, test } from 'vitest';
import { databaseFlaws } from '../../src/agent-file/database';

const url = 'postgres://ida@127.0.0.1/shop';

test.each([
  [url, undefined],
  [{ urlEnv: 'DATABASE_URL' }, undefined],
  [{ url, urlEnv: 'DATABASE_URL' }, 'both "url" and "urlEnv"'],
  [url.replace('@', ':dummy@'), 'holds a password'],
  [{ path: url }, 'write "url"'],
  ['mysql://ida:dummy@127.0.0.1/shop', 'no engine'],
  ['$DATABASE_URL', '{ urlEnv: DATABASE_URL }'],
  [{ url: `\${SHOP_URL}` }, '{ urlEnv: SHOP_URL }'],
])('database: %j', (database, message) => {
  const flaws = databaseFlaws({ database });
  expect(flaws).toMatchObject(message ? [{ message: expect.stringContaining(message) }] : []);
  expect(JSON.stringify(flaws)).not.toContain('dummy');
});
