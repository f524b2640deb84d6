import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { scratchFolder } from '../../support/files';
import { adminUrl, createDatabase, password, plainly } from '../support/databases';
import { database, jobOf, select, sourceAt } from '../support/engine';
import { freePort } from '../support/server';
import { patiently, stubborn } from './support';

beforeEach(({ skip }) => skip(Boolean(spawnSync('pgbouncer', ['--version']).error), 'PgBouncer is not installed.'));

/** One process of the server's serves all clients in turn, so whatever Spotter leaves in it reaches the next. */
async function behindPooler(script: string) {
  const [user, folder, port] = [await createDatabase(script), scratchFolder(), await freePort()];
  writeFileSync(join(folder, 'users'), `"${user.name}" "${password}"\n`);
  writeFileSync(
    join(folder, 'pgbouncer.ini'),
    [
      `[databases]\n* = host=127.0.0.1 port=${new URL(adminUrl).port}`,
      `[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =`,
      'auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n',
    ].join('\n'),
  );
  chmodSync(folder, 0o755);
  const account = process.getuid?.() === 0 && { uid: 65534, gid: 65534 };
  const child = spawn('pgbouncer', ['pgbouncer.ini'], { cwd: folder, stdio: 'ignore', ...account });
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  await user.sql(`ALTER DATABASE ${user.name} SET bytea_output = escape`);
  const url = Object.assign(new URL(user.url), { port }).href;
  await expect.poll(() => plainly(url, 'SELECT 1'), patiently).toEqual([['1']]);
  const state = dataOn(await database.takeSnapshot(sourceAt(`${url}?schema=shop&pgbouncer=true`), { need: 'reading' }));
  return { user, url, state };
}

test("behind a pooler Spotter's settings hold for its reads, and never reach the user's application", async () => {
  const { url, state } = await behindPooler(`CREATE SCHEMA shop; CREATE TABLE shop.item AS SELECT 'a'::bytea AS code`);
  const settings = `SELECT name, setting FROM pg_settings WHERE source = 'session' AND name <> 'application_name'`;
  const before = await plainly(url, settings);
  expect(await select(state, 'SELECT code FROM item')).toEqual([[{ blob: btoa('a') }]]);
  expect(await plainly(url, settings)).toEqual(before);
  expect(await plainly(url, 'SELECT code FROM shop.item')).toEqual([['a']]);
});

test.for(['pg_sleep(600)', 'stubborn()'])('a Stop gets through a pooler to %s', async (call) => {
  const { user, state } = await behindPooler(
    `CREATE SCHEMA shop; CREATE FUNCTION shop.stubborn() RETURNS void LANGUAGE plpgsql AS ${stubborn.slice('DO '.length)}`,
  );
  const sleeping = () =>
    plainly(adminUrl, `SELECT 1 FROM pg_stat_activity WHERE datname = '${user.name}' AND wait_event = 'PgSleep'`);
  const stop = new AbortController();
  const running = database.run(state, jobOf(`SELECT ${call}`, { readOnly: true }), {
    seconds: 600,
    signal: stop.signal,
  });
  await expect.poll(sleeping, patiently).toHaveLength(1);
  stop.abort();
  expect(await running).toEqual({ kind: 'cancelled' });
  await expect.poll(sleeping, patiently).toEqual([]);
  expect(await select(state, 'SELECT 1')).toEqual([[1]]);
});
