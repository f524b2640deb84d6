import { cp, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createVSIX } from '@vscode/vsce';
import { name, version } from '../package.json';
import { missingRuntime, thisTarget } from '../src/providers/local/runtime';
import { copyRuntime } from './runtime-files';

export const root: string = fileURLToPath(new URL('..', import.meta.url));

/** The package that does the most on this computer: with the local model's runtime, where there is one. */
export function bestTarget(): string {
  return missingRuntime(join(root, 'dist')) ? 'universal' : thisTarget;
}

export function vsixFile(target: string): string {
  return join(root, target === 'universal' ? `${name}-${version}.vsix` : `${name}-${target}-${version}.vsix`);
}

/** Packs what `npm run build` made. A copy is packed, so that no runtime is left behind in `dist`. */
export async function makeVsix(target: string): Promise<string> {
  const stage = await mkdtemp(join(tmpdir(), 'spotter-vsix-'));
  try {
    for (const entry of [
      'package.json',
      ...(await readdir(root)).filter((file) => /^package\.nls.*\.json$/.test(file)),
      '.vscodeignore',
      'README.md',
      'CHANGELOG.md',
      'LICENSE',
      'dist',
      'media',
      'resources',
      'docs',
    ]) {
      await cp(join(root, entry), join(stage, entry), { recursive: true });
    }
    if (target !== 'universal') await copyRuntime(target, join(stage, 'dist'));
    await createVSIX({
      cwd: stage,
      packagePath: vsixFile(target),
      target: target === 'universal' ? undefined : target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
    return vsixFile(target);
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
