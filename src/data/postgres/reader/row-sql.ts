import { quoteIdentifier } from '../../sql/tokens';
import type { Column, Relation } from '../catalog/catalog';

/* SQL about one row of a table, which goes by the name `r`. */

const [bool, bytea] = [16, 17];
/** The numbers, oid, money, the network addresses, the dates and times, and uuid. */
const orderedTypes = [20, 21, 23, 26, 650, 700, 701, 790, 869, 1082, 1083, 1114, 1184, 1186, 1266, 1700, 2950];
/** text, char and varchar. */
const textTypes = [25, 1042, 1043];
/** How many columns of a table with no key decide its order, before its digest does. */
const leadingColumns = 4;

export function isTable({ kind }: Relation): boolean {
  return kind === 'table' || kind === 'partitioned';
}

export function isBytes({ typeOid }: Column): boolean {
  return typeOid === bytea;
}

export function isBoolean({ typeOid }: Column): boolean {
  return typeOid === bool;
}

export function isText({ typeOid }: Column): boolean {
  return textTypes.includes(typeOid);
}

/** Any other type is ordered by its text, since not every type has an order. */
export function hasOwnOrder({ typeOid }: Column): boolean {
  return [bool, bytea, ...orderedTypes].includes(typeOid);
}

export function columnSql(name: string): string {
  return `r.${quoteIdentifier(name)}`;
}

/** The value as it is shown. A cast would add to an address its mask, and take a row of NULLs for NULL. */
export function textSql(column: Column): string {
  const value = columnSql(column.name);
  const text = isBoolean(column) ? `${value}::text` : `CASE WHEN num_nulls(${value}) = 0 THEN concat(${value}) END`;
  return `(${text} COLLATE "C")`;
}

export function rowDigest({ columns }: Pick<Relation, 'columns'>): string {
  return `md5(ROW(${columns.map(({ name }) => columnSql(name)).join()})::text)`;
}

/** An order in which only equal rows tie. Where a row is stored would not do: that changes as a copy is moved. */
export function ownOrder(relation: Relation): string[] {
  if (relation.key.length > 0) return relation.key.map(columnSql);
  const leading = relation.columns.slice(0, leadingColumns);
  return [
    ...leading.map((column) => (hasOwnOrder(column) ? columnSql(column.name) : textSql(column))),
    `${rowDigest(relation)} COLLATE "C"`,
  ];
}
