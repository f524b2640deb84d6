import { t } from '../../base/l10n';
import type { Flaw } from '../../base/problems';
import { suggestion } from '../../base/suggest';
import type { TableInfo } from '../../core/ports/table-info';
import type { Dialect } from './dialect';
import { joinsTo } from './joins';
import { nameOf, sameName } from './tokens';

/** Adds to the engine's message what does exist. `tables` is undefined when the agent has no database. */
export function explainSqlError(
  dialect: Dialect,
  subject: string,
  error: string,
  sql: string,
  tables: TableInfo[] | undefined,
): Pick<Flaw, 'message' | 'near'> {
  const advice = dialect.quotingAdvice?.(error, sql);
  const cause = `${subject}: ${error.replace(/\.$/, '')}.${advice ? ` ${advice}` : ''}`;
  const { missingTable: table, missingColumn: column, qualifier, near } = dialect.parseError(error);
  if (table) {
    const names = tables?.map(({ name }) => name) ?? [];
    const known = names.length > 0 ? t`The tables are: ${names.join(', ')}.` : t`The database has no tables.`;
    const hint = tables
      ? `${caseHint(dialect, table, names) ?? suggestion(table, names)} ${known}`
      : ` ${t`Name a SQLite file under "database".`}`;
    return { near: table, message: cause + hint };
  }
  if (!column) return { near, message: cause };
  return { near: column, message: cause + columnHint(dialect, column, qualifier, sql, tables ?? []) };
}

/** PostgreSQL reads a bare name in lower case, so a name with capitals is missing until it is quoted. */
function caseHint(dialect: Dialect, missing: string, names: string[]): string | undefined {
  const quoted = names.filter((name) => name !== missing && sameName(name, missing)).map(dialect.writeName)[0];
  return quoted?.startsWith('"') ? ` ${t`Write it as ${quoted}, with the quotes.`}` : undefined;
}

function columnHint(
  dialect: Dialect,
  column: string,
  qualifier: string | undefined,
  sql: string,
  tables: TableInfo[],
): string {
  const words = dialect
    .tokenize(sql)
    .map(nameOf)
    .filter((word) => word.trim() && !sameName(word, 'as'));
  const tableAt = (at: number): TableInfo | undefined =>
    sameName(words[at], column) && !/^(from|join)$/i.test(words[at - 1] ?? '')
      ? undefined
      : (tables.find(({ name }) => sameName(name, `${words[at - 2]}.${words[at]}`)) ??
        tables.find(({ name }) => sameName(name, words[at])));
  // A qualifier is a table's name, or the alias that follows it.
  const [asked] = words.flatMap((word, at) =>
    sameName(word, qualifier) ? (tableAt(at) ?? tableAt(at - 1) ?? []) : [],
  );
  const used = asked ? [asked] : [...new Set(words.flatMap((_, at) => tableAt(at) ?? []))];
  const quoted = caseHint(dialect, column, used.flatMap(columnsOf));
  if (quoted) return quoted + used.map(listed).join('');
  // A column that is asked of the wrong table is usually named after another table, or is in one.
  const holders = [
    ...tables.filter(({ name }) => sameName(name, column.replace(/_?(id|name)$/i, ''))),
    ...tables.filter((table) => columnsOf(table).some((name) => sameName(name, column))),
  ];
  const [elsewhere = ''] = holders.flatMap((table) => {
    const joins = joinsTo(dialect, table, used, tables);
    return joins ? `${listed(table)} ${t`The way to it is: ${joins}`}` : [];
  });
  return (elsewhere ? '' : suggestion(column, used.flatMap(columnsOf))) + used.map(listed).join('') + elsewhere;
}

function columnsOf({ columns }: TableInfo): string[] {
  return columns.map(({ name }) => name);
}

function listed(table: TableInfo): string {
  return ` ${t`${table.name} has: ${columnsOf(table).join(', ')}.`}`;
}
