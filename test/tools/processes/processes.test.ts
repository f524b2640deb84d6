import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { join, resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import { buildSync } from 'esbuild';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { userEnvironment } from '../../../src/base/processes/environment';
import { messageLine, readMessages } from '../../../src/base/processes/message-lines';
import { OutputLog } from '../../../src/base/processes/output-log';
import { nodeLaunch, UserProcess } from '../../../src/base/processes/user-process';
import { scratchFolder } from '../../support/files';
import { expectGone, isRunning, pidsIn } from './support';

afterEach(() => void vi.unstubAllEnvs());

/** A script that starts a child of its own, writes both ids to pids.json, and goes on to `last`. */
const family = (last: string, detached = false) => `
  const options = { detached: ${detached}, stdio: 'inherit' };
  const child = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], options);
  require('fs').writeFileSync('pids.json', JSON.stringify([process.pid, child.pid]));
  ${last}`;
const sleep = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000)';

function start(script: string) {
  const folder = scratchFolder();
  const started = new UserProcess(nodeLaunch(['-e', script], folder, userEnvironment()));
  onTestFinished(() => started.end());
  return { started, pids: () => pidsIn(join(folder, 'pids.json')) };
}

function startParent(last: string) {
  const cwd = scratchFolder();
  const contents = `
    import { nodeLaunch, UserProcess } from './user-process';
    const started = new UserProcess(nodeLaunch(['-e', ${JSON.stringify(family(`console.log('up'); ${sleep}`))}], '.', {}));
    started.child.stdout.once('data', () => { ${last} });`;
  const outfile = join(cwd, 'parent.cjs');
  buildSync({
    stdin: { contents, resolveDir: resolve('src/base/processes') },
    bundle: true,
    platform: 'node',
    outfile,
  });
  const parent = spawn(process.execPath, [outfile], { cwd, stdio: 'ignore' });
  onTestFinished(() => void parent.kill());
  return { parent, exited: once(parent, 'exit'), pids: () => pidsIn(join(cwd, 'pids.json')) };
}

test("the environment lacks the model's credentials and the editor's channels, unless they are handed back", () => {
  const hidden = ['AWS_SECRET_ACCESS_KEY', 'AWS_PROFILE', 'ANTHROPIC_API_KEY', 'HF_TOKEN', 'VSCODE_IPC_HOOK'];
  for (const name of [...hidden, 'OPENAI_API_KEY', 'SHOP_TOKEN']) vi.stubEnv(name, 'dummy');
  const environment = userEnvironment({ OPENAI_API_KEY: 'given' });
  expect(hidden.filter((name) => name in environment)).toEqual([]);
  expect(environment).toMatchObject({
    SHOP_TOKEN: 'dummy',
    OPENAI_API_KEY: 'given',
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_CONFIG_FILE: devNull,
  });
});

test.for([false, true])('ending a process ends its descendants (detached: %s)', async (detached) => {
  const { started, pids } = start(family(sleep, detached));
  const ids = await pids();
  expect(ids.filter(isRunning)).toHaveLength(2);
  await started.end();
  await expectGone(ids);
});

test('descendants end when the process exits by itself', async ({ skip }) => {
  skip(process.platform === 'win32', 'Windows cannot find the descendants of a process that has gone');
  const { started, pids } = start(family('process.exit(3)'));
  expect(await started.ended).toEqual({ how: 'exit code 3' });
  await expectGone(await pids());
});

test('given time, a process leaves when its input closes', async () => {
  const { started } = start('process.stdin.resume().on("end", () => process.exit(7))');
  await started.end(30_000);
  expect(await started.ended).toEqual({ how: 'exit code 7' });
});

test('a command that does not exist is an ending, not an exception', async () => {
  const started = new UserProcess({ command: 'spotter-no-such-command', args: [], cwd: '.', env: userEnvironment() });
  expect((await started.ended).error?.code).toBe('ENOENT');
  await started.end();
});

test('nothing outlives a parent that is killed', async ({ skip }) => {
  skip(process.platform === 'win32', 'the watchdog needs process groups');
  const { parent, pids } = startParent('');
  const ids = await pids();
  parent.kill('SIGKILL');
  await expectGone(ids);
});

test('an idle child neither keeps its parent alive nor outlives it', async () => {
  const { exited, pids } = startParent('started.keepParentAlive(false)');
  expect(await exited).toEqual([0, null]);
  await expectGone(await pids());
});

test('a log keeps both ends of a flood', () => {
  const log = new OutputLog(3);
  for (const text of ['ab', 'cdefg', 'hij']) log.add(text);
  expect([log.take(), log.take()]).toEqual(['abc\n[4 characters left out]\nhij', '']);
});

test('messages are told from noise, however the bytes are cut', async () => {
  const stream = new PassThrough();
  const seen: unknown[] = [];
  readMessages(stream, { onMessage: (message) => seen.push(message), onNoise: (text) => seen.push(text) });
  for (const byte of Buffer.from(`{"a":1}\nbanner${messageLine({ text: 'ñ\n\x1e' })}`)) stream.write(Buffer.of(byte));
  await once(stream.end(), 'end');
  expect(seen).toEqual(['{"a":1}\n', 'banner\n', { text: 'ñ\n\x1e' }]);
});
