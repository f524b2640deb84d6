import type { TableInfo } from '../../../core/ports/table-info';
import type { SqlConnection } from '../connection';

export type ForeignKey = TableInfo['foreignKeys'][number];

/** In the order of their declaration, with the parent's name as the parent spells it. */
export function readForeignKeys(sql: SqlConnection, table: string): ForeignKey[] {
  const keys = new Map<number, ForeignKey>();
  const parts = sql.all<[number, string, string, string | null]>(
    `SELECT id, ifnull(parent.name, part."table"), "from", "to" FROM pragma_foreign_key_list(?, 'main') AS part
     LEFT JOIN main.sqlite_schema AS parent ON parent.type = 'table' AND parent.name = part."table" COLLATE NOCASE
     ORDER BY id DESC, seq`,
    [table],
  );
  for (const [id, parent, from, to] of parts) {
    const key = keys.get(id) ?? { columns: [], table: parent, references: [] };
    keys.set(id, key);
    key.columns.push(from);
    if (to === null) key.references = readPrimaryKey(sql, parent);
    else key.references.push(to);
  }
  return [...keys.values()];
}

/** Empty for a table that has none, and for anything but an ordinary table. */
export function readPrimaryKey(sql: SqlConnection, table: string): string[] {
  const isOrdinary = sql.all("SELECT 1 FROM main.sqlite_schema WHERE name = ? AND type = 'table' AND rootpage", [
    table,
  ]);
  if (isOrdinary.length === 0) return [];
  return sql.all<[string]>("SELECT name FROM pragma_table_info(?, 'main') WHERE pk ORDER BY pk", [table]).flat();
}
