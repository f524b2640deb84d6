import { randomBytes } from 'node:crypto';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Session } from '../../../src/data/postgres/connection/session';
import { cleanUpAfter } from '../../../src/data/postgres/server/copy-servers';
import { lockRoles } from '../../../src/data/postgres/server/owner-role';
import { scratchFolder } from '../../support/files';
import { adminUrl, createDatabase, createScratchRole, password, plainly, urlWith } from '../support/databases';
import { startServer } from '../support/server';
import { keptName, on, serversOf } from './support';

const place = { scratchUrlEnv: 'SCRATCH' };
const names = async (server) => (await server.list()).map(({ name }) => name);

async function onScratch(options = {}) {
  const [folder, role] = [join(scratchFolder(), 'images'), await createScratchRole()];
  onTestFinished(() => role.dropAll());
  const another = (at = folder, more = {}) => serversOf(at, { scratchUrl: role.url, ...more });
  const servers = another(folder, options);
  return { folder, role, another, servers, server: await servers.open(place) };
}

test('a role that lacks rights gets the statements that give them', async () => {
  const role = `Copies ${randomBytes(4).toString('hex')}`;
  await plainly(adminUrl, `CREATE ROLE "${role}" LOGIN PASSWORD '${password}'`);
  const scratchUrl = urlWith(adminUrl, { username: role, password: encodeURIComponent(password) });
  const servers = serversOf(scratchFolder(), { scratchUrl });
  const statements = (await servers.open(place).catch((error) => error)).message.split('run: ')[1];
  expect(statements).toBe(
    `ALTER ROLE "${role}" CREATEDB; GRANT SET ON PARAMETER session_replication_role TO "${role}";`,
  );
  expect(await servers.placesInUse()).toEqual([]);
  await plainly(adminUrl, `${lockRoles}; ${statements}`);
  expect(await (await servers.open(place)).list()).toEqual([]);
  expect(await servers.placesInUse()).toEqual([place]);
});

test('a clone has the settings of its template, and no other role can connect to either', async () => {
  const { server } = await onScratch();
  await server.create('first');
  const { dbname } = server.addressOf('first');
  await on(
    server.addressOf('first'),
    `ALTER DATABASE ${dbname} SET search_path = 'a, b', "it's", public; ALTER DATABASE ${dbname} SET TimeZone = 'Asia/Tokyo'`,
  );
  const idle = await Session.open(server.addressOf('first'));
  await server.create('second', { template: 'first' });
  await expect(idle.query('SELECT')).rejects.toThrow('was lost');
  const settings = `SELECT current_setting('search_path'), current_setting('TimeZone'), current_setting('synchronous_commit')`;
  expect(await on(server.addressOf('second'), settings)).toEqual([[`"a, b", "it's", public`, 'Asia/Tokyo', 'on']]);
  const { name: user } = await createDatabase('');
  for (const name of ['first', 'second'])
    await expect(on({ ...server.addressOf(name), user, password }, 'SELECT')).rejects.toThrow('permission denied');
  expect([await server.rename('second', 'third'), await server.rename('second', 'fourth')]).toEqual([true, false]);
  expect(() => server.drop('x; DROP DATABASE y')).toThrow('cannot name a copy');
});

test.for([
  ['a libc locale that is missing', { collate: 'es_MX.UTF-8', ctype: 'es_MX.UTF-8' }, 'a,B,ñ,o'],
  ["Windows' name for one", { collate: 'English_United States.1252', ctype: 'English_United States.1252' }, 'a,B,ñ,o'],
  ['ICU', { provider: 'icu', name: 'es-ES', collate: 'xx_XX', ctype: 'xx_XX' }, 'a,B,ñ,o'],
  ['the built-in provider', { provider: 'builtin', name: 'C.UTF-8', collate: 'C', ctype: 'C' }, 'B,a,o,ñ'],
  ['another encoding', { encoding: 'LATIN1', collate: 'C', ctype: 'C' }, 'B,a,o,ñ'],
])('a database comes near to %s', async ([, own, order]) => {
  const { server } = await onScratch();
  const locale = { encoding: 'UTF8', provider: 'libc', ...own };
  await server.create('like', { locale });
  const sorted = `SELECT getdatabaseencoding(), string_agg(x, ',' ORDER BY x) FROM unnest('{o,ñ,B,a}'::text[]) x`;
  expect(await on(server.addressOf('like'), sorted)).toEqual([[locale.encoding, order]]);
});

test("clean-up drops this folder's garbage, and nothing else", async () => {
  const { folder, role, another, servers, server } = await onScratch();
  const [kept, spare] = [keptName(folder), 'saaaaaaaaaaaa_1'];
  await server.claim('claimed');
  for (const name of [kept, spare, 'cbbbbbbbbbbbb', 'left', 'claimed']) await server.create(name);
  await plainly(role.url, `CREATE DATABASE spotter_${randomBytes(6).toString('hex')}`);

  cpSync(folder, `${folder} copy`, { recursive: true });
  expect(await another(`${folder} copy`).prune()).toMatchObject({ databases: 0, warnings: [] });
  expect(await role.databases()).toHaveLength(6);

  expect(await names(await another().open(place))).toEqual([kept, 'claimed', spare]);
  expect(await another().prune()).toMatchObject({ databases: 1, warnings: [] });
  rmSync(join(folder, `${'a'.repeat(64)}.postgres.json`));
  await servers.tidy('open');
  expect(await names(server)).toEqual(['claimed']);
  expect(await role.databases()).toHaveLength(2);
});

test('under a superuser, copies have an owner who is none, and who goes with the last of them', async () => {
  const servers = serversOf(scratchFolder(), { scratchUrl: adminUrl });
  const server = await servers.open(place);
  await server.create('draft');
  const address = server.addressOf('draft');
  const rights =
    'SET session_replication_role = replica; SELECT rolsuper, rolcreatedb FROM pg_roles WHERE rolname = user';
  expect(await on(address, rights)).toEqual([['f', 'f']]);
  expect(await servers.prune()).toMatchObject({ databases: 1, warnings: [] });
  expect(await plainly(adminUrl, `SELECT FROM pg_roles WHERE rolname = '${address.user}'`)).toEqual([]);
  expect(await servers.placesInUse()).toEqual([]);
  await (await servers.open(place)).list();
  expect(await servers.placesInUse()).toEqual([place]);
  await servers.prune();
});

test('a server that would not let that owner in is refused, and keeps no role', async () => {
  const rule = 'host all admin 127.0.0.1/32 scram-sha-256';
  const own = await startServer({ beforeStart: (data) => writeFileSync(join(data, 'pg_hba.conf'), rule) });
  onTestFinished(own.remove);
  await expect(serversOf(scratchFolder(), { scratchUrl: own.adminUrl }).open(place)).rejects.toThrow(
    'Allow it in pg_hba.conf',
  );
  expect(await plainly(own.adminUrl, `SELECT FROM pg_roles WHERE rolname ^@ 'spotter'`)).toEqual([]);
});

test("a temporary folder's copies outlive its engines, and go with the folder", async () => {
  const { folder, role, another, servers, server } = await onScratch({ isTemporary: true });
  await server.create(keptName(folder));
  await servers.dispose();
  // As if left by a computer that was switched off.
  await plainly(role.url, `CREATE DATABASE spotter_tmp${randomBytes(6).toString('hex')}_left`);
  await another(scratchFolder()).open(place);
  expect(await role.databases()).toEqual([server.addressOf(keptName(folder)).dbname]);
  rmSync(folder, { recursive: true });
  await cleanUpAfter(folder);
  expect(await role.databases()).toEqual([]);
});
