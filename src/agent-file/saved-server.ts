import { UserError } from '../base/errors';
import { readTextFile } from '../base/files/text-file';
import { isObject } from '../base/json';
import { t } from '../base/l10n';
import type { Agent } from '../core/agent';
import { isServer, type ServerSource } from '../core/ports/database-source';
import type { Engine } from '../core/ports/engine';
import { type DatabaseEntry, databaseOf } from './database';
import { maxFileBytes } from './names';
import { YamlSource } from './yaml/yaml-source';

/** The database was not looked at, which is no fault of the text. */
export class NotSaved extends UserError {}

/** The database that the file on disk names, whatever else is wrong with the file. */
export async function savedDatabaseOf(file: string): Promise<Agent['database']> {
  try {
    const value = YamlSource.of(file, await readTextFile(file, 'agent file', maxFileBytes)).document.toJS();
    return isObject(value) ? databaseOf(file, value as { database?: DatabaseEntry }) : undefined;
  } catch {
    return undefined;
  }
}

export async function savedServerOf(file: string): Promise<ServerSource | undefined> {
  const source = await savedDatabaseOf(file);
  return isServer(source) ? source : undefined;
}

/** For text that is being typed. A half-typed URL could name anyone's host, so only the saved server is reached. */
export function inspectingSaved(file: string, database: Pick<Engine, 'inspect'>): Engine['inspect'] {
  return async (source, statementLists) => {
    if (!isServer(source)) return database.inspect(source, statementLists);
    const saved = await savedServerOf(file);
    if (saved && saved.url === source.url && saved.urlEnv === source.urlEnv)
      return database.inspect(saved, statementLists);
    throw new NotSaved(
      t`Spotter connects only to a database that the saved file names. Save the file to check its SQL.`,
    );
  };
}
