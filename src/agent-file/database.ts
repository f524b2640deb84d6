import { dirname, relative } from 'node:path';
import { t } from '../base/l10n';
import type { Flaw, Path, Problem } from '../base/problems';
import { hasPassword, isPostgresUrl, withoutLogin, withoutUrls } from '../base/server-url';
import type { Agent } from '../core/agent';
import { resolveBeside } from './names';

/** The `database` key in its long form. */
export interface DatabaseEntry {
  path?: string;
  url?: string;
  urlEnv?: string;
  scratchUrlEnv?: string;
  maxCopyGB?: number;
  setup?: string;
  foreignKeys?: boolean;
  apply?: 'manual' | 'auto';
}

type Written = { database?: string | DatabaseEntry };

const locations = ['path', 'url', 'urlEnv'] as const;

function longFormOf(database: string | DatabaseEntry): DatabaseEntry {
  if (typeof database !== 'string') return database;
  return isPostgresUrl(database) ? { url: database } : { path: database };
}

export function databaseOf(file: string, { database }: Written): Agent['database'] {
  if (database === undefined) return undefined;
  const { path: written, setup, foreignKeys = true, apply = 'manual', ...server } = longFormOf(database);
  const shared = { apply, ...(setup && { setup: resolveBeside(file, setup) }) };
  if (written === undefined) {
    const name = server.url === undefined ? `$${server.urlEnv}` : withoutLogin(server.url);
    return { engine: 'postgres', ...server, name, ...shared, foreignKeys: true };
  }
  const path = resolveBeside(file, written);
  return { path, name: relative(dirname(file), path).replaceAll('\\', '/'), ...shared, foreignKeys };
}

/** Where a problem with the database as a whole is shown. */
export function databasePlace({ database = {} }: Written): Path {
  return ['database', locations.find((key) => key in longFormOf(database)) ?? 'path'];
}

/** A message about the file's shape quotes the wrong value, which can be a URL with its password. */
export function withoutQuotedLogin(problem: Problem): Problem {
  const message = withoutUrls(problem.message);
  if (message === problem.message) return problem;
  const key = /database\.(urlEnv|scratchUrlEnv)\b/.exec(message)?.[0];
  if (!key) return { ...problem, message };
  return {
    ...problem,
    message: t`${key} takes the name of a variable, such as DATABASE_URL. Put the URL in that variable.`,
  };
}

/** What can be told without opening it. */
export function databaseFlaws({ database }: Written): Flaw[] {
  if (database === undefined) return [];
  const entry = longFormOf(database);
  const at = (key: string, message: string): Flaw[] => [{ path: ['database', key], message }];
  const [first, second] = locations.filter((key) => key in entry);
  if (!first) return at('path', t`database needs "path" for a SQLite file, or "urlEnv" or "url" for PostgreSQL.`);
  if (second) return at(second, t`database has both "${first}" and "${second}". Keep one of the two.`);
  const variable = /^\$\{?(\w+)\}?$/.exec(entry[first] ?? '')?.[1];
  if (variable)
    return at(
      first,
      t`Variables are not filled in here. For a PostgreSQL URL, write database: { urlEnv: ${variable} }.`,
    );
  if (entry.path !== undefined) {
    if (isPostgresUrl(entry.path)) return at('path', t`"path" is for a SQLite file. For PostgreSQL, write "url".`);
    // As a path, it would be quoted with its password in the message that the file is missing.
    if (/^\s*["']?[\w+:]{2,}:\/\/|^[^/\\:]{2,}:[^/\\].*@/.test(entry.path) || hasPassword(entry.path))
      return at('path', t`Spotter has no engine for this URL. Give the path of a SQLite file, or a postgres:// URL.`);
    return ['scratchUrlEnv', 'maxCopyGB']
      .filter((key) => key in entry)
      .flatMap((key) => at(key, t`database.${key} is only for PostgreSQL. Remove it.`));
  }
  if (entry.foreignKeys === false)
    return at('foreignKeys', t`PostgreSQL always enforces foreign keys. Remove database.foreignKeys.`);
  if (!hasPassword(entry.url ?? '')) return [];
  const message = t`This URL holds a password, which anyone who gets this file can read. Put the URL in a variable, and name that under "urlEnv".`;
  return [{ path: ['database', 'url'], message, warning: true }];
}
