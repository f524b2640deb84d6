import { spawn } from 'node:child_process';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { dist, scratchFolder } from '../../support/files';
import { writePostgresAgent } from '../support/agents';
import { adminUrl, createDatabase, createScratchRole, plainly } from '../support/databases';
import { database, scratch, select, sourceAt } from '../support/engine';
import { startServer } from '../support/server';
import { otherEngine } from './support';

/** In a copy, its rows wait at the gate for as long as a role named like the source's, with `_gate`, exists. */
async function gated(server = adminUrl, copyServer = adminUrl) {
  const user = await createDatabase('', server);
  const gate = `${user.name}_gate`;
  await user.sql(`
    CREATE FUNCTION gate() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
      WHILE current_user <> '${user.name}' AND EXISTS (SELECT FROM pg_roles WHERE rolname = '${gate}') LOOP
        PERFORM set_config('application_name', '${gate}', true), pg_sleep(0.02);
      END LOOP;
      RETURN true;
    END $$;
    CREATE TABLE a (n int CHECK (gate())); INSERT INTO a VALUES (1);
    CREATE TABLE b AS SELECT repeat('x', 100) AS pad FROM generate_series(1, 100000); CREATE TABLE c AS SELECT 1 AS n`);
  await plainly(copyServer, `CREATE ROLE ${gate}`);
  const count = async (url: string, condition: string) =>
    Number(await plainly(url, `SELECT count(*) FROM pg_stat_activity WHERE ${condition}`));
  const eventually = (read: () => Promise<number>) => expect.poll(read, { timeout: 120_000 });
  return {
    user,
    source: sourceAt(user.url),
    reached: () => eventually(() => count(copyServer, `application_name = '${gate}'`)).toBe(1),
    open: () => plainly(copyServer, `DROP ROLE ${gate}`),
    sourceIsLetGo: () => eventually(() => count(server, `usename = '${user.name}' AND state <> 'idle'`)).toBe(0),
  };
}

const failureOf = (taking: Promise<unknown>) => taking.catch((error) => error);

test('a copy is of one moment, blocks no writer, and has a fingerprint no newer than its rows', async () => {
  const { user, source, reached, open } = await gated();
  const taking = database.takeSnapshot(source);
  await reached();
  await user.sql('UPDATE a SET n = 2; UPDATE c SET n = 2');
  await open();
  const taken = await taking;
  expect(await select(dataOn(taken), 'SELECT * FROM a, c')).toEqual([[1, 1]]);
  expect(await database.hasChanged(source, taken)).toBe(true);
});

test('cancelling, or closing the engine, ends the programs and drops the database', async () => {
  const { source, reached, sourceIsLetGo } = await gated();
  const [before, cancel, engine] = [await scratch.databases(), new AbortController(), otherEngine()];
  for (const [signal, stop] of [
    [cancel.signal, () => cancel.abort()],
    [undefined, () => engine.dispose()],
  ] as const) {
    const failure = failureOf(engine.takeSnapshot(source, { signal }));
    await reached();
    await stop();
    expect(await failure).toMatchObject({ reason: 'cancelled' });
    expect(await scratch.databases()).toEqual(before);
    await sourceIsLetGo();
  }
});

test('a copy gives way to a migration, and does not wait for ever on one', async () => {
  const { user, source, reached } = await gated();
  const failure = failureOf(database.takeSnapshot(source));
  await reached();
  const migration = new pg.Client(user.url).on('error', () => undefined);
  await migration.connect();
  onTestFinished(() => migration.end());
  await migration.query('BEGIN; ALTER TABLE c ADD note text');
  expect((await failure).message).toContain('waiting to change public.c');
  const [fingerprint, locked] = await Promise.all([
    database.fingerprint(source),
    failureOf(database.takeSnapshot(source)),
  ]);
  expect([fingerprint, locked.message]).toEqual([undefined, expect.stringContaining('has locked c,')]);
});

test('the programs end when Spotter is killed', async () => {
  const [{ user, reached, sourceIsLetGo }, folder, role] = [await gated(), scratchFolder(), await createScratchRole()];
  onTestFinished(() => role.dropAll());
  const file = writePostgresAgent(folder, { tools: [{ name: 'clear', description: 'Clears.', sql: 'DELETE FROM c' }] });
  const env = { ...process.env, DATABASE_URL: user.url, SCRATCH_URL: role.url };
  const child = spawn(process.execPath, [join(dist, 'cli.js'), 'call', file, 'clear', '--approve'], {
    env,
    stdio: 'ignore',
  });
  await reached();
  child.kill('SIGKILL');
  await sourceIsLetGo();
});

test('a source or a server for copies that dies is reported, and the next copy works', async () => {
  const server = await startServer();
  onTestFinished(() => server.remove());
  const before = await scratch.databases();
  const there = await gated(server.adminUrl);
  const lostSource = failureOf(database.takeSnapshot(there.source));
  await there.reached();
  await server.stop();
  expect((await lostSource).message).toContain('Check that the server is running');
  expect(await scratch.databases()).toEqual(before);

  await server.start();
  process.env.DYING_SCRATCH_URL = (await createScratchRole(server.adminUrl)).url;
  const here = await gated(adminUrl, server.adminUrl);
  const source = { ...here.source, scratchUrlEnv: 'DYING_SCRATCH_URL' };
  const lostCopy = failureOf(database.takeSnapshot(source));
  await here.reached();
  await server.stop();
  expect((await lostCopy).message).toContain('Check that the server is running');
  await here.sourceIsLetGo();
  await server.start();
  await here.open();
  expect(await select(dataOn(await database.takeSnapshot(source)), 'TABLE c')).toEqual([[1]]);
});
