import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { own } from '../../base/json';
import { t } from '../../base/l10n';
import type { ModelFailure } from '../../core/ports/model';
import { failure } from '../shared/failure';

export type Host = 'editor' | 'cli';

/** The package with llama.cpp's binaries for each VS Code target. */
export const binaryPackages: Readonly<Record<string, string>> = {
  'linux-x64': '@node-llama-cpp/linux-x64',
  'linux-arm64': '@node-llama-cpp/linux-arm64',
  'darwin-arm64': '@node-llama-cpp/mac-arm64-metal',
  'darwin-x64': '@node-llama-cpp/mac-x64',
  'win32-x64': '@node-llama-cpp/win-x64',
  'win32-arm64': '@node-llama-cpp/win-arm64',
};

export const thisTarget: string = `${process.platform}-${process.arch}`;

/** Looks where the child's import will look, and loads nothing. */
export function missingRuntime(dist: string, host?: Host): ModelFailure | undefined {
  const binaries = own(binaryPackages, thisTarget);
  if (!binaries) return failure('no_runtime', t`The local model does not run on ${thisTarget}. Use another provider.`);
  const library = findPackage('node-llama-cpp', dist);
  if (library && findPackage(binaries, library)) return undefined;

  const nextSteps: Record<Host, string> = {
    editor: t`In VS Code, install Spotter's package for ${thisTarget}, built with \`npm run package -- --target ${thisTarget}\`.`,
    cli: t`For the command line, install the optional dependency node-llama-cpp: install Spotter again with \`npm install --include=optional\`.`,
  };
  const missing = library ? t`node-llama-cpp's binary for ${thisTarget}` : 'node-llama-cpp';
  const nextStep = host ? nextSteps[host] : Object.values(nextSteps).join(' ');
  return failure('no_runtime', t`The local model needs ${missing}, which this copy of Spotter lacks. ${nextStep}`);
}

export function findPackage(name: string, from: string): string | undefined {
  const folder = join(from, 'node_modules', name);
  if (existsSync(join(folder, 'package.json'))) return realpathSync(folder);
  return dirname(from) === from ? undefined : findPackage(name, dirname(from));
}
