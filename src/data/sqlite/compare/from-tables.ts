import type { Cell } from '../../../core/log/rows';
import type { DataDifference } from '../../../core/ports/data-difference';
import type { TableInfo } from '../../../core/ports/table-info';
import { nameByPlace, type RowScan, type TableSources } from '../../compare/match-rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { Connection } from '../connection';
import { attachAsFormer, rowTests } from '../files/file-diff';
import { diffSchemas, readSchema } from '../schema/schema';
import { listTables } from '../schema/table-list';
import { readShape } from '../schema/table-shape';
import { readStorageTables } from '../schema/virtual-tables';
import { identityOf, readRow } from '../values';

interface Side {
  connection: Connection;
  info?: TableInfo;
}

/** For two whole databases. `second` is of no other use afterwards. */
export function sourcesFromTables(
  first: Connection,
  second: Connection,
): { sources: TableSources[] } & Omit<DataDifference, 'tables'> {
  const storage = new Set([...readStorageTables(first), ...readStorageTables(second)]);
  const schema = diffSchemas(readSchema(first), readSchema(second)).filter(({ name }) => !storage.has(name));
  const [ones, others] = [tablesOf(first), tablesOf(second)];
  const canJoin = first.build === second.build && first.encoding === second.encoding;
  if (canJoin) attachAsFormer(first, second);
  const sources: TableSources[] = [];
  const notCompared: DataDifference['notCompared'] = [];
  for (const table of new Set([...ones.keys(), ...others.keys()])) {
    const [one, other] = [ones.get(table), others.get(table)];
    const unreadable = [one?.unusable, other?.unusable].find((unusable) => unusable?.cannot === 'read');
    const isAlike = canJoin && !schema.some(({ type, name }) => type === 'table' && name === table);
    if (unreadable) notCompared.push({ table, reason: unreadable.reason });
    else sources.push(sourcesOf(table, { connection: first, info: one }, { connection: second, info: other }, isAlike));
  }
  return { sources, schema, notCompared };
}

function tablesOf(connection: Connection): Map<string, TableInfo> {
  return new Map(listTables(connection).flatMap((info) => (info.kind === 'view' ? [] : [[info.name, info]])));
}

function sourcesOf(table: string, first: Side, second: Side, isAlike: boolean): TableSources {
  const namesIn = ({ info }: Side, onlyKey = false): string[] =>
    (info?.columns ?? []).filter(({ primaryKey }) => primaryKey || !onlyKey).map(({ name }) => name);
  const columns = [...new Set([...namesIn(first), ...namesIn(second)])];
  const hasOneKey = identityOf(namesIn(first, true).sort()) === identityOf(namesIn(second, true).sort());
  const primaryKey = hasOneKey ? namesIn(first, true).map((name) => columns.indexOf(name)) : [];
  const quoted = quoteIdentifier(table);

  const source = (side: Side, here: string, there: string): RowScan => {
    if (!side.info) return () => undefined;
    const shape = readShape(side.connection, table);
    const tests = shape && rowTests(shape);
    const own = new Set(namesIn(side));
    const key = primaryKey.length > 0 ? [] : (tests?.keyOfOne ?? (side.info.kind === 'virtual' ? ['one.rowid'] : []));
    const fields = [...key, ...columns.map((name) => (own.has(name) ? `one.${quoteIdentifier(name)}` : 'NULL'))].join();
    // SQLite leaves out the rows that are the same in the same place, which is most of them.
    const [connection, query] =
      isAlike && tests
        ? [
            second.connection,
            `SELECT ${fields} FROM ${here}.${quoted} AS one WHERE NOT EXISTS (SELECT 1 FROM ${there}.${quoted} AS other WHERE ${tests.sameRow})`,
          ]
        : [side.connection, `SELECT ${fields} FROM main.${quoted} AS one`];
    return (visit) =>
      connection.withStatement(query, (statement) => {
        const read = (): { values: Cell[]; name: string } => {
          const row = readRow(statement);
          const values = row.slice(key.length);
          if (primaryKey.length === 0) return { values, name: nameByPlace(row.slice(0, key.length), values) };
          return { values, name: identityOf(primaryKey.map((at) => values[at] ?? null)) };
        };
        while (statement.step()) visit(read);
      });
  };
  return { table, columns, first: source(first, 'former', 'main'), second: source(second, 'main', 'former') };
}
