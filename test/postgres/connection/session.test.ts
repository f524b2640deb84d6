import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { parseAddress } from '../../../src/data/postgres/connection/address';
import { ConnectionLost, explained, isServerError } from '../../../src/data/postgres/connection/errors';
import { Session } from '../../../src/data/postgres/connection/session';
import { Sessions } from '../../../src/data/postgres/connection/sessions';
import { adminUrl, createDatabase, plainly } from '../support/databases';
import { startServer } from '../support/server';
import { firstValue, patiently, stubborn } from './support';

async function useSessions(script = 'CREATE TABLE note (id int)') {
  const [user, sessions] = [await createDatabase(script), new Sessions()];
  onTestFinished(() => sessions.dispose());
  const address = parseAddress(user.url);
  const ours = `FROM pg_stat_activity WHERE datname = '${user.name}' AND application_name = 'spotter'`;
  const states = async () =>
    (await plainly(adminUrl, `SELECT CASE state WHEN 'active' THEN wait_event ELSE state END ${ours}`)).flat();
  return {
    user,
    sessions,
    address,
    states,
    until: (...wanted: string[]) => expect.poll(states, patiently).toEqual(wanted),
    endAll: () => plainly(adminUrl, `SELECT pg_terminate_backend(pid, 20000) ${ours}`),
    ask: (sql: string, limits = {}) =>
      sessions
        .use(address, (session) => session.within(limits, () => firstValue(session, sql)))
        .catch((error) => error),
  };
}

test.for([
  ['a long statement', 'SELECT pg_sleep(600)'],
  ['a function that catches every cancel', stubborn],
  [
    'a function that catches it and returns',
    'DO $$ BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN END $$',
  ],
])('Stop ends %s on the server, and the next one runs', async ([, sql]) => {
  const { ask, until } = await useSessions();
  const stop = new AbortController();
  const asked = ask(sql, { signal: stop.signal });
  await until('PgSleep');
  stop.abort();
  expect(await asked).toMatchObject({ reason: 'cancelled' });
  await until();
  expect(await ask('SELECT 1')).toBe('1');
});

test('the server itself is told to end a stubborn statement, where it would not notice a lost client', async () => {
  const { ask, until } = await useSessions();
  const stop = new AbortController();
  await ask('SET client_connection_check_interval = 0');
  const asked = ask(stubborn, { signal: stop.signal });
  await until('PgSleep');
  stop.abort();
  await asked;
  await until();
});

test('the time limit ends a wait for a lock, and a limit longer than any timer is no limit', async () => {
  const { ask, address, until } = await useSessions();
  const holder = await Session.open({ ...address, application_name: 'other' });
  await holder.batch('BEGIN; LOCK note');
  expect(await ask('SELECT * FROM note', { seconds: 0.05 })).toMatchObject({ reason: 'timeout' });
  await until();
  const asked = ask('SELECT count(*) FROM note', { seconds: 1e9 });
  await until('relation');
  await holder.close();
  expect(await asked).toBe('0');
});

test('a server that has gone silent holds up neither a Stop nor a connection', async () => {
  const { address } = await useSessions();
  const sockets = [];
  let isSilent = false;
  const relay = createServer((near) => {
    const far = connect(Number(address.port), '127.0.0.1');
    sockets.push(near, far);
    near.on('data', (data) => isSilent || far.write(data)).on('error', () => undefined);
    far.on('data', (data) => near.write(data)).on('error', () => undefined);
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    relay.close();
  });
  const through = { ...address, port: String(relay.address().port) };
  const session = await Session.open(through);
  isSilent = true;
  await Promise.all([
    expect(session.within({ seconds: 0.01 }, () => session.query('SELECT 1'))).rejects.toMatchObject({
      reason: 'timeout',
    }),
    expect(Session.open({ ...through, connect_timeout: '1' })).rejects.toThrow('did not answer in 1 s'),
    expect(Session.open(through, AbortSignal.timeout(10))).rejects.toMatchObject({ reason: 'cancelled' }),
  ]);
});

test('a refused statement leaves the session in use, and a grant or a full disk can be put in words', async () => {
  const { ask, address } = await useSessions();
  const pid = await ask('SELECT pg_backend_pid()');
  const [refused, forbidden] = [await ask('SELECT 1 / 0'), await ask('SELECT * FROM pg_authid')];
  const full = await ask(`DO $$ BEGIN RAISE disk_full; END $$`);
  expect(isServerError(refused) && refused.code).toBe('22012');
  expect(explained(refused, address)).toBe(refused);
  expect(explained(forbidden, address).message).toMatch(/lacks a right .*pg_authid.*GRANT/);
  expect(explained(full, address).message).toMatch(/The disk of postgres:.* is full/);
  expect(await ask('SELECT pg_backend_pid()')).toBe(pid);
});

test('an idle session that the server has just ended is replaced unseen, with its settings', async () => {
  const { user, sessions, address, ask, endAll } = await useSessions();
  await user.sql(`ALTER DATABASE ${user.name} SET bytea_output = escape`);
  await ask('SELECT 1');
  const value = await sessions.use(address, async (session) => {
    await endAll();
    return firstValue(session, `SELECT 'a'::bytea`);
  });
  expect(value).toBe('\\x61');
  await endAll();
  expect(await ask('SELECT 2')).toBe('2');
});

test('a statement that the server ends half-way is not run again', async () => {
  const { ask, until, endAll } = await useSessions('CREATE SEQUENCE runs');
  await ask('SELECT 1');
  const asked = ask(`SELECT nextval('runs'), pg_sleep(600)`);
  await until('PgSleep');
  await endAll();
  expect(await asked).toBeInstanceOf(ConnectionLost);
  expect((await asked).message).toMatch(/was lost \(terminating connection due to administrator command\)/);
  expect(await ask('SELECT last_value FROM runs')).toBe('1');
});

test('an idle session ends by itself', async () => {
  const { ask, states, until } = await useSessions();
  await ask('SELECT 1');
  expect(await states()).not.toContain('active');
  await until();
});

test('an idle session keeps no process alive', async () => {
  const { sessions, address } = await useSessions();
  const sockets = () => process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length;
  const inUse = await sessions.use(address, async () => sockets());
  expect(sockets()).toBe(inUse - 1);
});

test('dispose stops the sessions that are in use', async () => {
  const { sessions, ask, until } = await useSessions();
  const asked = ask('SELECT pg_sleep(600)');
  await until('PgSleep');
  await sessions.dispose();
  expect(await asked).toMatchObject({ reason: 'cancelled' });
  await until();
  expect(await ask('SELECT 1')).toMatchObject({ reason: 'cancelled' });
});

test('a crash is a lost connection, then a server that is down, and a restart goes unseen', async () => {
  const [server, sessions] = [await startServer(), new Sessions()];
  onTestFinished(() => sessions.dispose().then(server.remove));
  const ask = (sql: string) =>
    sessions.use(parseAddress(server.adminUrl), (session) => firstValue(session, sql)).catch((error) => error);
  const asked = ask('SELECT pg_sleep(600)');
  await expect
    .poll(() => ask(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`), patiently)
    .toBe('1');
  await server.stop();
  expect(await asked).toBeInstanceOf(ConnectionLost);
  const down = await ask('SELECT 1');
  expect(down).toBeInstanceOf(UserError);
  expect(down.message).toContain('No server is listening there. Start it');
  await server.start();
  expect(await ask('SELECT 1')).toBe('1');
});
