import type { TableInfo } from '../../core/ports/table-info';
import { type Dialect, writeTable } from './dialect';
import { quoteIdentifier, sameName } from './tokens';

const mostJoins = 3;

/** The JOIN clauses that lead from one of these tables to another, by the fewest foreign keys. */
export function joinsTo(
  dialect: Dialect,
  target: TableInfo,
  from: TableInfo[],
  tables: TableInfo[],
): string | undefined {
  const paths = new Map<TableInfo, string[]>(from.map((table) => [table, []]));
  for (const [table, path] of paths) {
    if (table === target) return path.join(' ') || undefined;
    for (const next of path.length < mostJoins ? tables : []) {
      const condition = paths.has(next)
        ? undefined
        : (conditionOf(dialect, table, next) ?? conditionOf(dialect, next, table));
      if (condition) paths.set(next, [...path, `JOIN ${writeTable(dialect, next)} ON ${condition}`]);
    }
  }
  return undefined;
}

function conditionOf(dialect: Dialect, child: TableInfo, parent: TableInfo): string | undefined {
  const key = child.foreignKeys.find(({ table }) => sameName(table, parent.name));
  const columnOf = (table: TableInfo, column = ''): string =>
    `${writeTable(dialect, table)}.${dialect.writeName(column)}`;
  return key?.columns
    .map((column, at) => `${columnOf(child, column)} = ${columnOf(parent, key.references[at])}`)
    .join(' AND ');
}

/** Quoted only where it has to be spelt so: quotes cost a model tokens, and escapes in its JSON. */
export function sqlName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !reserved.test(name) ? name : quoteIdentifier(name);
}

/** Reserved words that people give to tables and columns. */
const reserved =
  /^(order|group|index|table|values|from|to|default|check|references|transaction|limit|set|case|when|where|select|update|delete|primary|unique|in|is|on|all|add|commit|collate|constraint)$/i;
