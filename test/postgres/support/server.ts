import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The folder of PostgreSQL's programs. SPOTTER_POSTGRES chooses another version. */
export const programs =
  process.env.SPOTTER_POSTGRES ?? execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim();
export const adminPassword = 'dummy-admin-password';

/** PostgreSQL refuses to run as root. */
const account = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A real server on loopback, which plays the user's. `settings` are lines of postgresql.conf. */
export async function startServer({ bin = programs, settings = '', beforeStart = (_data: string) => undefined } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'spotter-test-pg-'));
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  writeFileSync(passwordFile, adminPassword);
  if (account) chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder };
  const initial = [
    '-D',
    data,
    '-U',
    'admin',
    '--pwfile',
    passwordFile,
    '-A',
    'scram-sha-256',
    '-E',
    'UTF8',
    '--locale=C.UTF-8',
    '-N',
  ];
  execFileSync(join(bin, 'initdb'), initial, { ...options, stdio: 'pipe' });
  const port = await freePort();
  appendFileSync(
    join(data, 'postgresql.conf'),
    `port = ${port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '${folder}'\nfsync = off\nlc_messages = 'C'\n${settings}\n`,
  );
  beforeStart(data);

  let running: { child: ChildProcess; ended: Promise<void> };
  const start = () =>
    new Promise<void>((resolve, reject) => {
      const child = spawn(join(bin, 'postgres'), ['-D', data], { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      let log = '';
      running = { child, ended: once(child, 'close').then(() => reject(new Error(log))) };
      child.stderr.on('data', (text) => {
        log = (log + text).slice(-4000);
        if (/ready to accept (read.only )?connections/.test(log)) resolve();
      });
    });
  /** At once, as in a crash. */
  const stop = async () => {
    running.child.kill('SIGQUIT');
    await running.ended;
  };
  await start();
  return {
    folder,
    port,
    adminUrl: `postgres://admin:${adminPassword}@127.0.0.1:${port}/postgres`,
    start,
    stop,
    async remove() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
