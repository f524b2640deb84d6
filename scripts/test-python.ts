/** Makes the virtual environment that test/python runs in, unless it is already there. `--check` then lints with it. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { interpreterIn } from '../src/tools/python/interpreter';

const packages = ['strands-agents==1.70.0', 'ruff==0.17.8', 'mypy==2.5.0'];
const environment = resolve('.cache', 'python');
const python = interpreterIn(environment);
/** Written last, so that an interrupted install is not taken for a whole one. */
const receipt = join(environment, 'installed.txt');

function run(command: string, args: string[]): void {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' });
  if (error) console.error(`${command} could not be started (${error.message}). Install Python 3.10 or later.`);
  if (status !== 0) process.exit(1);
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
if (!existsSync(python) || !existsSync(receipt) || readFileSync(receipt, 'utf8') !== packages.join('\n')) {
  console.error(`Installing ${packages.join(', ')} in ${environment}.`);
  run(process.platform === 'win32' ? 'python' : 'python3', ['-m', 'venv', '--clear', environment]);
  run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...packages]);
  writeFileSync(receipt, packages.join('\n'));
}
if (values.check) {
  run(python, ['-m', 'ruff', 'check']);
  run(python, ['-m', 'ruff', 'format', '--check']);
  run(python, ['-m', 'mypy', '--strict', 'resources/python']);
}
