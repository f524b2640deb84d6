import type { Changes } from '../../../core/log/rows';
import { differingObjects } from '../../compare/differences';
import type { SqlConnection } from '../connection';

export interface SchemaEntry {
  rowid: number;
  type: string;
  name: string;
  table: string;
  rootPage: number;
  sql: string | null;
}

/** SQLite allows no trigger on it, and it has one row per AUTOINCREMENT table, so it is read whole. */
export const sequenceTable = 'sqlite_sequence';

export function readSchema(connection: SqlConnection): SchemaEntry[] {
  return connection
    .all<[number, string, string, string, number | null, string | null]>(
      'SELECT rowid, type, name, tbl_name, rootpage, sql FROM main.sqlite_schema ORDER BY rowid',
    )
    .map(([rowid, type, name, table, rootPage, sql]) => ({ rowid, type, name, table, rootPage: rootPage ?? 0, sql }));
}

/** Changes the schema table's own rows, and has the connection read it again. */
export function editSchema(
  connection: SqlConnection,
  entries: SchemaEntry[],
  edit: (entry: SchemaEntry) => void,
): void {
  if (entries.length === 0) return;
  connection.exec('PRAGMA writable_schema = ON');
  entries.forEach(edit);
  connection.exec('PRAGMA writable_schema = RESET');
}

/** Needs `PRAGMA writable_schema`. */
export function insertSchemaEntry(connection: SqlConnection, entry: SchemaEntry): void {
  connection.all('INSERT INTO main.sqlite_schema(rowid, type, name, tbl_name, rootpage, sql) VALUES (?,?,?,?,?,?)', [
    entry.rowid,
    entry.type,
    entry.name,
    entry.table,
    entry.rootPage,
    entry.sql,
  ]);
}

export function isInternal(name: string): boolean {
  return /^sqlite_/i.test(name);
}

export function diffSchemas(before: SchemaEntry[], after: SchemaEntry[]): NonNullable<Changes['schema']> {
  const defined = (entries: SchemaEntry[]): (SchemaEntry & { sql: string })[] =>
    entries.flatMap(({ sql, ...entry }) => (sql === null || isInternal(entry.name) ? [] : { ...entry, sql }));
  return differingObjects(defined(before), defined(after));
}

/** ALTER TABLE edits a table's row of the schema in place. */
export function findRenamedTable(
  before: SchemaEntry[],
  after: SchemaEntry[],
): { from: string; to: string } | undefined {
  const oldNames = new Map(before.map(({ rowid, name }) => [rowid, name]));
  const table = after.find(({ rowid, type, name }) => type === 'table' && oldNames.get(rowid) !== name);
  const from = table && oldNames.get(table.rowid);
  return table && from !== undefined ? { from, to: table.name } : undefined;
}
