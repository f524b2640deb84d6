import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { realPathOf } from '../../../../base/files/real-path';

export const chosenFolder = (): string | undefined => process.env.SPOTTER_POSTGRES || undefined;

export function programIn(folder: string, name: string): string {
  return join(folder, process.platform === 'win32' ? `${name}.exe` : name);
}

/** Empty if the program cannot run. */
export async function outputOf(program: string, option: string): Promise<string> {
  const run = promisify(execFile)(program, [option], { timeout: 30_000, windowsHide: true });
  return (await run.catch(() => undefined))?.stdout.trim() ?? '';
}

/** The folders that may hold PostgreSQL's programs, the user's own choice first. */
export async function programFolders(): Promise<string[]> {
  const chosen = chosenFolder();
  if (chosen) {
    const bin = resolve(chosen, 'bin');
    return [existsSync(programIn(bin, 'pg_dump')) ? bin : resolve(chosen)];
  }
  const [config] = onPath('pg_config');
  const folders = [
    // Debian links its client programs to one script, which picks a version anew at each call.
    ...[...onPath('initdb'), ...onPath('pg_dump')].filter((path) => basename(path) !== 'pg_wrapper').map(dirname),
    config ? await outputOf(config, '--bindir') : '',
    ...usualFolders(),
  ];
  return [...new Set(folders.filter((folder) => isAbsolute(folder) && existsSync(folder)).map(realPathOf))];
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return folders
    .map((folder) => programIn(folder, name))
    .filter(existsSync)
    .map(realPathOf);
}

function usualFolders(): string[] {
  const { CONDA_PREFIX: conda, ProgramFiles: programFiles = 'C:\\Program Files' } = process.env;
  const homebrew = ['/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew'];
  const installations = [
    ...(conda ? [conda, join(conda, 'Library')] : []),
    ...inside('/usr/lib/postgresql'),
    ...inside('/usr', /^pgsql-/),
    ...inside('/usr/local', /^pgsql$/),
    ...homebrew.flatMap((prefix) => inside(join(prefix, 'opt'), /^(postgresql|libpq)(@|$)/)),
    ...['/', homedir()].flatMap((root) => inside(join(root, 'Applications/Postgres.app/Contents/Versions'))),
    ...inside('/Library/PostgreSQL'),
    ...inside(join(programFiles, 'PostgreSQL')),
  ];
  return installations.map((folder) => join(folder, 'bin'));
}

function inside(folder: string, pattern = /^\d/): string[] {
  try {
    return readdirSync(folder).flatMap((name) => (pattern.test(name) ? join(folder, name) : []));
  } catch {
    return [];
  }
}
