// Installs the locked packages when any is missing or has another version. It needs none itself.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * @param {string} folder
 * @returns {{ version?: string, devDependencies?: Record<string, string> }}
 */
function manifestIn(folder) {
  try {
    return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  } catch {
    return {};
  }
}

const wanted = Object.entries(manifestIn(root).devDependencies ?? {});
if (wanted.some(([name, version]) => manifestIn(join(root, 'node_modules', name)).version !== version)) {
  console.error('Installing packages…');
  // An install of Spotter from git passes its own flags down, and they must not apply to this one.
  const flags = '--include=dev --global=false --location=project --prefix=. --ignore-scripts --no-audit --no-fund';
  const { status } = spawnSync(`npm ci ${flags}`, {
    cwd: root,
    shell: true,
    stdio: ['ignore', process.stderr, 'inherit'],
  });
  process.exit(status ?? 1);
}
