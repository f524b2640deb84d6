import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { decodeText } from './text-file';

const envFile = /^\.env(\.|$)|\.env$/;
const template = /example|sample|template|\.dist$/i;

/** By name, the variables of `.env` and the like in a folder. */
export async function readEnvFiles(folder: string): Promise<Map<string, Record<string, string>>> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => envFile.test(name) && !template.test(name));
  const files = new Map<string, Record<string, string>>();
  for (const name of names.sort()) files.set(name, await readEnvFile(join(folder, name)).catch(() => ({})));
  return files;
}

/** `.env` can also be a virtual environment, or a pipe that a password manager fills only once. */
export async function readEnvFile(path: string): Promise<Record<string, string>> {
  return (await stat(path)).isFile() ? parseEnvFile(await readFile(path)) : {};
}

export function parseEnvFile(bytes: Uint8Array): Record<string, string> {
  const text = decodeText(bytes).replace(/\r\n?/g, '\n');
  // Node.js 20 takes a line of spaces for the start of the next name.
  return parseEnv(text.replace(/^[ \t]+$/gm, '')) as Record<string, string>;
}
