import { existsSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import type { DatabaseEntry } from '../agent-file/database';
import { UserError } from '../base/errors';
import { readEnvFile } from '../base/files/env-files';
import { t } from '../base/l10n';
import { isPostgresUrl, splitPassword, withoutLogin } from '../base/server-url';

/** What `--database` names. */
export interface GivenDatabase {
  /** For an agent file's `database`. It never has a password. */
  entry: string | DatabaseEntry;
  /** The names that an agent's database has if it is this one. */
  names: string[];
  /** The URL's own. */
  password?: string;
}

export async function givenDatabase(folder: string, text: string): Promise<GivenDatabase> {
  if (isPostgresUrl(text)) return givenServer(folder, text.trim());
  requirePath(text);
  const path = resolve(folder, text);
  if (!existsSync(path))
    throw new UserError(t`There is no database at ${path}. Check the path, or leave out --database.`);
  const name = relative(folder, path).replaceAll(sep, '/');
  return { entry: name, names: [name] };
}

/** Such a text can hold a password, so no message may quote it as a path. */
export function isConnectionString(text: string): boolean {
  return /^\s*\w[\w+:]+:\/\/|(^|\s)(host|dbname|password)=/.test(text);
}

export function requirePath(text: string): void {
  if (isConnectionString(text))
    throw new UserError(t`--database takes the path of a SQLite file, or a postgres:// URL.`);
}

/** Those of the process, and of `.env` in the folder. */
export async function variablesIn(folder: string): Promise<NodeJS.ProcessEnv> {
  return { ...(await readEnvFile(join(folder, '.env')).catch(() => ({}))), ...process.env };
}

export async function givenServer(
  folder: string,
  text: string,
): Promise<Omit<GivenDatabase, 'entry'> & { entry: Pick<DatabaseEntry, 'url' | 'urlEnv'> }> {
  const { url, password } = splitPassword(text);
  const holders = Object.entries(await variablesIn(folder)).flatMap(([name, value = '']) =>
    // A shell keeps the last word of its last command in `_`.
    name !== '_' && (value === text || splitPassword(value).url === text) ? [name] : [],
  );
  const urlEnv = holders.find((name) => name === 'DATABASE_URL') ?? holders[0];
  const names = [withoutLogin(url), ...holders.map((name) => `$${name}`)];
  return { entry: urlEnv ? { urlEnv } : { url }, names, password };
}
