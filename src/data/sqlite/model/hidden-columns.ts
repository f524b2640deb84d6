import { hiddenMark } from '../../../base/secrets';
import type { HiddenColumns } from '../../../core/ports/engine';
import { quoteIdentifier, sameName } from '../../sql/tokens';
import type { Connection } from '../connection';
import { readSchema } from '../schema/schema';
import { readStorageTables } from '../schema/virtual-tables';
import { withoutMain } from './without-main';

/*
 * sql.js has no authorizer. But a name is looked up among temporary objects first, so a temporary view can stand in
 * for a table, and not even a WHERE learns what it leaves out. The job's rollback takes the views away.
 */

export function hideColumns(connection: Connection, hidden: HiddenColumns): void {
  const schema = readSchema(connection);
  const createMaskingView = (name: string, query: string): void =>
    connection.exec(`CREATE TEMP VIEW ${quoteIdentifier(name)} AS ${query}`);
  const storage = [...readStorageTables(connection)];
  for (const [table, secret] of Object.entries(hidden)) {
    if (!schema.some(({ type, name }) => type === 'table' && sameName(name, table))) continue;
    const columns = connection
      .all<[string]>("SELECT name FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1", [table])
      .map(
        ([name]) =>
          `${secret.some((each) => sameName(each, name)) ? `'${hiddenMark}' AS ` : ''}${quoteIdentifier(name)}`,
      );
    createMaskingView(table, `SELECT ${columns.join()} FROM main.${quoteIdentifier(table)}`);
    for (const name of storage)
      if (name.startsWith(`${table}_`)) createMaskingView(name, `SELECT '${hiddenMark}' AS hidden`);
  }
  // The file's own views read the tables themselves, and their temporary copies read the masking views.
  for (const { type, sql } of schema) {
    if (type === 'view' && sql) connection.exec(withoutMain(sql).replace('CREATE VIEW', 'CREATE TEMP VIEW'));
  }
}
