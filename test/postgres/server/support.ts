import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { parseAddress, urlOf } from '../../../src/data/postgres/connection/address';
import { CopyServers, cleanUpAfter } from '../../../src/data/postgres/server/copy-servers';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { createDatabase, plainly } from '../support/databases';
import { programs } from '../support/server';

export const majorIn = (bin: string) => Number(/\) (\d+)/.exec(String(execFileSync(join(bin, 'psql'), ['-V'])))[1]);
export const major = majorIn(programs);
export const isRoot = process.getuid?.() === 0;
export const soon = { timeout: 120_000 };
export const on = (address, sql: string) => plainly(urlOf(address), sql);

/** Root's servers live outside the folder, and go after it. */
export function projectFolder() {
  onTestFinished(() => cleanUpAfter(''));
  return scratchFolder();
}

/** One process's view of a snapshot folder. Any variable names `scratchUrl`. */
export function serversOf(snapshotFolder: string, { scratchUrl = '', ...options } = {}) {
  const sources = { addressIn: async () => parseAddress(scratchUrl) };
  const servers = new CopyServers({ dist, snapshotFolder, agentFolder: dist, sources, ...options });
  onTestFinished(() => servers.dispose());
  return servers;
}

/** Gives a copy's name a manifest, so that clean-up leaves it. */
export function keptName(snapshotFolder: string, digit = 'a') {
  mkdirSync(snapshotFolder, { recursive: true });
  writeFileSync(join(snapshotFolder, `${digit.repeat(64)}.postgres.json`), '{}');
  return `c${digit.repeat(12)}`;
}

export function homeOf(snapshotFolder: string) {
  const servers = join(snapshotFolder, 'servers');
  const name = readdirSync(servers).find((each) => /^\d/.test(each));
  const folder = join(servers, name);
  return name.endsWith('-root') ? JSON.parse(readFileSync(join(folder, 'home.json'), 'utf8')).home : folder;
}

function processes() {
  const lines = String(execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,state=,args='])).split('\n');
  return lines.flatMap((line) => {
    const [, pid, parent, command] = /^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)/.exec(line) ?? [];
    return pid ? [{ pid: Number(pid), parent: Number(parent), command }] : [];
  });
}

/** The server of a snapshot folder that a test has started, with its keeper and the children of both. */
export function processesOf(snapshotFolder: string) {
  const server = Number.parseInt(readFileSync(join(homeOf(snapshotFolder), 'data', 'postmaster.pid'), 'utf8'), 10);
  const running = processes();
  const keeper = running.find(({ pid }) => pid === server).parent;
  const watchdog = running.find(({ parent, command }) => parent === keeper && command.includes('spotter-watchdog')).pid;
  const all = [keeper, ...running.filter(({ parent }) => parent === server || parent === keeper).map(({ pid }) => pid)];
  return { server, keeper, watchdog, all };
}

export const living = (pids: number[]) => processes().flatMap(({ pid }) => (pids.includes(pid) ? pid : []));
export const gone = (pids: number[]) => expect.poll(() => living(pids), soon).toEqual([]);

/** An agent with a tool that writes, and one that then waits for ever. */
export async function notesProject(database: object = {}, folder = projectFolder()) {
  const user = await createDatabase(`CREATE TABLE note (body text); INSERT INTO note VALUES ('first')`);
  const file = join(folder, 'notes.agent.yaml');
  const add = `INSERT INTO note VALUES ('second')`;
  const tools = [
    { name: 'add', description: 'Adds a note.', sql: [add, 'SELECT count(*) AS notes FROM note'] },
    { name: 'hang', description: 'Never ends.', sql: [add, 'SELECT pg_sleep(600)'] },
  ];
  const agent = { model: { provider: 'script' }, limits: { toolSeconds: 600 }, tools };
  writeFileSync(file, stringify({ spotter: 1, database: { urlEnv: 'NOTES_URL', ...database }, ...agent }));
  const run = (parameters: string[], env = {}) =>
    start(process.execPath, [join(dist, 'cli.js'), ...parameters], {
      cwd: folder,
      env: { NOTES_URL: user.url, ...env },
    });
  const images = join(folder, '.spotter', 'images');
  return {
    user,
    folder,
    file,
    images,
    run,
    call: (tool: string, env = {}) => run(['call', file, tool, '--approve', '--json'], env),
    /** Resolves once a call of `hang` is in its SQL. */
    async hanging() {
      const waits = () => {
        const pidFile = existsSync(join(images, 'servers')) && join(homeOf(images), 'data', 'postmaster.pid');
        const port = readFileSync(pidFile, 'utf8').split('\n')[3];
        const password = readFileSync(join(homeOf(images), 'password'), 'utf8');
        const admin = { host: '127.0.0.1', port, user: 'spotter_admin', password, dbname: 'postgres' };
        return on(admin, `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`);
      };
      await expect.poll(waits, soon).toEqual([['1']]);
      return processesOf(images);
    },
  };
}
