import type { Cell } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { SqliteBuild } from '../builds/build';
import { Connection, type SqlConnection } from '../connection';
import { placeholders } from '../values';
import { insertSchemaEntry, readSchema, type SchemaEntry } from './schema';
import { readStorageTables } from './virtual-tables';

/** All that a copy with no rows needs of a database. */
export interface Outline {
  entries: SchemaEntry[];
  withoutRowid: Set<string>;
  /** FTS5 and R-tree cannot open a table without its settings or its first node. */
  settings: { table: string; rows: Cell[][] }[];
}

export function outlineOf(data: SqlConnection): Outline {
  const settings = [...readStorageTables(data)].flatMap((name) => {
    if (!/_(config|node)$/.test(name)) return [];
    const table = quoteIdentifier(name);
    return { table, rows: data.all(`SELECT * FROM ${table} ${name.endsWith('_node') ? 'LIMIT 1' : ''}`) };
  });
  const withoutRowid = new Set(data.all<[string]>('SELECT name FROM pragma_table_list WHERE wr').flat());
  return { entries: readSchema(data), withoutRowid, settings };
}

/**
 * Running the CREATE statements again would fail on any module, collation or function that sql.js lacks, although a
 * file that has them opens. So the schema's rows are copied as they are, each onto an empty b-tree of the right kind.
 */
export function emptied(build: SqliteBuild, { entries, withoutRowid, settings }: Outline): Uint8Array {
  const to = new Connection(build);
  to.exec('BEGIN');
  const moved = entries.map((entry, at) => {
    if (entry.rootPage === 0) return entry;
    const isIndexTree = entry.type === 'index' || withoutRowid.has(entry.name);
    to.exec(`CREATE TABLE tree${at}(id INTEGER PRIMARY KEY) ${isIndexTree ? 'WITHOUT ROWID' : ''}`);
    return { ...entry, rootPage: to.number('SELECT rootpage FROM sqlite_schema ORDER BY rowid DESC LIMIT 1') };
  });
  to.exec('PRAGMA writable_schema = ON; DELETE FROM sqlite_schema');
  for (const entry of moved) insertSchemaEntry(to, entry);
  to.exec('COMMIT; PRAGMA writable_schema = RESET');
  for (const { table, rows } of settings)
    for (const row of rows) to.all(`INSERT INTO ${table} VALUES (${placeholders(row).join()})`, row);
  const bytes = to.export();
  to.close();
  return bytes;
}
