import type { TableInfo } from '../../core/ports/table-info';
import { quoteIdentifier } from './tokens';

/** One line, with every name quoted so that the model can use it as it stands. */
export function describeTable(table: TableInfo, all: TableInfo[]): string {
  const { name, kind, columns, foreignKeys } = table;
  const tableName = (name: string): string => all.find((each) => each.name === name)?.sqlName ?? quoteIdentifier(name);
  const labels = (values: string[]): string =>
    `ENUM (${values.map((each) => `'${each.replaceAll("'", "''")}'`).join(', ')})`;
  const list = (names: string[]): string => names.map(quoteIdentifier).join(', ');
  const key = columns.filter((column) => column.primaryKey).map((column) => column.name);
  const parts = [
    ...columns.map((column) =>
      [quoteIdentifier(column.name), column.type, column.values && labels(column.values), column.notNull && 'NOT NULL']
        .filter(Boolean)
        .join(' '),
    ),
    ...(key.length > 0 ? [`PRIMARY KEY (${list(key)})`] : []),
    ...foreignKeys.map(
      (each) => `FOREIGN KEY (${list(each.columns)}) REFERENCES ${tableName(each.table)} (${list(each.references)})`,
    ),
  ];
  return `${kind === 'view' ? 'VIEW' : 'TABLE'} ${tableName(name)} (${parts.join(', ')})${noteOn(table)}`;
}

function noteOn({ name, unusable, isSearchIndex }: TableInfo): string {
  if (unusable?.cannot === 'read') return ` -- cannot be read: ${unusable.english ?? unusable.reason}`;
  return isSearchIndex
    ? ` -- FTS5 index: search it with WHERE ${quoteIdentifier(name)} MATCH 'words' ORDER BY rank`
    : '';
}
