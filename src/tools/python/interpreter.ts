import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const isWindows = process.platform === 'win32';

export function interpreterIn(environment: string): string {
  return isWindows ? join(environment, 'Scripts', 'python.exe') : join(environment, 'bin', 'python');
}

/** The Python for a folder's tools. `chosen` is the one that the editor's setting names. */
export function findInterpreter(folder: string, chosen?: string): string {
  const { SPOTTER_PYTHON, VIRTUAL_ENV } = process.env;
  // The child starts in another folder, where a relative path would mean something else.
  if (SPOTTER_PYTHON) return /[\\/]/.test(SPOTTER_PYTHON) ? resolve(SPOTTER_PYTHON) : SPOTTER_PYTHON;
  if (chosen) return chosen;
  const nearby = withAncestors(folder).flatMap((parent) => [join(parent, '.venv'), join(parent, 'venv')]);
  const environments = VIRTUAL_ENV ? [...nearby, resolve(VIRTUAL_ENV)] : nearby;
  return environments.map(interpreterIn).find((path) => existsSync(path)) ?? (isWindows ? 'python' : 'python3');
}

function withAncestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...withAncestors(parent)];
}
