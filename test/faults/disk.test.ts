import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { FolderStore } from '../../src/store/folder-store';
import { useCaseEnvironment, verdicts, writeCases } from '../cases/support';
import { open, outcomes, resultTexts } from '../support/agent';
import { start } from '../support/cli';
import { productRoot, scratchFolder } from '../support/files';
import { cli, filesIn, logFolder, noteTools, scripted, writeNote } from './support';

const grant = { approvals: 'grant' } as const;
const oneWrite = [writeNote('a'), { text: 'Done.' }];

function expectRefusal({ status, stderr }, cause: RegExp) {
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/Spotter failed|\n\s+at /);
  expect([1, 2]).toContain(status);
}

describe('when no file can grow past a size', () => {
  beforeEach(({ skip }) => skip(process.platform === 'win32', 'Windows has no limit on the size of a process’s files'));

  const limited = (kilobytes: number, file: string, ...parameters: string[]) =>
    start('sh', ['-c', `ulimit -f ${kilobytes * 2} && exec "$@"`, 'sh', process.execPath, cli, ...parameters], {
      cwd: dirname(file),
    }).result;

  test('a result that does not fit leaves a whole log, and its tool is not run again', async () => {
    const file = scripted([writeNote('a'), { calls: [{ tool: 'send' }] }, { text: 'Done.' }], {
      tools: [...noteTools, { module: 'tools.mjs' }],
    });
    writeFileSync(
      join(dirname(file), 'tools.mjs'),
      `import { appendFileSync } from 'node:fs';
      export const send = { description: 'Sends.', run: () => (appendFileSync('sent.txt', 'x'), 'long '.repeat(6000)) };`,
    );
    expectRefusal(await limited(24, file, 'run', file, 'Go', '--approve'), /conversation cannot be saved/);
    const { controller, run, rows } = open(file);
    const [branch] = await controller.ids();
    const report = await run({ kind: 'resume', branch }, grant);
    expect([report.answer, outcomes(report), await rows(branch, 'notes')]).toEqual([
      'Done.',
      ['ok', 'failed'],
      ['1|a'],
    ]);
    expect(resultTexts(report)[1]).toContain('not known whether it took effect');
    expect(readFileSync(join(dirname(file), 'sent.txt'), 'utf8')).toBe('x');
    expect((await controller.open(branch)).damagedLines).toEqual([]);
  });

  test('a snapshot, a recording or an export that does not fit changes no file', async () => {
    const file = scripted([writeNote('a'), { text: 'long '.repeat(6000) }]);
    const folder = dirname(file);
    const { ask } = open(file);
    const { branch } = await ask('Go', undefined, grant);
    const cases = writeCases(folder, [{ name: 'long', ask: 'Go', approve: true }], 'test.agent.yaml');
    expect(verdicts(await useCaseEnvironment().runFile(cases, { mode: 'record' }))).toEqual(['passed']);
    const other = scripted(oneWrite, { database: 'test.db' });
    cpSync(join(folder, 'test.db'), join(dirname(other), 'test.db'));
    await new FolderStore(other).prepare();

    const before = [filesIn(folder), filesIn(dirname(other))];
    const exported = (format: string) => ['export', file, '--format', format, '--out', format];
    const [snapshot, ...others] = await Promise.all([
      limited(4, other, 'run', other, 'Go'),
      limited(24, file, 'test', cases, '--record'),
      limited(4, file, ...exported('messages')),
      limited(4, file, ...exported('strands-python')),
      limited(4, file, 'apply', file, branch, '--save-as', 'copy.db'),
    ]);
    expectRefusal(snapshot, /copy of the database cannot be saved/);
    for (const { status, stdout, stderr } of others)
      expectRefusal({ status, stderr: stdout + stderr }, /cannot be \w+.*EFBIG/);
    expect([filesIn(folder), filesIn(dirname(other))]).toEqual(before);
  });
});

describe('on a full disk', () => {
  function smallDisk(skip) {
    const folder = scratchFolder();
    const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', folder]);
    skip(status !== 0, 'mounting a small tmpfs needs Linux and the right to mount');
    onTestFinished(() => void spawnSync('umount', ['--lazy', folder]));
    const filler = join(folder, 'filler');
    return {
      folder,
      fill: () => expect(() => writeFileSync(filler, Buffer.alloc(300_000))).toThrow('ENOSPC'),
      free: () => rmSync(filler),
    };
  }

  test('a question is refused, and works as soon as there is room', async ({ skip }) => {
    const { folder, fill, free } = smallDisk(skip);
    const { ask, rows } = open(scripted(oneWrite, {}, folder));
    const { branch } = await ask('Go', undefined, grant);
    const before = filesIn(join(folder, '.spotter'));
    fill();
    await expect(ask('Next', branch)).rejects.toThrow('The disk is full');
    await expect(ask('Next')).rejects.toThrow('The disk is full');
    expect(filesIn(join(folder, '.spotter'))).toEqual(before);
    free();
    expect([(await ask('Next', branch)).answer, await rows(branch, 'notes')]).toEqual(['Still here.', ['1|a']]);
  });

  test('deleting a conversation makes room', async ({ skip }) => {
    const { folder, fill } = smallDisk(skip);
    const { ask, controller } = open(scripted(oneWrite, {}, folder));
    const { branch } = await ask('Next');
    fill();
    await controller.delete(branch);
    expect(Object.keys(filesIn(join(folder, '.spotter')))).toEqual(['.gitignore']);
  });

  test('a first question that fails does not leave later conversations open to git', async ({ skip }) => {
    const { folder, fill, free } = smallDisk(skip);
    const { ask } = open(scripted(oneWrite, {}, folder));
    fill();
    await expect(ask('Next')).rejects.toThrow('The disk is full');
    free();
    await ask('Next');
    expect(readFileSync(join(folder, '.spotter', '.gitignore'), 'utf8')).toBe('*\n');
  });
});

test('in a read-only folder a conversation can be read, and a question is refused', async ({ skip }) => {
  skip(process.platform === 'win32', 'a folder’s mode does not keep Windows from writing in it');
  // Root ignores modes, so the command runs as nobody, from a copy that nobody can read.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const top = scratchFolder();
  chmodSync(top, 0o755);
  skip(spawnSync(process.execPath, ['-v'], { ...user, cwd: top }).status !== 0, 'no other user can run this Node');
  cpSync(join(productRoot, 'dist'), join(top, 'dist'), { recursive: true });
  const [used, fresh] = ['used', 'fresh'].map((name) => {
    mkdirSync(join(top, name));
    return scripted(oneWrite, {}, join(top, name));
  });
  const { branch } = await open(used).ask('Go', undefined, grant);
  // What is stored is its owner's alone.
  if (user.uid) spawnSync('chown', ['-R', `${user.uid}`, dirname(used)]);
  const folders = [dirname(used), dirname(fresh), logFolder(used)];
  for (const folder of folders) chmodSync(folder, 0o555);
  onTestFinished(() => {
    for (const folder of folders) chmodSync(folder, 0o755);
  });
  const before = filesIn(dirname(used));
  const run = (...parameters: string[]) =>
    spawnSync(process.execPath, [join(top, 'dist', 'cli.js'), ...parameters], { ...user, cwd: top, encoding: 'utf8' });

  expect(JSON.parse(run('show', used, branch, '--json').stdout).answer).toBe('Done.');
  expectRefusal(run('run', used, 'Next', '--continue', branch), /cannot be saved.*can be written to/);
  expectRefusal(run('run', fresh, 'Next'), /cannot be saved.*can be written to/);
  expect(filesIn(dirname(used))).toEqual(before);
  expect(readdirSync(dirname(fresh))).not.toContain('.spotter');
});
