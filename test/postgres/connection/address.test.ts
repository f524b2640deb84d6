import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nameOf, parseAddress, urlOf } from '../../../src/data/postgres/connection/address';
import { cannotConnect } from '../../../src/data/postgres/connection/errors';
import { defaultHost, passwordIn } from '../../../src/data/postgres/connection/libpq-files';
import { scratchFolder } from '../../support/files';

/* Nothing here connects. */

const parse = (text: string, variables = {}) =>
  parseAddress(text, { environment: { HOME: scratchFolder(), ...variables }, folder: '/agent' });

test("the defaults are libpq's", () => {
  const { username } = userInfo();
  expect(parse('postgres://')).toEqual({ host: defaultHost(), port: '5432', user: username, dbname: username });
  expect(parse('postgres://a,b:6/x', { PGPORT: '7' }).port).toBe('5432,6');
  expect(defaultHost('linux', () => true)).toBe('/var/run/postgresql');
  expect(defaultHost('darwin', () => false)).toBe('/tmp');
  expect(defaultHost('win32')).toBe('localhost');
});

test("a file in the text is beside the agent, and other drivers' words for TLS are understood", () => {
  expect(parse('postgres://h/d?sslrootcert=certs/ca.pem').sslrootcert).toBe('/agent/certs/ca.pem');
  expect(parse('postgres://h/d?sslmode=no-verify').sslmode).toBe('require');
  expect(parse('postgres://h/d?sslaccept=strict&sslmode=require').sslmode).toBe('verify-full');
});

test.for(['p@ss', 'p?ss', 'p#ss', 'p:ss'])('a password can hold a bare sign, as in %s', (password) => {
  expect(parse(`postgres://ana:${password}@h/d`)).toMatchObject({ password, host: 'h', dbname: 'd' });
});

test.for([
  'postgres://ana:hun/ter@h/d',
  'postgres://ana:12/hunter@h/d',
  'postgres://ana:12/h?unter@h/d',
  'postgres://ana:hunter%@h/d',
  'postgres://ana:hunter',
  'mysql://ana:hunter@h/d',
  "host=h password='hunter",
  'host=h password=my hunter',
])('what cannot be read is not quoted: %s', (text) => {
  expect(() => parse(text)).toThrow(/^(?!.*(hun|ter\b)).*Write it as/);
});

test.for([
  ['gssencmode=require', {}, 'gssencmode'],
  ['require_auth=scram-sha-256', {}, 'require_auth'],
  ['sslcertmode=require', {}, 'sslcertmode'],
  ['sslidentity=a.p12', {}, 'sslidentity'],
  ['sslrootcert=system&sslmode=require', {}, 'safe only with sslmode=verify-full'],
  ['', { PGREQUIREPEER: 'postgres' }, 'requirepeer (PGREQUIREPEER)'],
  ['', { PGSSLCRLDIR: '/crl' }, 'sslcrldir (PGSSLCRLDIR)'],
])('safety that cannot be given is refused by name: %s %o', ([query, variables, expected]) => {
  expect(() => parse(`postgres://h/d?${query}`, variables)).toThrow(expected);
});

test('one database has one name', () => {
  const names = [
    'postgres://ana:x@db/shop',
    'postgresql+psycopg://john.doe@DB:5432/shop?sslmode=require&options=-c%20work_mem%3D8MB',
    'host=db dbname=shop',
  ].map((text) => nameOf(parse(text)));
  expect(new Set(names)).toEqual(new Set(['postgres://db:5432/shop']));
  expect(nameOf(parse('postgres://a,b/d'))).toBe(nameOf(parse('postgres://b,a/d')));
  expect(nameOf(parse('postgres://a/d?schema=x'))).toBe(nameOf(parse('postgres://a/d?options=--search_path=x')));
});

test('databases and search paths differ in name, and a URL leads back to each', () => {
  const addresses = [
    ...['db/shop', 'db/Shop', 'db:1/shop', '[::1]/shop', '%2Frun/shop', 'db/shop?hostaddr=127.0.0.1'],
    ...['db/shop?schema=a', 'db/shop?schema=A', 'db/shop?options=-csearch_path=b', 'db/shop?options=endpoint=one'],
    ...['postgres.aaaaaaaaaaaaaaaaaaaa@db/shop', 'postgres.bbbbbbbbbbbbbbbbbbbb@db/shop'],
  ].map((text) => parse(`postgres://${text}`));
  const names = addresses.map(nameOf);
  expect(new Set(names).size).toBe(names.length);
  expect(addresses.map((address) => nameOf(parse(urlOf(address))))).toEqual(names);
});

test('a password file has escapes, and localhost stands for the usual socket', () => {
  const file = join(scratchFolder(), 'passwords');
  writeFileSync(file, 'localhost:5432:d:a\\\\:p\\:w\\\\\r\n\\:\\:1:*:*:*:six\n', { mode: 0o600 });
  expect(passwordIn(file, { host: defaultHost(), port: '5432', dbname: 'd', user: 'a\\' })).toBe('p:w\\');
  expect(passwordIn(file, { host: '::1', port: '1', dbname: 'd', user: 'a' })).toBe('six');
});

test('an unknown host is named', () => {
  const cause = Object.assign(new Error('getaddrinfo ENOTFOUND db'), { code: 'ENOTFOUND' });
  expect(cannotConnect(parse('postgres://db/d'), cause).message).toContain('The host db was not found. Check');
});
