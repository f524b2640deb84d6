import type { TableInfo } from './database';
import type { Flaw } from './problems';
import { nameOf, tokenize } from './sql-text';
import { didYouMean } from './suggest';

/** Adds to SQLite's message what does exist. `tables` is undefined when the agent has no database. */
export function explainSqlError(
  subject: string,
  error: string,
  sql: string,
  tables: TableInfo[] | undefined,
): Pick<Flaw, 'message' | 'near'> {
  const cause = `${subject}: ${error.replace(/\.$/, '')}.`;
  const table = /no such table: (?:main\.)?(.+)/.exec(error)?.[1];
  if (table) {
    const names = tables?.map(({ name }) => name) ?? [];
    const known = names.length > 0 ? `The tables are: ${names.join(', ')}.` : 'The database has no tables.';
    const hint = tables ? `${didYouMean(table, names)} ${known}` : ' Name a SQLite file under "database".';
    return { near: table, message: cause + hint };
  }
  const column = /(?:no such column:|has no column named) "?(?:[^". ]+\.)*([^"]+)/.exec(error)?.[1];
  if (!column) return { near: /near "(.+)": syntax error/.exec(error)?.[1], message: cause };
  const words = tokenize(sql).map((token) => nameOf(token).toLowerCase());
  const used = (tables ?? []).filter(({ name }) => words.includes(name.toLowerCase()));
  const names = (each: TableInfo): string[] => each.columns.map(({ name }) => name);
  const known = used.map((each) => ` ${each.name} has: ${names(each).join(', ')}.`).join('');
  return { near: column, message: cause + didYouMean(column, used.flatMap(names)) + known };
}
