import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../support/cli';
import { scratchFolder } from '../support/files';
import { askR002, textR002 } from '../support/gym';

async function run(cwd: string, command: string, parameters: string[], env?: NodeJS.ProcessEnv) {
  const result = await start(command, parameters, { cwd, env }).result;
  expect(result.status, result.stdout + result.stderr).toBe(0);
  return result;
}

/** A repository with the checkout's files as they are now, and nothing built or installed. */
async function freshClone() {
  const clone = join(scratchFolder(), 'spotter');
  const { stdout } = await run('.', 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of stdout.split('\0').filter(existsSync)) {
    mkdirSync(dirname(join(clone, file)), { recursive: true });
    cpSync(file, join(clone, file));
  }
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test'];
  for (const step of [
    ['init', '-q'],
    ['add', '-A'],
    [...identity, 'commit', '-qm', 'Test'],
  ])
    await run(clone, 'git', step);
  return clone;
}

async function expectExampleRuns(source: string) {
  const prefix = scratchFolder();
  await run(prefix, 'npm', ['install', '--global', '--prefix', prefix, '--prefer-offline', source]);
  const spotter = join(prefix, process.platform === 'win32' ? '' : 'bin', 'spotter');
  const folder = scratchFolder();
  await run(folder, spotter, ['init']);
  const { json } = await run(folder, spotter, ['run', 'gimnasio.agent.yaml', askR002, '--model', 'script', '--json']);
  expect(json.answer).toContain(textR002);
}

test('on a fresh clone, npm start installs, tries both sources of the model, and falls back to the labelled script', async () => {
  const hub = createServer((_, response) => response.writeHead(403).end()).listen(0, '127.0.0.1');
  onTestFinished(() => void hub.close());
  await once(hub, 'listening');
  const clone = await freshClone();
  const { stdout, stderr } = await run(clone, 'npm', ['start', '--', askR002], {
    HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}`,
  });
  expect(stderr).toMatch(/not set up here.*smollm3-3b \(3\.3 GB\).*refused.*403.*SCRIPTED.*Model: scripted/s);
  expect(stdout).toContain(textR002);

  const { stdout: packed } = await run(clone, 'npm', ['pack', '--silent']);
  await expectExampleRuns(join(clone, packed.trim()));
});

test('the command line runs the example when it is installed from a git URL', async () => {
  await expectExampleRuns(`git+${pathToFileURL(await freshClone())}`);
});
