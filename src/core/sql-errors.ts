import type { TableInfo } from './database';
import { t } from './l10n';
import type { Flaw } from './problems';
import { nameOf, tokenize } from './sql-text';
import { suggestion } from './suggest';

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
    const known = names.length > 0 ? t`The tables are: ${names.join(', ')}.` : t`The database has no tables.`;
    const hint = tables ? `${suggestion(table, names)} ${known}` : ` ${t`Name a SQLite file under "database".`}`;
    return { near: table, message: cause + hint };
  }
  const column = /(?:no such column:|has no column named) "?(?:[^". ]+\.)*([^"]+)/.exec(error)?.[1];
  if (!column) return { near: /near "(.+)": syntax error/.exec(error)?.[1], message: cause };
  const words = tokenize(sql).map((token) => nameOf(token).toLowerCase());
  const used = (tables ?? []).filter(({ name }) => words.includes(name.toLowerCase()));
  const names = (each: TableInfo): string[] => each.columns.map(({ name }) => name);
  const known = used.map((each) => ` ${t`${each.name} has: ${names(each).join(', ')}.`}`).join('');
  return { near: column, message: cause + suggestion(column, used.flatMap(names)) + known };
}
