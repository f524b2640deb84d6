import type { Changes, TableChanges } from '../../../core/log/rows';
import type { SqlConnection } from '../connection';
import { keptByTriggers, readVirtualTables } from '../schema/virtual-tables';

/** Parts the rows that the user knows from the storage of virtual tables, and names what changed without showing. */
export function changesOf(connection: SqlConnection, all: TableChanges[]): Changes | undefined {
  if (all.length === 0) return undefined;
  const has = (name: string): boolean => all.some(({ table }) => table === name);
  const changed = readVirtualTables(connection).filter(({ storage }) => storage.some(has));
  if (changed.length === 0) return { tables: all };
  const isStorage = ({ table }: TableChanges): boolean => changed.some(({ storage }) => storage.includes(table));
  const tables = all.filter((each) => !isStorage(each));
  // An index that only follows the listed rows is no news.
  const kept = keptByTriggers(connection, tables);
  const unlisted = changed
    .filter(({ name, contentTable }) => !has(name) && !kept.has(name) && !(contentTable && tables.length > 0))
    .map(({ name }) => name);
  return { tables, storage: all.filter(isStorage), ...(unlisted.length > 0 && { unlisted }) };
}
