import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { productRoot } from '../../support/files';
import { eventually, folderWith, isRunning, needsPython, python } from './support';

const host = join(productRoot, 'terminal-host.cjs');

beforeAll(() => {
  const entryPoints = ['test/program/launcher/terminal-host.ts'];
  buildSync({ entryPoints, outfile: host, bundle: true, platform: 'node', logLevel: 'error' });
});
beforeEach(({ skip }) => skip(!python, needsPython));

function startHost(code: string, before: string[] = []) {
  const [command, ...args] = [...before, process.execPath, host, productRoot, python, '-c', code];
  const child = spawn(command, args, { cwd: folderWith() });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  for (const pipe of [child.stdout, child.stderr]) pipe.setEncoding('utf8').on('data', (text) => (output += text));
  const shown = async (text: string) => {
    await eventually(() => expect(output).toContain(text));
    return output;
  };
  return { child, shown };
}

test('a program keeps its terminal: typing, a hidden password and Ctrl+C', async () => {
  const code = `import getpass, os, time
print('terminal:', all(map(os.isatty, range(3))))
name, password = input('Name? '), getpass.getpass('Password? ')
try:
    print(name, len(password))
    while True: time.sleep(0.05)
except KeyboardInterrupt:
    time.sleep(0.2)
    print('Goodbye.')
    raise SystemExit(7)`;
  const { child, shown } = startHost(code, [python, '-c', 'import pty, sys; pty.spawn(sys.argv[1:])']);
  for (const [prompt, typed] of [
    ['Name? ', 'Ana\n'],
    ['Password? ', 'hidden\n'],
    ['Ana 6', '\x03'],
  ]) {
    await shown(prompt);
    child.stdin.write(typed);
  }
  const output = await shown('isInteractive');
  expect(output).toMatch(/terminal: True.*Goodbye.*\{"status":7,"isInteractive":true\}/s);
  expect(output).not.toContain('hidden');
});

test('when Spotter is killed, no descendant and no copy stays', async () => {
  const code = `import os, sqlite3, subprocess, time
left = subprocess.check_output('sleep 600 >/dev/null 2>&1 & echo $!', shell=True, text=True, start_new_session=True)
copy = sqlite3.connect('shop.db').execute('PRAGMA database_list').fetchone()[2]
print(copy, os.environ['SPOTTER_PROGRAM'], os.getpid(), left.strip(), 'ready', sep='|')
time.sleep(600)`;
  const { child, shown } = startHost(code);
  const [copy, scratch, ...pids] = (await shown('ready')).split('|').slice(0, -1);
  const remaining = () => [...pids.map(Number).filter(isRunning), ...[dirname(copy), scratch].filter(existsSync)];
  expect(remaining()).toHaveLength(4);
  child.kill('SIGKILL');
  await once(child, 'exit');
  await eventually(() => expect(remaining()).toEqual([]));
});
