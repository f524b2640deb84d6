import { quoteIdentifier } from '../../sql/tokens';
import type { Column, Relation } from '../catalog/catalog';

/* SQL about one row of a table, which goes by the name `r`. */

/** bool, bytea, the numbers, oid, money, the network addresses, the dates and times, and uuid. */
const orderedTypes = new Set([
  16, 17, 20, 21, 23, 26, 650, 700, 701, 790, 869, 1082, 1083, 1114, 1184, 1186, 1266, 1700, 2950,
]);
/** How many columns of a table with no key decide its order, before its digest does. */
const leadingColumns = 4;

export function isTable({ kind }: Relation): boolean {
  return kind === 'table' || kind === 'partitioned';
}

export function columnSql(name: string): string {
  return `r.${quoteIdentifier(name)}`;
}

/** The value as the server sends it, which a cast to text does not always give. */
export function textSql(name: string): string {
  return `(CASE WHEN num_nulls(${columnSql(name)}) = 0 THEN concat(${columnSql(name)}) END COLLATE "C")`;
}

export function rowDigest({ columns }: Pick<Relation, 'columns'>): string {
  return `md5(ROW(${columns.map(({ name }) => columnSql(name)).join()})::text)`;
}

/** Any other type is ordered by its text, since not every type has an order. */
export function hasOwnOrder({ typeOid }: Column): boolean {
  return orderedTypes.has(typeOid);
}

/** An order in which only equal rows tie. Where a row is stored would not do: that changes as a copy is moved. */
export function ownOrder(relation: Relation): string[] {
  if (relation.key.length > 0) return relation.key.map(columnSql);
  const leading = relation.columns.slice(0, leadingColumns);
  return [
    ...leading.map((column) => (hasOwnOrder(column) ? columnSql(column.name) : textSql(column.name))),
    `${rowDigest(relation)} COLLATE "C"`,
  ];
}
