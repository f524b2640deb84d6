import { isObject, own } from '../base/json';
import { t } from '../base/l10n';
import type { Flaw, Path } from '../base/problems';
import { suggestion } from '../base/suggest';
import { fieldsOf } from '../base/template';
import type { Context } from '../core/log/setup';
import type { StatementFacts } from '../core/ports/engine';
import type { TableInfo } from '../core/ports/table-info';
import type { Dialect } from '../data/sql/dialect';
import { explainSqlError } from '../data/sql/sql-errors';
import type { ToolEntry } from './definition';

interface Statement {
  sql: string;
  /** Within the tool. */
  path: Path;
  role: 'main' | 'empty' | 'authorize';
}

/** All the SQL of a tool, in the order in which it is prepared. */
export function statementsOf({ sql, empty, authorize }: ToolEntry): Statement[] {
  const statements: Statement[] = [];
  if (authorize) statements.push({ sql: authorize.sql, path: ['authorize', 'sql'], role: 'authorize' });
  if (typeof sql === 'string') statements.push({ sql, path: ['sql'], role: 'main' });
  else statements.push(...sql.map((text, index): Statement => ({ sql: text, path: ['sql', index], role: 'main' })));
  if (typeof empty === 'object' && empty.sql)
    statements.push({ sql: empty.sql, path: ['empty', 'sql'], role: 'empty' });
  return statements;
}

export function argumentNames(tool: Pick<ToolEntry, 'input'>): string[] {
  return Object.keys(isObject(tool.input?.properties) ? tool.input.properties : {});
}

export function toolWrites(facts: StatementFacts[]): boolean {
  return facts.some((fact) => fact.error === undefined && fact.writes);
}

/** What can be told without the database. Paths are within the tool. */
export function parameterFlaws(tool: ToolEntry, context: Context, dialect: Dialect): Flaw[] {
  const names = argumentNames(tool);
  const declared =
    names.length > 0 ? t`The arguments are: ${names.join(', ')}.` : t`Declare it under input.properties.`;
  return statementsOf(tool).flatMap(({ sql, path }) =>
    [...new Set(dialect.parametersOf(sql).map((token) => token.text))].flatMap((text): Flaw[] => {
      const name = text.slice(1);
      const at = { path, near: text };
      if (text.startsWith(':')) {
        return names.includes(name)
          ? []
          : [{ ...at, message: t`${text} is no argument of this tool.${suggestion(name, names)} ${declared}` }];
      }
      if (!text.startsWith('$') || (/^\d+$/.test(name) && own(context, name) === undefined))
        return [
          { ...at, message: t`${text} cannot be bound. Write :name for an argument, or $name for a context value.` },
        ];
      if (own(context, name) !== undefined) return [];
      const hint = names.includes(name)
        ? t` For the argument, write :${name}.`
        : suggestion(name, Object.keys(context));
      const message = t`${text} has no value under context, so calls are refused as unauthenticated unless --set gives one.${hint}`;
      return [{ ...at, message, warning: true }];
    }),
  );
}

/** What preparing the tool's SQL showed. Paths are within the tool. */
export function sqlFlaws(
  tool: ToolEntry,
  facts: StatementFacts[],
  tables: TableInfo[] | undefined,
  dialect: Dialect,
): Flaw[] {
  const flaws: Flaw[] = [];
  const columns: Partial<Record<Statement['role'], string[]>> = {};
  for (const [index, { sql, path, role }] of statementsOf(tool).entries()) {
    const fact = facts[index];
    if (!fact) continue;
    if (fact.error !== undefined)
      flaws.push({ path, ...explainSqlError(dialect, t`The SQL cannot be prepared`, fact.error, sql, tables) });
    else if (role !== 'main' && fact.writes)
      flaws.push({ path, message: t`${role}.sql may only read. Write it as a SELECT.` });
    else if (fact.columns.length > 0) columns[role] = fact.columns;
  }
  if (flaws.length > 0) return flaws;
  const { result, empty, authorize } = tool;
  const check = (template: string | undefined, path: Path, available: string[] = []): Flaw[] =>
    templateFlaws(template ?? '', path, [...new Set([...available, ...argumentNames(tool)])]);
  return [
    ...check(result, ['result'], columns.main),
    ...(typeof empty === 'object' ? check(empty.result, ['empty', 'result'], columns.empty) : check(empty, ['empty'])),
    ...check(authorize?.message, ['authorize', 'message']),
  ];
}

function templateFlaws(template: string, path: Path, fields: string[]): Flaw[] {
  return fieldsOf(template).flatMap(({ name, escaped }): Flaw[] => {
    if (escaped !== fields.includes(name)) return [];
    const at = { path, near: `{${name}}` };
    const plain = `{${at.near}}`;
    if (escaped)
      return [{ ...at, warning: true, message: t`${plain} is plain text. For the value, write ${at.near}.` }];
    const known = fields.length > 0 ? t`The fields are: ${fields.join(', ')}.` : t`For plain text, write ${plain}.`;
    return [{ ...at, message: t`${at.near} is neither a column nor an argument.${suggestion(name, fields)} ${known}` }];
  });
}
