import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../../src/data/postgres/connection/session';
import {
  gone,
  homeOf,
  isRoot,
  keptName,
  living,
  major,
  on,
  processesOf,
  projectFolder,
  serversOf,
  soon,
} from './support';

async function withCopy(options = {}) {
  const folder = join(projectFolder(), 'images');
  const [servers, name] = [serversOf(folder, options), keptName(folder)];
  const server = await servers.open({ major });
  await server.create(name);
  await on(server.addressOf(name), 'SET synchronous_commit = on; CREATE TABLE note AS SELECT 1 AS n');
  return { folder, servers, server, name };
}

test('the server is closed to others, and its copies have an owner with few rights', async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const variable of ['PGDATA', 'PGPORT', 'PGOPTIONS', 'PGCLIENTENCODING', 'PGTZ']) vi.stubEnv(variable, 'wrong');
  const folder = projectFolder();
  const server = await serversOf(folder).open({ major });
  await server.create('draft');
  vi.unstubAllEnvs();
  const address = server.addressOf('draft');
  expect(
    await on(
      address,
      `SET session_replication_role = replica;
      SELECT rolsuper, rolcreatedb, rolcreaterole, current_setting('listen_addresses'), current_setting('fsync'), upper('ñ')
      FROM pg_roles WHERE rolname = current_user`,
    ),
  ).toEqual([['f', 'f', 'f', '127.0.0.1', 'on', 'Ñ']]);
  const admin = server.adminAddressOf('draft');
  expect(await on(admin, 'SELECT DISTINCT auth_method FROM pg_hba_file_rules')).toEqual([['scram-sha-256']]);
  await expect(on({ ...admin, password: address.password }, 'SELECT')).rejects.toThrow(
    'password authentication failed',
  );
  for (const file of [join(homeOf(folder), 'password'), join(homeOf(folder), 'data'), join(folder, 'servers')])
    expect(statSync(file).mode & 0o077).toBe(0);
});

test('those who start at once share one server, which stops with the last of them', async () => {
  const folder = projectFolder();
  const all = [serversOf(folder), serversOf(folder), serversOf(folder)];
  const opened = await Promise.all(all.map((servers) => servers.open({ major })));
  expect(new Set(opened.map((server) => server.addressOf('x').port)).size).toBe(1);
  const running = processesOf(folder);

  const release = await opened[0].claim('x');
  expect([await opened[0].claim('x'), await opened[1].claim('x')]).toEqual([undefined, undefined]);
  await release();
  expect(await opened[1].claim('x')).toBeDefined();
  await Promise.all([all[0].dispose(), all[1].dispose()]);
  await expect.poll(() => opened[2].claim('x'), soon).toBeDefined();

  // One who comes while it stops gets the next.
  const [, late] = await Promise.all([all[2].dispose(), serversOf(folder).open({ major })]);
  expect(await late.list()).toEqual([]);
  expect(running.all.length).toBeGreaterThan(3);
});

test('whatever is killed, the step fails clearly and the next finds its rows', async () => {
  const { folder, servers, server, name } = await withCopy();
  await server.claim('mine');
  const victims = [
    ({ server }) => [server],
    (_, backend) => [backend],
    ({ keeper }) => [keeper],
    ({ watchdog, keeper }) => [watchdog, keeper],
  ];
  for (const [round, victim] of victims.entries()) {
    const session = await Session.open(server.addressOf(name));
    const running = processesOf(folder);
    const backend = Number((await session.query('SELECT pg_backend_pid()')).rows[0][0]);
    const step = session.query('SELECT pg_sleep(600)').catch((error) => error.message);
    for (const pid of victim(running, backend)) process.kill(pid, 'SIGKILL');
    // With nobody left to stop it, the server runs until the next start finds it.
    if (round === 3) await gone([running.keeper]).then(() => serversOf(folder).open({ major }));
    expect(await step).toContain("Spotter's own PostgreSQL server, which holds the copy, has stopped");
    await gone(running.all);
    await expect.poll(() => server.link.isOpen, soon).toBe(false);
    await servers.open({ major });
    expect(await on(server.addressOf(name), 'SELECT n FROM note')).toEqual([['1']]);
  }
  expect(await (await serversOf(folder).open({ major })).claim('mine')).toBeUndefined();
});

test('an idle process lets the server go, unless it has a claim', async () => {
  const folder = projectFolder();
  const servers = serversOf(folder, { idleMs: 200 });
  const server = await servers.open({ major });
  const release = await server.claim('x');
  const running = processesOf(folder);
  // Longer than the idle time, and unknown to the server's link.
  await on({ ...server.adminAddressOf('x'), dbname: 'postgres' }, 'SELECT pg_sleep(0.6)');
  expect(living([running.server])).toHaveLength(1);
  await release();
  await gone(running.all);
  expect(await server.list()).toEqual([]);
});

test("a copied folder neither shares nor harms the original's server, and a moved one keeps its copies", async () => {
  const { folder, servers, server, name } = await withCopy();
  cpSync(folder, `${folder} copy`, { recursive: true });
  const others = serversOf(`${folder} copy`);
  const other = await others.open({ major });
  expect(other.addressOf(name).port).not.toBe(server.addressOf(name).port);
  // Its files were copied from under a running server, so they are not trusted.
  expect(await other.list()).toEqual([]);
  expect(await others.prune()).toMatchObject({ warnings: [] });
  expect(await on(server.addressOf(name), 'SELECT n FROM note')).toEqual([['1']]);

  await servers.dispose();
  renameSync(folder, `${folder} moved`);
  await others.prune();
  const moved = await serversOf(`${folder} moved`).open({ major });
  expect(await on(moved.addressOf(name), 'SELECT n FROM note')).toEqual([['1']]);
});

test('a folder that is deleted under its server leaves nothing running or on disk', async () => {
  const { folder } = await withCopy();
  const [home, running] = [homeOf(folder), processesOf(folder)];
  const { socket } = JSON.parse(
    readFileSync(join(folder, 'servers', `${major}${isRoot ? '-root' : ''}`, 'keeper.json'), 'utf8'),
  );
  rmSync(folder, { recursive: true, maxRetries: 5 });
  await gone(running.all);
  expect([home, folder, socket].filter(existsSync)).toEqual([]);
});

test('a first start that is cut short leaves nothing half-made', async () => {
  const folder = projectFolder();
  const servers = serversOf(folder);
  const opening = servers.open({ major }).catch((error) => error);
  await expect.poll(() => readdirSync(homeOf(folder)), { ...soon, interval: 5 }).toContain('password');
  await servers.dispose();
  await opening;
  expect(readdirSync(homeOf(folder))).not.toContain('draft');

  // What a power cut leaves.
  rmSync(join(homeOf(folder), 'data'), { recursive: true, force: true });
  mkdirSync(join(homeOf(folder), 'draft'));
  writeFileSync(join(homeOf(folder), 'draft', 'PG_VERSION'), '');
  expect(await (await serversOf(folder).open({ major })).list()).toEqual([]);
});

test('damaged files give a message, and prune deletes them without a start', async () => {
  const { folder, servers } = await withCopy();
  await servers.dispose();
  const home = homeOf(folder);
  writeFileSync(join(home, 'data', 'global', 'pg_control'), Buffer.alloc(8192));
  await expect(serversOf(folder).open({ major })).rejects.toThrow(/did not start \(FATAL: .*If its files are damaged/);
  rmSync(join(folder, `${'a'.repeat(64)}.postgres.json`));
  expect(await serversOf(folder).prune()).toMatchObject({ servers: expect.toSatisfy((n) => n > 0), warnings: [] });
  expect(existsSync(home)).toBe(false);
});
