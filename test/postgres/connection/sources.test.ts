import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { openAgent } from '../../../src/compose';
import { Sources } from '../../../src/data/postgres/connection/sources';
import { dist, scratchFolder } from '../../support/files';
import { spotter, writePostgresAgent } from '../support/agents';
import { createDatabase, password, urlWith } from '../support/databases';

afterEach(() => vi.unstubAllEnvs());

const inVariable = { engine: 'postgres', urlEnv: 'SHOP_URL', foreignKeys: true } as const;

function open(database: unknown, kept = new Map<string, string>()) {
  const file = writePostgresAgent(scratchFolder(), { database });
  const databaseSecrets = { get: async (key: string) => kept.get(key) };
  const agent = openAgent(file, { kind: 'editor', root: dirname(dist), databaseSecrets });
  onTestFinished(() => agent.dispose());
  const errors = async () => (await agent.controller.check()).problems.filter(({ severity }) => severity === 'error');
  return { agent, file, kept, errors };
}

test('the variable comes from the process, else from .env with its other variables', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, '.env'), `NAME=shop\nPGPASSWORD=dummy\nSHOP_URL="postgres://ana@db/\${NAME}"\n`);
  expect(await new Sources(folder).addressOf(inVariable)).toMatchObject({ dbname: 'shop', password: 'dummy' });
  vi.stubEnv('SHOP_URL', 'postgres://ana@db/other');
  expect(await new Sources(folder).addressOf(inVariable)).toMatchObject({ dbname: 'other' });
});

test.for([
  [undefined, 'SHOP_URL is not set'],
  ['', 'SHOP_URL is empty'],
  ['"postgres://ana:hunter@db/shop"', 'The quotes around the value of SHOP_URL'],
  ['postgres://ana:hunter@db/shop\r', 'SHOP_URL begins or ends with a space'],
  ['mysql://ana:hunter@db/shop', 'SHOP_URL cannot be used. This is not a PostgreSQL URL'],
])('the value %j is explained and not quoted', async ([value, expected]) => {
  vi.stubEnv('SHOP_URL', value);
  const { message } = await new Sources(scratchFolder()).addressOf(inVariable).catch((error) => error);
  expect(message).toContain(expected);
  expect(message).not.toContain('hunter');
});

test('a kept password is tried first, and goes only to its own server and user', async () => {
  const user = await createDatabase('CREATE TABLE note (id int)');
  const url = urlWith(user.url, { password: '' });
  const { agent, kept, errors } = open({ url });
  expect(await errors()).toMatchObject([{ code: 'login' }]);
  const [login] = await agent.databaseLogins();
  await expect(login.try('wrong')).rejects.toThrow('refused the password');
  expect(await login.try(password)).toBeUndefined();
  kept.set(login.key, password);
  expect(await errors()).toEqual([]);

  const sources = new Sources(scratchFolder(), { get: async (key) => kept.get(key) });
  const passwordFor = async (query: string) =>
    (await sources.addressOf({ engine: 'postgres', url: `${url}?${query}`, foreignKeys: true })).password;
  expect(await passwordFor('dbname=other')).toBe(password);
  for (const query of ['host=other', 'port=1', 'user=other', 'hostaddr=127.0.0.2', 'host=127.0.0.1,other'])
    expect(await passwordFor(query), query).toBeUndefined();
});

test('a kept URL stands in for a variable that is set nowhere, in its own folder', async () => {
  const user = await createDatabase('CREATE TABLE note (id int)');
  const url = urlWith(user.url, { password: '' });
  const { agent, kept, errors } = open({ urlEnv: 'SHOP_URL' });
  expect(await errors()).toMatchObject([{ code: 'login' }]);
  const [login] = await agent.databaseLogins();
  expect(await login.try(user.url)).toBeUndefined();
  const next = await login.try(url);
  kept.set(login.key, url).set(next.key, password);
  expect(await errors()).toEqual([]);
  expect(await open({ urlEnv: 'SHOP_URL' }, kept).errors()).toMatchObject([{ code: 'login' }]);
});

test('text that is being typed reaches only the server of the saved file', async () => {
  const user = await createDatabase('CREATE TABLE note (id int)');
  let visits = 0;
  const other = createServer((socket) => {
    visits++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(other, 'listening');
  onTestFinished(() => void other.close());
  const { agent, file } = open({ url: user.url });
  const saved = readFileSync(file, 'utf8');
  expect((await agent.check(`${saved}\n# typed`)).tables).toMatchObject([{ name: 'note' }]);
  const typed = saved.replace(`:${new URL(user.url).port}/`, `:${other.address().port}/`);
  expect((await agent.check(typed)).problems).toContainEqual(
    expect.objectContaining({ severity: 'warning', message: expect.stringContaining('Save the file') }),
  );
  expect(visits).toBe(0);
});

test.for([
  { urlEnv: 'postgres://ana:hunter@db/shop' },
  { urlEnv: 'A', scratchUrlEnv: `postgres://ana:${'hunter'.repeat(20)}@db/shop` },
  { urlEnv: 'host=db password=hunter' },
  { url: ['postgres://ana:hunter@db/shop'] },
  { 'postgres://ana:hunter@db/shop': true },
  ['postgres://ana:hunter@db/shop'],
  'host=db password=hunter',
  'jdbc:postgresql://db/shop?password=hunter',
  'ana:hunter@db/shop',
])('a password in the wrong place is not quoted: %j', async (database) => {
  const errors = await open(database).errors();
  expect(errors).toHaveLength(1);
  expect(JSON.stringify(errors)).not.toContain('hunter');
});

test('check warns of a password in the file, and prints it nowhere', async () => {
  const user = await createDatabase('CREATE TABLE note (id int)');
  for (const url of [user.url, urlWith(user.url, { pathname: 'gone' })]) {
    const file = writePostgresAgent(scratchFolder(), { database: url });
    for (const flags of [[], ['--json']]) {
      const { stdout, stderr } = await spotter(dirname(file), ['check', file, ...flags]);
      const output = stdout + stderr;
      expect(output).toContain('This URL holds a password');
      expect(output).not.toContain('w0rd');
    }
  }
});
