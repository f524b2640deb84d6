import { basename, dirname, join, resolve } from 'node:path';

const agentSuffix = /\.agent\.(ya?ml|json)$/i;

export const agentFileGlob = '**/*.agent.{yaml,yml,json}';
export const maxFileBytes = 2 ** 20;

export function hasAgentFileName(path: string): boolean {
  return agentSuffix.test(path);
}

/** A file without the `spotter` key is another tool's. Told from the text, since the file may not parse. */
export function hasSpotterKey(text: string): boolean {
  const indent = /^ *(?=[^\s#%-])/m.exec(text)?.[0] ?? '';
  const isJson = /^\s*\{/.test(text);
  return isJson ? /["']?\bspotter["']?\s*:/.test(text) : new RegExp(`^${indent}["']?spotter["']?\\s*:`, 'm').test(text);
}

export function agentStem(file: string): string {
  return basename(file).replace(agentSuffix, '');
}

/** The script that `provider: script` reads when it names none. */
export function defaultScriptFile(agentFile: string): string {
  return join(dirname(agentFile), `${agentStem(agentFile)}.script.yaml`);
}

export function withoutAccents(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '');
}

/** A file written on Windows works everywhere. */
export function resolveBeside(file: string, path: string): string {
  return resolve(dirname(file), path.replaceAll('\\', '/'));
}
