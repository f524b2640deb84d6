import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, chownSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { environmentFor, parseAddress, urlOf } from '../../../src/data/postgres/connection/address';
import { Session } from '../../../src/data/postgres/connection/session';
import { adminUrl, password, plainly } from '../support/databases';
import { freePort, programs, startServer } from '../support/server';
import { firstValue, patiently } from './support';

const folder = mkdtempSync(join(tmpdir(), 'spotter-tls-'));
const file = (name: string) => join(folder, name);

function certify(name: string, subject: string, ...more: string[]) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const request = ['req', '-x509', '-days', '2', '-subj', `/CN=${subject}`, '-out', `${name}.crt`];
  execFileSync('openssl', [...request, ...key, ...more], { cwd: folder, stdio: 'pipe' });
}
const signed = ['-CA', 'root.crt', '-CAkey', 'root.key', '-addext', 'basicConstraints=CA:FALSE'];
certify('root', 'Test root');
certify('other', 'Another root');
certify('server', 'db.test', ...signed, '-addext', 'subjectAltName=DNS:db.test');
certify('client', 'by_cert', ...signed);
execFileSync('openssl', ['ec', '-in', 'client.key', '-aes128', '-passout', 'pass:dummy', '-out', 'locked.key'], {
  cwd: folder,
  stdio: 'pipe',
});

/** A folder with these files, which only their owner can read. */
function home(name: string, files: Record<string, string>, mode = 0o600) {
  mkdirSync(file(`${name}/.postgresql`), { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    if (path.startsWith('.postgresql/')) copyFileSync(file(content), file(`${name}/${path}`));
    else writeFileSync(file(`${name}/${path}`), content);
    chmodSync(file(`${name}/${path}`), mode);
  }
  return file(name);
}

const server = await startServer({
  settings: `ssl = on\nssl_ca_file = 'root.crt'`,
  beforeStart(data) {
    for (const name of ['server.crt', 'server.key', 'root.crt']) {
      copyFileSync(file(name), join(data, name));
      chownSync(join(data, name), statSync(data).uid, statSync(data).gid);
    }
    writeFileSync(
      join(data, 'pg_hba.conf'),
      `local all all scram-sha-256
      hostssl all by_cert 127.0.0.1/32 cert
      hostssl all only_tls 127.0.0.1/32 scram-sha-256
      hostnossl all no_tls 127.0.0.1/32 scram-sha-256
      host all trusted 127.0.0.1/32 trust
      host all in_clear 127.0.0.1/32 password
      host all ana,admin,ghost,limited 127.0.0.1/32 scram-sha-256`,
    );
  },
});
afterAll(async () => {
  await server.remove();
  rmSync(folder, { recursive: true });
});
afterEach(() => vi.unstubAllEnvs());
const roles = ['ana', 'by_cert', 'only_tls', 'no_tls', 'trusted', 'in_clear', 'limited'];
await plainly(server.adminUrl, roles.map((role) => `CREATE ROLE ${role} LOGIN PASSWORD '${password}'`).join(';'));
await plainly(server.adminUrl, 'ALTER ROLE limited CONNECTION LIMIT 0');
for (const name of ['ana', '"año 1"']) await plainly(server.adminUrl, `CREATE DATABASE ${name}`);

const { port } = server;
const closed = await freePort();
const secret = encodeURIComponent(password);
const at = `127.0.0.1:${port}`;
const url = (query = '', user = 'ana') => `postgres://${user}:${secret}@${at}/postgres?${query}`;
const named = (query: string) => `postgres://ana:${secret}@db.test:${port}/postgres?hostaddr=127.0.0.1&${query}`;
const bare = `postgres://ana@${at}/postgres`;
const [root, other] = [file('root.crt'), file('other.crt')];
const client = `sslcert=${file('client.crt')}&sslkey=${file('client.key')}`;
const passwords = `# mine\nother:*:*:*:no\n127.0.0.1:${port}:*:ana:${password}\n*:*:*:*:later\n`;
const homes = {
  empty: home('empty', {}),
  passwords: home('passwords', { '.pgpass': passwords }),
  open: home('open', { '.pgpass': passwords, '.postgresql/postgresql.key': 'client.key' }, 0o644),
  perServer: home('per-server', { '.pgpass': `*:${closed}:*:*:no\n${passwords}` }),
  service: home('service', {
    '.pg_service.conf': `[a]\nport=${closed}\n\n[app]\n# mine\nhost=127.0.0.1\nport=${port}\nuser=ana\npassword=${password}\ndbname=año 1\n[b]\nuser=b\n`,
  }),
  root: home('root', { '.postgresql/root.crt': 'root.crt' }),
  other: home('other', { '.postgresql/root.crt': 'other.crt' }),
  client: home('client', { '.postgresql/postgresql.crt': 'client.crt', '.postgresql/postgresql.key': 'client.key' }),
};

const facts = `SELECT concat_ws('|', current_user, current_database(), CASE WHEN ssl THEN 'tls' ELSE 'plain' END,
  inet_server_port(), current_setting('search_path'), current_setting('TimeZone'),
  nullif(nullif(current_setting('application_name'), 'psql'), 'spotter')) FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;

async function byPsql(address: string | undefined, env: NodeJS.ProcessEnv) {
  const parameters = ['-XAtwc', facts, ...(address ? ['-d', address] : [])];
  return promisify(execFile)(join(programs, 'psql'), parameters, { env }).then(
    ({ stdout }) => stdout.trim(),
    () => 'refused',
  );
}

async function bySpotter(text: string, environment: NodeJS.ProcessEnv = { HOME: homes.empty }) {
  const session = await Session.open(parseAddress(text, { environment }));
  return firstValue(session, facts).finally(() => session.close());
}

type Row = [name: string, address: string, expected: string | RegExp, variables?: Record<string, string>];

test.for<Row>([
  ['a URL, with TLS by default', url(), 'ana|postgres|tls'],
  ['an escaped database', `postgresql://ana:${secret}@${at}/a%C3%B1o%201`, 'ana|año 1'],
  ["the user's name for the database", `postgres://ana:${secret}@${at}`, 'ana|ana'],
  ['all in the query', `postgres://?host=127.0.0.1&port=${port}&user=ana&password=${secret}`, 'ana|ana|tls'],
  [
    'a socket as the host',
    `postgres://ana:${secret}@${encodeURIComponent(server.folder)}:${port}?sslmode=require`,
    'plain',
  ],
  ['a socket in the query', `postgres://ana:${secret}@/postgres?host=${server.folder}&port=${port}`, 'plain'],
  ['an IPv6 address', `postgres://ana:${secret}@[::ffff:127.0.0.1]:${port}/postgres`, 'ana|postgres'],
  ['the second of two hosts', `postgres://ana:${secret}@127.0.0.1:${closed},${at}/postgres`, `|${port}|`],
  ['keywords', `host = 127.0.0.1 port=${port} user=ana password='${password}' dbname=año\\ 1`, 'ana|año 1'],
  ['options', url('options=-c%20search_path%3Da,b&application_name=mine'), /\|a,b\|.*\|mine$/],
  [
    'the variables',
    'postgres://',
    'ana|año 1|plain',
    {
      PGHOST: '127.0.0.1',
      PGPORT: `${port}`,
      PGUSER: 'ana',
      PGPASSWORD: password,
      PGDATABASE: 'año 1',
      PGSSLMODE: 'disable',
    },
  ],
  ['PGHOSTADDR', `user=trusted port=${port} dbname=ana`, 'trusted|ana', { PGHOSTADDR: '127.0.0.1' }],
  [
    'the settings in variables',
    url(),
    '|x|Asia/Tokyo|mine',
    { PGOPTIONS: '-c search_path=x', PGTZ: 'Asia/Tokyo', PGAPPNAME: 'mine' },
  ],
  [
    'the URL before the variables',
    url('sslmode=require'),
    'ana|postgres|tls',
    { PGUSER: 'b', PGPASSWORD: 'b', PGSSLMODE: 'disable' },
  ],
  ['~/.pgpass', bare, 'ana', { HOME: homes.passwords }],
  ['PGPASSFILE', bare, 'ana', { PGPASSFILE: join(homes.passwords, '.pgpass') }],
  ['a password for each server', `postgres://ana@127.0.0.1:${closed},${at}/ana`, 'ana', { HOME: homes.perServer }],
  ['a service', 'service=app', 'ana|año 1', { HOME: homes.service, PGUSER: 'b' }],
  ['PGSERVICE', 'dbname=ana', 'ana|ana', { PGSERVICE: 'app', PGSERVICEFILE: join(homes.service, '.pg_service.conf') }],
  ['a primary', url('target_session_attrs=read-write'), 'ana'],
  ['a standby if there is one', url('target_session_attrs=prefer-standby'), 'ana'],
  ['allow', url('sslmode=allow'), 'plain'],
  ['allow, where TLS is needed', url('sslmode=allow', 'only_tls'), '|tls'],
  ['prefer, where TLS is barred', url('', 'no_tls'), 'plain'],
  ['prefer, with a root that does not match', url(), 'plain', { HOME: homes.other }],
  ['prefer, on a server without TLS', adminUrl, 'plain'],
  ['require, with no root', url('sslmode=require'), '|tls'],
  ['ssl=true', url('ssl=true'), '|tls', { PGSSLMODE: 'disable' }],
  ['verify-ca, by another name', url(`sslmode=verify-ca&sslrootcert=${root}`), '|tls'],
  ['verify-full', named('sslmode=verify-full'), '|tls', { PGSSLROOTCERT: root }],
  ['verify-full, with the root at home', named('sslmode=verify-full'), '|tls', { HOME: homes.root }],
  ["a client's certificate", url(client, 'by_cert'), 'by_cert'],
  ["a client's certificate at home", url('', 'by_cert'), 'by_cert', { HOME: homes.client }],
  ['channel binding', url('channel_binding=require'), '|tls'],
])('connects as psql does: %s', async ([, text, expected, variables]) => {
  const environment = { HOME: homes.empty, ...variables };
  const reached = await bySpotter(text, environment);
  expect(reached).toMatch(expected);
  expect(await byPsql(text, environment)).toBe(reached);
  const address = parseAddress(text, { environment });
  vi.stubEnv('HOME', homes.other);
  vi.stubEnv('PGOPTIONS', '-c search_path=stray');
  expect(await byPsql(undefined, environmentFor(address))).toBe(reached);
  expect(await byPsql(urlOf(address), { HOME: homes.empty })).toBe(reached);
});

test.for<Row>([
  ['a server that is down', `postgres://ana:${secret}@127.0.0.1:${closed}`, 'No server is listening'],
  ['a wrong password', `postgres://ana:x${secret}@${at}`, 'refused the password of ana'],
  ['no password', bare, 'asks for the password of ana'],
  ['a password file that others can read', bare, 'asks for the password', { HOME: homes.open }],
  ['no such role', url('', 'ghost'), 'has no such role'],
  ['no such database', url('dbname=gone'), 'no database named gone'],
  ['no line in pg_hba.conf', url('sslmode=disable', 'only_tls'), 'no pg_hba.conf entry'],
  ['too many connections', url('', 'limited'), 'too many connections'],
  ['no such service', url('service=gone'), 'The service "gone" is not in', { PGSYSCONFDIR: folder }],
  ['no standby', url('target_session_attrs=standby'), 'It is not standby'],
  ['a wrong setting', url('options=-c%20nothing%3D1'), 'unrecognized configuration parameter'],
  ['a misspelt option', url('sslmod=require'), 'does not know the connection option "sslmod"'],
  ['a misspelt mode', url('sslmode=required'), 'sslmode has a wrong value'],
  ['a server without TLS', `${adminUrl}?sslmode=require`, 'The server has no TLS'],
  ['require, with a root that does not match', url('sslmode=require'), 'not trusted', { HOME: homes.other }],
  ['verify-ca, with no root', url('sslmode=verify-ca'), 'needs a root certificate'],
  ['verify-ca, with another root', url(`sslmode=verify-ca&sslrootcert=${other}`), 'not trusted'],
  ['verify-full, by another name', url(`sslmode=verify-full&sslrootcert=${root}`), 'is not for 127.0.0.1'],
  ["the system's roots", named('sslmode=verify-full&sslrootcert=system'), 'not trusted'],
  ["no client's certificate", url('', 'by_cert'), 'requires a valid client certificate'],
  [
    'a key that others can read',
    url(`${client}&sslkey=${homes.open}/.postgresql/postgresql.key`, 'by_cert'),
    'chmod 600',
  ],
  ['channel binding without TLS', url('sslmode=disable'), 'channel_binding', { PGCHANNELBINDING: 'require' }],
  ['channel binding with a password in the clear', url('channel_binding=require', 'in_clear'), 'channel_binding'],
  ['channel binding with no password', url('channel_binding=require', 'trusted'), 'channel_binding'],
])('fails as psql does, and says why: %s', async ([, text, expected, variables]) => {
  const environment = { HOME: homes.empty, ...variables };
  const error = await bySpotter(text, environment).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(expected);
  expect(error.message).not.toMatch(/dummy|w0rd/);
  expect(await byPsql(text, environment)).toBe('refused');
});

test("the system's roots are those that OpenSSL is told of, for PostgreSQL's programs too", async () => {
  const environment = { HOME: homes.empty, SSL_CERT_FILE: root };
  const reached = await bySpotter(named('sslrootcert=system'), environment);
  expect(await byPsql(undefined, environmentFor(parseAddress(named('sslrootcert=system'), { environment })))).toBe(
    reached,
  );
  await expect(bySpotter(url('sslrootcert=system'), environment)).rejects.toThrow('is not for 127.0.0.1');
});

test("a key with a passphrase connects, and is refused to PostgreSQL's programs", async () => {
  const text = url(`${client}&sslkey=${file('locked.key')}&sslpassword=dummy`, 'by_cert');
  expect(await bySpotter(text)).toContain('by_cert');
  expect(() => environmentFor(parseAddress(text))).toThrow('sslpassword');
});

test("an ORM's URL works, and its schema is the search path", async () => {
  const text = url('schema=My%20Shop&connection_limit=5&pgbouncer=true').replace('postgres:', 'postgresql+asyncpg:');
  expect(await bySpotter(text)).toContain('|"My Shop"|');
  expect(await byPsql(urlOf(parseAddress(text)), { HOME: homes.empty })).toBe(await bySpotter(text));
});

test("an address that is built by hand takes nothing from the user's variables or files", async () => {
  const stray = { PGSSLMODE: 'verify-full', PGOPTIONS: '-c search_path=stray', PGAPPNAME: 'stray', PGTZ: 'Asia/Tokyo' };
  const more = { PGSSLNEGOTIATION: 'direct', PGREPLICATION: 'true', PGPASSWORD: password, HOME: homes.passwords };
  for (const [name, value] of Object.entries({ ...stray, ...more })) vi.stubEnv(name, value);
  const address = { host: '127.0.0.1', port: `${port}`, dbname: 'ana', user: 'ana', sslmode: 'disable' };
  const session = await Session.open({ ...address, password });
  const reached = await firstValue(session, facts).finally(() => session.close());
  expect(reached).not.toMatch(/stray|Tokyo/);
  expect(await byPsql(undefined, environmentFor({ ...address, password }))).toBe(reached);
  await expect(Session.open(address)).rejects.toThrow('asks for the password');
  expect(await byPsql(undefined, environmentFor(address))).toBe('refused');
});

test('a statement on a TLS connection is cancelled, also when the role has no connection to spare', async () => {
  await plainly(server.adminUrl, 'ALTER ROLE only_tls CONNECTION LIMIT 1');
  const ours = `SELECT wait_event FROM pg_stat_activity WHERE usename = 'only_tls'`;
  await expect.poll(() => plainly(server.adminUrl, ours), patiently).toEqual([]);
  const session = await Session.open(parseAddress(url(`sslmode=verify-ca&sslrootcert=${root}`, 'only_tls')));
  await session.batch('SET client_connection_check_interval = 0');
  const stop = new AbortController();
  const asked = session.within({ signal: stop.signal }, () => session.query('SELECT pg_sleep(600)'));
  await expect.poll(() => plainly(server.adminUrl, ours), patiently).toEqual([['PgSleep']]);
  stop.abort();
  await expect(asked).rejects.toMatchObject({ reason: 'cancelled' });
  await expect.poll(() => plainly(server.adminUrl, ours), patiently).toEqual([]);
});
