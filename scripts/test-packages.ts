/** Installs the packages that a suite needs into folders of its own. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { interpreterIn } from '../src/tools/python/interpreter';

export async function run(command: string, args: string[], cwd?: string): Promise<void> {
  const [status] = await once(spawn(command, args, { stdio: 'inherit', cwd }), 'close');
  if (status !== 0) throw new Error(`${[command, ...args].join(' ')} failed.`);
}

/** The receipt is written last, so that an interrupted install is not taken for a whole one. */
async function unlessInstalled(folder: string, packages: unknown, install: () => Promise<void>): Promise<void> {
  const receipt = join(folder, 'installed.json');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === JSON.stringify(packages)) return;
  console.error(`Installing the tests' packages in ${folder}.`);
  await install();
  writeFileSync(receipt, JSON.stringify(packages));
}

/** Makes the virtual environment if it is missing. */
export function pipInstall(environment: string, packages: string[], options: string[] = []): Promise<void> {
  return unlessInstalled(environment, packages, async () => {
    const python = interpreterIn(environment);
    if (!existsSync(python))
      await run(process.platform === 'win32' ? 'python' : 'python3', ['-m', 'venv', environment]);
    await run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...options, ...packages]);
  });
}

export function npmInstall(folder: string, manifest: object, options: string[] = []): Promise<void> {
  return unlessInstalled(folder, manifest, () => {
    const npm = process.env.npm_execpath;
    if (!npm) throw new Error('Run this through "npm run".');
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, ...manifest }));
    const quiet = ['--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];
    return run(process.execPath, [npm, 'install', '--prefix', folder, ...quiet, ...options], folder);
  });
}

export function installAll(...installs: Promise<void>[]): void {
  Promise.all(installs).catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
