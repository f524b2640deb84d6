import { messageOf } from '../../../base/errors';
import { inEnglish, t } from '../../../base/l10n';
import type { TableInfo } from '../../../core/ports/table-info';
import { nameOf, quoteIdentifier, sameName } from '../../sql/tokens';
import { isOnlyInOfficialBuild } from '../builds/build';
import type { Connection } from '../connection';
import { tokenize } from '../dialect/tokenizer';
import { readForeignKeys } from './foreign-keys';
import { isInternal, readSchema } from './schema';
import { readStorageTables, readVirtualTables, withTablesBehind } from './virtual-tables';

/** The user's tables and views by name, without SQLite's own or the storage of virtual tables. */
export function listTables(connection: Connection): TableInfo[] {
  // Otherwise the result would depend on what the connection last ran.
  connection.exec('PRAGMA foreign_keys = OFF');
  const storage = readStorageTables(connection);
  const searchIndexes = readVirtualTables(connection).flatMap(({ name, module }) => (module === 'fts5' ? name : []));
  return connection
    .all<[string, TableInfo['kind']]>(
      "SELECT name, replace(type, 'shadow', 'table') FROM pragma_table_list WHERE schema = 'main' ORDER BY name COLLATE NOCASE",
    )
    .filter(([name]) => !isInternal(name) && !storage.has(name))
    .map(([name, kind]) => {
      const columns = listColumns(connection, name);
      const foreignKeys = kind === 'table' ? readForeignKeys(connection, name) : [];
      const unusable = unusableOf(connection, name);
      const madeFrom = kind === 'virtual' ? sourcesOf(connection, name, storage) : [];
      return {
        name,
        kind,
        columns,
        foreignKeys,
        ...(searchIndexes.includes(name) && { isSearchIndex: true }),
        ...(madeFrom.length > 0 && { madeFrom }),
        ...(unusable && { unusable }),
      };
    });
}

export function listColumns(connection: Connection, table: string): TableInfo['columns'] {
  try {
    return connection
      .all<[string, string, number, number]>(
        `SELECT name, type, pk, "notnull" FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1`,
        [table],
      )
      .map(([name, type, keyPosition, notNull]) => ({ name, type, primaryKey: keyPosition > 0, notNull: notNull > 0 }));
  } catch {
    // A broken view, or a table whose module is missing, must not hide the others. `unusable` gives the reason.
    return [];
  }
}

/** Also by way of a view, or of another virtual table. */
function sourcesOf(connection: Connection, virtual: string, storage: Set<string>): NonNullable<TableInfo['madeFrom']> {
  const behind = withTablesBehind(connection, [virtual]);
  const names = readSchema(connection).flatMap(({ name, rootPage, sql }) =>
    !rootPage && behind.has(name) ? tokenize(sql ?? '').map(nameOf) : [],
  );
  return [...behind]
    .filter((table) => table !== virtual && !storage.has(table))
    .flatMap((table) => listColumns(connection, table).map(({ name }) => ({ table, column: name })))
    .filter(({ column }) => names.some((name) => sameName(name, column)));
}

function unusableOf(connection: Connection, table: string): TableInfo['unusable'] {
  const unusable = findUnusable(connection, table);
  const english = unusable && inEnglish(() => findUnusable(connection, table))?.reason;
  return unusable && english !== unusable.reason ? { ...unusable, english } : unusable;
}

/** Preparing a statement compiles every index, constraint and trigger that it can reach. */
function findUnusable(connection: Connection, table: string): TableInfo['unusable'] {
  const quoted = `main.${quoteIdentifier(table)}`;
  const readError = prepareError(connection, `SELECT * FROM ${quoted}`);
  if (readError) {
    const feature = describeMissingFeature(readError);
    return { cannot: 'read', reason: feature ? t`it needs ${feature}` : t`SQLite reports "${readError}"` };
  }
  const assignments = connection
    .all<[string]>("SELECT name FROM pragma_table_xinfo(?, 'main') WHERE hidden = 0", [table])
    .map(([column]) => `${quoteIdentifier(column)} = ?`);
  const writes = {
    INSERT: `INSERT INTO ${quoted} DEFAULT VALUES`,
    UPDATE: `UPDATE ${quoted} SET ${assignments.join()}`,
    DELETE: `DELETE FROM ${quoted} WHERE ?`,
  };
  const failures = Object.entries(writes).flatMap(([verb, sql]) => {
    const error = prepareError(connection, sql) ?? '';
    const feature = describeMissingFeature(error);
    return feature ? [{ verb, feature, isModule: error.includes('no such module') }] : [];
  });
  const [first] = failures;
  if (!first) return undefined;
  const verbs = failures.filter(({ feature }) => feature === first.feature).map(({ verb }) => verb);
  const subject = first.isModule ? t`a trigger` : t`an index, constraint or trigger`;
  return { cannot: 'write', reason: t`on ${verbs.join(', ')}, ${subject} needs ${first.feature}` };
}

function describeMissingFeature(error: string): string | undefined {
  const [, kind, name = ''] =
    /(?:no such|unknown) (module|function|collation)(?: sequence)?: (.+?)(?:\(\))?$/.exec(error) ?? [];
  if (!kind) return undefined;
  const names: Record<string, string> = {
    module: t`the module ${name}`,
    function: t`the function ${name}`,
    collation: t`the collation ${name}`,
  };
  if (kind === 'module' && isOnlyInOfficialBuild(name))
    return t`${name}, which cannot be used beside FTS3, FTS4 or UTF-16 text`;
  return t`${names[kind] ?? name}, which Spotter's SQLite lacks`;
}

function prepareError(connection: Connection, sql: string): string | undefined {
  try {
    return connection.withStatement(sql, () => undefined);
  } catch (error) {
    return messageOf(error);
  }
}
