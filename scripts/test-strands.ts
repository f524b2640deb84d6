/** Installs what exported projects need, at the versions that they name: npm packages, and more for test-python's environment. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pythonPackages, strandsPython } from '../src/features/export/project/files/python';
import { npmPackages } from '../src/features/export/project/files/typescript';
import { interpreterIn } from '../src/tools/python/interpreter';

async function run(command: string, args: string[], cwd?: string): Promise<void> {
  const [status] = await once(spawn(command, args, { stdio: 'inherit', cwd }), 'close');
  if (status !== 0) throw new Error(`${[command, ...args].join(' ')} failed.`);
}

/** The receipt is written last, so that an interrupted install is not taken for a whole one. */
async function unlessInstalled(folder: string, packages: unknown, install: () => Promise<void>): Promise<void> {
  const receipt = join(folder, 'installed-for-exports.json');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === JSON.stringify(packages)) return;
  console.error(`Installing the packages of exported projects in ${folder}.`);
  await install();
  writeFileSync(receipt, JSON.stringify(packages));
}

async function installPython(): Promise<void> {
  await run(process.execPath, ['--import', 'tsx', join('scripts', 'test-python.ts')]);
  const environment = resolve('.cache', 'python');
  const checkers = ['types-jsonschema==4.26.0.20261006', 'opentelemetry-proto==1.46.2'];
  const packages = [strandsPython.replace('==', '[openai]=='), ...pythonPackages, ...checkers];
  const options = ['--quiet', '--disable-pip-version-check', '--no-compile'];
  await unlessInstalled(environment, packages, () =>
    run(interpreterIn(environment), ['-m', 'pip', 'install', ...options, ...packages]),
  );
}

async function installNode(): Promise<void> {
  const npm = process.env.npm_execpath;
  if (!npm) throw new Error('Run this with "npm run test:strands".');
  const folder = resolve('.cache', 'strands');
  const dependencies = Object.assign({}, ...Object.values(npmPackages));
  await unlessInstalled(folder, dependencies, () => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies }));
    const options = ['--prefix', folder, '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];
    return run(process.execPath, [npm, 'install', ...options], folder);
  });
}

void Promise.all([installPython(), installNode()]).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
