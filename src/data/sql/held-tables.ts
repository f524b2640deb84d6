import type { HeldTables } from '../../core/ports/engine';
import type { TableInfo } from '../../core/ports/table-info';
import type { Dialect } from './dialect';

/** An error has these words when the model's SQL used a table that is not listed. */
export const unlistedMark = 'spotter unlisted';

/** The tables that the model may know of, without the keys that would name the others. */
export function listedTables(all: TableInfo[], held: HeldTables | undefined): TableInfo[] {
  if (!held) return all;
  return all
    .filter(({ name }) => Object.hasOwn(held, name))
    .map((table) => ({ ...table, foreignKeys: table.foreignKeys.filter((key) => Object.hasOwn(held, key.table)) }));
}

/** A rule can end in a comment. */
export function whereOf(rule: true | string): string {
  return rule === true ? '' : ` WHERE (${rule}\n)`;
}

/** A query that can be prepared if the table exists and its rule is sound. */
export function ruleStatement({ quoteTable }: Dialect, table: string, rule: true | string): string {
  return `SELECT * FROM ${quoteTable(table)}${whereOf(rule)}`;
}
