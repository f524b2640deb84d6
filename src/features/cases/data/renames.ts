import type { TableInfo } from '../../../core/ports/table-info';

/** What a migration did to a table's names. A column that it dropped has the new name null. */
export interface Renamed {
  table: string;
  columns: Map<string, string | null>;
}

/**
 * The renames, by former table name. They are inferred from the tables and not from the SQL, since most SQLite
 * migrations rebuild the table. A missing table is matched to the new table that shares the most columns with it, and a
 * missing column to the new column in its position.
 */
export function renamesBetween(before: TableInfo[], after: TableInfo[]): Map<string, Renamed> {
  const namesOf = ({ columns }: TableInfo): string[] => columns.map(({ name }) => name);
  const added = after.filter(({ name }) => !before.some((table) => table.name === name));
  const entries = before.flatMap((old): [string, Renamed][] => {
    const shared = (table: TableInfo): number => namesOf(table).filter((name) => namesOf(old).includes(name)).length;
    const [likest] = added
      .filter((table) => shared(table) * 2 >= old.columns.length)
      .sort((a, b) => shared(b) - shared(a));
    const table = after.find(({ name }) => name === old.name) ?? likest;
    return table ? [[old.name, { table: table.name, columns: renamedColumns(namesOf(old), namesOf(table)) }]] : [];
  });
  return new Map(entries);
}

function renamedColumns(before: string[], after: string[]): Map<string, string | null> {
  const renamed = new Map<string, string | null>();
  let next = 0;
  for (const name of before) {
    const candidate = after[next];
    if (after.includes(name)) next = after.indexOf(name) + 1;
    else renamed.set(name, candidate !== undefined && !before.includes(candidate) ? (after[next++] ?? null) : null);
  }
  return renamed;
}
