import { quoteIdentifier, sameName } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { flushIndexes, readIndexTriggers } from '../schema/virtual-tables';

/**
 * A search index would go stale while triggers are turned off. This gives each trigger on `tables` a temporary copy,
 * with only the statements that write to virtual tables, save those that are `written` in another way.
 */
export function keepingIndexesCurrent<T>(sql: SqlConnection, tables: string[], written: string[], write: () => T): T {
  for (const { table, head, writes } of readIndexTriggers(sql)) {
    const body = writes.flatMap((each) => (written.includes(each.target) ? [] : `${each.sql};`)).join(' ');
    if (body && tables.some((name) => sameName(name, table))) sql.exec(`CREATE TEMP ${head} BEGIN ${body} END`);
  }
  const result = write();
  flushIndexes(sql);
  for (const [name] of sql.all<[string]>("SELECT name FROM temp.sqlite_schema WHERE type = 'trigger'"))
    sql.exec(`DROP TRIGGER temp.${quoteIdentifier(name)}`);
  return result;
}
