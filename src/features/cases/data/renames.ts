import type { TableInfo } from '../../../core/ports/table-info';

/** What a migration did to a table's names. A column that it dropped has the new name null. */
export interface Renamed {
  table: string;
  columns: Map<string, string | null>;
}

/**
 * By former name. They are read from the tables and not from the SQL, since SQLite has most changes made by building
 * the table anew. A new table is the lost one with which it shares the most columns, and a new column the lost one in
 * whose place it stands.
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
