import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { dist, scratchFolder } from '../../support/files';
import { askCancel } from '../../support/gym';
import { copyPostgresGym, gymScript, spotter, useDatabase } from '../support/agents';
import { gone, homeOf, isRoot, living, major, notesProject, projectFolder, serversOf } from './support';

async function expectPruned({ images, run, file }) {
  const home = homeOf(images);
  const { json, status } = await run(['prune', file, '--json']).result;
  expect([status, json.warnings, existsSync(home)]).toEqual([0, [], false]);
  expect(readdirSync(images, { recursive: true })).toEqual(['servers', join('servers', 'identity.json')]);
}

test('two commands share a server, and killing the last leaves none', async () => {
  const project = await notesProject();
  const first = project.call('hang');
  const running = await project.hanging();
  expect((await project.run(['prune', project.file, '--json']).result).json).toMatchObject({
    databases: 0,
    warnings: [],
  });
  const other = serversOf(project.images);
  expect(await (await other.open({ major })).list()).toHaveLength(1);
  await other.dispose();
  expect(living([running.server])).toHaveLength(1);

  first.child.kill('SIGKILL');
  await gone(running.all);
  const both = await Promise.all([project.call('add').result, project.call('add').result]);
  expect(both.map(({ json }) => json.outcome)).toEqual(['ok', 'ok']);
  expect(existsSync(join(homeOf(project.images), 'data', 'postmaster.pid'))).toBe(false);
  await expectPruned(project);
});

test('prune ends a server that was left running', async () => {
  const project = await notesProject();
  const { child } = project.call('hang');
  const running = await project.hanging();
  for (const pid of [running.watchdog, running.keeper, child.pid]) process.kill(pid, 'SIGKILL');
  await gone([running.keeper]);
  expect(living([running.server])).toHaveLength(1);
  await expectPruned(project);
  await gone(running.all);
});

test('an ordinary account keeps its server in the folder, and killing its process group leaves none', async () => {
  const [project, product] = [await notesProject(), scratchFolder()];
  const account = isRoot ? { uid: 65534, gid: 65534 } : {};
  cpSync(dist, join(product, 'dist'), { recursive: true });
  chmodSync(product, 0o755);
  if (isRoot) chownSync(project.folder, account.uid, account.gid);
  const run = (parameters: string[]) => {
    const env = { ...process.env, HOME: project.folder, NOTES_URL: project.user.url };
    const options = { ...account, env, cwd: project.folder, detached: true };
    const child = spawn(process.execPath, [join(product, 'dist', 'cli.js'), ...parameters], options);
    const ended = Promise.all([text(child.stdout), once(child, 'close')]);
    return { child, result: ended.then(([out, [status]]) => ({ status, json: out && JSON.parse(out) })) };
  };
  const { child } = run(['call', project.file, 'hang', '--approve', '--json']);
  const running = await project.hanging();
  expect(homeOf(project.images)).toBe(join(project.images, 'servers', String(major)));
  process.kill(-child.pid, 'SIGKILL');
  await gone(running.all);
  expect((await run(['call', project.file, 'add', '--approve', '--json']).result).json.outcome).toBe('ok');

  // A copy of the stopped server's folder is whole, and is a server of its own.
  const copy = { ...project, images: join(project.folder, 'copy', '.spotter', 'images') };
  execFileSync('sh', ['-c', 'mkdir copy && cp -R .spotter notes.agent.yaml copy'], { ...account, cwd: project.folder });
  const file = join('copy', 'notes.agent.yaml');
  expect((await run(['call', file, 'add', '--approve', '--json']).result).json.outcome).toBe('ok');
  await expectPruned({ ...copy, file, run });
  await expectPruned({ ...project, run });
});

test('a full disk is named, at the first start and later', async ({ skip }) => {
  const disk = scratchFolder();
  const mount = (options: string) => spawnSync('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', disk]).status === 0;
  skip(!mount('size=4m,mode=1777'), 'This account cannot mount a small file system.');
  onTestFinished(() => void execFileSync('umount', [disk]));
  const project = await notesProject();
  const call = async () => (await project.call('add', { TMPDIR: disk }).result).stdout;
  expect(await call()).toContain('The disk is full');
  mount('remount,size=120m');
  // The disk could hold these rows once, but not in the server's log as well.
  await project.user.sql(`CREATE TABLE wide AS SELECT repeat('x', 1000) FROM generate_series(1, 50000)`);
  expect(await call()).toMatch(/needs \d+ MB, and the disk of/);
  await project.user.sql('DROP TABLE wide');
  expect(await call()).toContain('"ok"');
  expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(120 * 2 ** 20))).toThrow('ENOSPC');
  expect(await call()).toMatch(/disk.* is full/);
  rmSync(join(disk, 'filler'));
  expect(await call()).toContain('"ok"');
  expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(120 * 2 ** 20))).toThrow('ENOSPC');
  await expectPruned(project);
});

test('prune keeps what conversations need, even with a broken file and no source', async () => {
  const [folder, { scratch }] = [projectFolder(), await useDatabase(gymScript)];
  const file = copyPostgresGym(folder);
  const ask = async (...more: string[]) =>
    (await spotter(folder, ['run', file, askCancel, '--model', 'script', '--approve', '--json', ...more])).json;
  const prune = (keep: string, env = {}) =>
    spotter(folder, ['prune', file, '--keep', keep, '--json'], { DATABASE_URL: '', ...env });
  await ask();
  const { branch } = await ask();
  expect((await prune('1')).json).toMatchObject({ conversations: 1, warnings: [] });
  expect(await scratch.databases()).toHaveLength(1);
  expect((await ask('--continue', branch)).status).toBe('answered');

  writeFileSync(file, 'spotter: [');
  const unreached = await prune('0', { SCRATCH_URL: '' });
  expect([unreached.status, unreached.json.snapshots]).toEqual([1, 1]);
  expect(unreached.stderr).toContain('SCRATCH_URL');
  expect((await prune('0')).json).toMatchObject({ databases: 1, warnings: [] });
  expect(await scratch.databases()).toEqual([]);
});
