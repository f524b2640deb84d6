import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ownerOnly, ownerOnlyFolder } from '../../../../base/files/file-modes';
import { hasProcessGroups, killTreeWithParent, sendSignal } from '../../../../base/processes/kill-tree';
import { programIn } from '../programs/folders';
import { dataIn, draftIn, passwordIn, remove, removeData, serverAccount } from './home';
import type { KeeperTask } from './keeper-note';
import { pidFile, stopOrphan } from './orphan';
import { initdbOptions, serverEnvironment, settings } from './settings';

const patienceMs = 30_000;
/** The port was taken after it was chosen, or a process of a killed server has yet to end. */
const passingFault = /could not bind|is still in use|lock file .* already exists/;

interface Running {
  child: ChildProcess;
  /** Resolves to the end of its log. */
  ended: Promise<string>;
}

/** PostgreSQL's own processes for one home. Only the keeper has one. */
export class Cluster {
  private readonly account = serverAccount();
  private readonly data: string;
  private running: (Running & { isServer: boolean }) | undefined;
  private isStopping = false;

  constructor(
    private readonly task: KeeperTask,
    private readonly home: string,
  ) {
    this.data = dataIn(home);
  }

  async start(): Promise<{ port: number; ended: Promise<unknown> }> {
    const { id, isTemporary } = this.task;
    await stopOrphan(this.data);
    const lastUser = join(this.home, 'id');
    if ((await readFile(lastUser, 'utf8').catch(() => '')) !== id) {
      // Files that were copied from under a running server do not belong together.
      if (existsSync(pidFile(this.data))) await removeData(this.home);
      await writeFile(lastUser, id, { flush: true });
    }
    if (!existsSync(this.data) || !existsSync(passwordIn(this.home))) await this.initialize();
    // A folder that was copied may have lost its modes.
    await Promise.all([chmod(this.data, ownerOnlyFolder), chmod(passwordIn(this.home), ownerOnly)]);
    for (const began = Date.now(); ; await sleep(100)) {
      const port = await freePort();
      const options = Object.entries({ ...settings, port, fsync: !isTemporary }).map(
        ([name, value]) => `--${name}=${value}`,
      );
      const server = this.run('postgres', ['-D', this.data, ...options]);
      const log = await Promise.race([server.ended, readiness(server)]);
      if (log === undefined) return { port, ended: server.ended };
      if (!passingFault.test(log) || Date.now() - began > patienceMs) throw new Error(log);
    }
  }

  /** A clean stop saves the next start a recovery. */
  async stop(isClean: boolean): Promise<void> {
    this.isStopping = true;
    if (!this.running) return;
    const { child, ended, isServer } = this.running;
    const signal = (name: 'INT' | 'QUIT'): void => {
      if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
      if (hasProcessGroups) sendSignal(isServer ? child.pid : -child.pid, `SIG${name}`);
      else
        spawn(programIn(this.task.programs, 'pg_ctl'), ['kill', name, String(child.pid)]).on('error', () =>
          child.kill(),
        );
    };
    signal(isClean ? 'INT' : 'QUIT');
    const timer = setTimeout(signal, patienceMs, 'QUIT');
    await ended;
    clearTimeout(timer);
  }

  /** The data gets its name only once it is whole. */
  private async initialize(): Promise<void> {
    const [draft, password] = [draftIn(this.home), passwordIn(this.home)];
    await removeData(this.home);
    await remove(password);
    try {
      await writeFile(password, randomBytes(24).toString('hex'), { mode: ownerOnly, flush: true });
      await mkdir(draft, { mode: ownerOnlyFolder });
      if (this.account) for (const path of [draft, password]) await chown(path, this.account.uid, this.account.gid);
      const { child, ended } = this.run('initdb', ['-D', draft, `--pwfile=${password}`, ...initdbOptions(this.task)]);
      const log = await ended;
      if (child.exitCode !== 0) throw new Error(log);
      await rename(draft, this.data);
    } finally {
      await remove(draft);
    }
  }

  private run(program: 'initdb' | 'postgres', args: string[]): Running {
    if (this.isStopping) throw new Error('The server is stopping.');
    const child = spawn(programIn(this.task.programs, program), args, {
      ...this.account,
      cwd: this.home,
      env: serverEnvironment(),
      detached: hasProcessGroups,
      windowsHide: true,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    // On QUIT the server ends its own children, which each lead a process group.
    if (child.pid !== undefined) child.once('exit', killTreeWithParent(child.pid, 'QUIT'));
    let log = '';
    child.stderr.setEncoding('utf8').on('data', (text) => (log = (log + text).slice(-2000)));
    // A busy child of a killed server can hold the pipe open.
    child.once('exit', () => setTimeout(() => child.stderr.destroy(), 500));
    const ended = once(child, 'close').then(
      () => log,
      (error: Error) => error.message,
    );
    this.running = { child, ended, isServer: program === 'postgres' };
    return this.running;
  }
}

function readiness({ child }: Running): Promise<undefined> {
  let log = '';
  return new Promise((resolve) =>
    child.stderr?.on('data', (text) => {
      log = log.slice(-100) + text;
      if (log.includes('ready to accept connections')) resolve(undefined);
    }),
  );
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, settings.listen_addresses);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
