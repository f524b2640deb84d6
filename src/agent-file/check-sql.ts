import { isObject } from '../base/json';
import { t } from '../base/l10n';
import type { Flaw, Path } from '../base/problems';
import { normalizeInput } from '../base/schema/normalize';
import { entriesOf } from '../base/schema/parts';
import { suggestion } from '../base/suggest';
import { fieldsOf } from '../base/template';
import type { StatementFacts } from '../core/ports/engine';
import type { TableInfo } from '../core/ports/table-info';
import type { Dialect } from '../data/sql/dialect';
import { explainSqlError } from '../data/sql/sql-errors';
import type { DeclaredTool, ToolEntry } from './definition';

interface Statement {
  sql: string;
  /** Within the tool. */
  path: Path;
  role: 'main' | 'empty' | 'authorize' | 'tables';
  /** What the model is told if it finds no row: a rule's message, or an `orElse`. */
  otherwise?: { text: string; path: Path };
}

/** All the SQL of a tool, in the order in which it is prepared. */
export function statementsOf(tool: DeclaredTool): Statement[] {
  const { sql, empty, rules } = tool;
  const inMap = (role: Statement['role'], path: Path, sql: string, key: string, text?: string): Statement => ({
    sql,
    role,
    path: [...path, 'sql'],
    ...(text && { otherwise: { text, path: [...path, key] } }),
  });
  const main: Statement[] =
    typeof sql === 'string'
      ? [{ sql, path: ['sql'], role: 'main' }]
      : sql.map((each, index) =>
          typeof each === 'string'
            ? { sql: each, path: ['sql', index], role: 'main' }
            : inMap('main', ['sql', index], each.sql, 'orElse', each.orElse),
        );
  return [
    ...rules.map(({ path, sql, message }) => inMap('authorize', path, sql, 'message', message)),
    ...(tool.tableChecks ?? []).map((check): Statement => ({ ...check, role: 'tables' })),
    ...main,
    ...(typeof empty === 'object' && empty.sql ? [inMap('empty', ['empty'], empty.sql, 'result')] : []),
  ];
}

function argumentNames(tool: Pick<ToolEntry, 'input'>): string[] {
  return entriesOf(tool.input && normalizeInput(tool.input).properties).map(([name]) => name);
}

/** SQL that could not be checked may write. */
export function toolWrites(facts: StatementFacts[]): boolean {
  return facts.length === 0 || facts.some((fact) => fact.error !== undefined || fact.writes);
}

function columnsOf(fact: StatementFacts | undefined): string[] {
  return fact && fact.error === undefined ? fact.columns : [];
}

/**
 * The columns of a tool's result, from the last statement that has all those that `result` and `sets` name. A query
 * that is only there for its `orElse` gives none. `rowsFrom` is as in `SqlJob`.
 */
export function resultSourceOf(tool: DeclaredTool, facts: StatementFacts[]): { columns: string[]; rowsFrom?: number } {
  const main = statementsOf(tool).flatMap((each, at) => (each.role === 'main' ? { ...each, fact: facts[at] } : []));
  const columns = main.map(({ fact }) => columnsOf(fact));
  const fields = fieldsOf(tool.result ?? '').flatMap(({ name, escaped }) => (escaped ? [] : name));
  const needed = [...fields.filter((name) => !argumentNames(tool).includes(name)), ...Object.values(tool.sets ?? {})];
  const last = columns.findLastIndex((names) => names.length > 0);
  const at = main.findLastIndex(({ otherwise, fact }, index) => {
    const names = columnsOf(fact);
    const isGuard = otherwise && fact && !toolWrites([fact]) && (index < main.length - 1 || toolWrites(facts));
    return names.length > 0 && needed.every((name) => names.includes(name)) && (needed.length > 0 || !isGuard);
  });
  const from = at < 0 && needed.length > 0 ? last : at;
  return { columns: columns[from] ?? [], ...(from !== last && { rowsFrom: from }) };
}

/** What can be told without the database. `known` are the context names that have a value or can get one. Paths are within the tool. */
export function parameterFlaws(tool: DeclaredTool, known: string[], dialect: Dialect): Flaw[] {
  const names = argumentNames(tool);
  const declared =
    names.length > 0 ? t`The arguments are: ${names.join(', ')}.` : t`Declare it under input.properties.`;
  return statementsOf(tool).flatMap(({ sql, path, role }) =>
    [...new Set(dialect.parametersOf(sql).map((token) => token.text))].flatMap((text): Flaw[] => {
      const name = text.slice(1);
      const at = { path, near: text };
      if (role === 'tables' && !text.startsWith('$'))
        return [{ ...at, message: t`A rule cannot use ${text}. Write $name for a context value.` }];
      if (text.startsWith(':')) {
        return names.includes(name)
          ? []
          : [{ ...at, message: t`${text} is no argument of this tool.${suggestion(name, names)} ${declared}` }];
      }
      if (!text.startsWith('$') || (/^\d+$/.test(name) && !known.includes(name)))
        return [
          { ...at, message: t`${text} cannot be bound. Write :name for an argument, or $name for a context value.` },
        ];
      if (known.includes(name)) return [];
      const hint = names.includes(name) ? t` For the argument, write :${name}.` : suggestion(name, known);
      const message = t`${text} has no value under context, so calls are refused as unauthenticated unless --set gives one.${hint}`;
      return [{ ...at, message, warning: true }];
    }),
  );
}

/** What preparing the tool's SQL showed. Paths are within the tool. */
export function sqlFlaws(
  tool: DeclaredTool,
  facts: StatementFacts[],
  tables: TableInfo[] | undefined,
  dialect: Dialect,
): Flaw[] {
  const flaws: Flaw[] = [];
  const statements = statementsOf(tool);
  for (const [index, { sql, path, role }] of statements.entries()) {
    const fact = facts[index];
    if (!fact) continue;
    if (fact.error !== undefined)
      flaws.push({
        path,
        ...explainSqlError(dialect, t`The SQL cannot be prepared`, fact.error, sql, tables),
        // Nothing in the file can bring the module, so only this tool's calls fail.
        ...(fact.error.startsWith('no such module') && { warning: true }),
      });
    else if (role === 'tables' && fact.writes)
      flaws.push({ path, message: t`A rule may only read. Write it without the function that writes.` });
    else if (role !== 'main' && fact.writes)
      flaws.push({ path, message: t`${role}.sql may only read. Write it as a SELECT.` });
  }
  if (flaws.length > 0) return flaws;
  const { result, empty } = tool;
  const { columns } = resultSourceOf(tool, facts);
  const check = (template: string | undefined, path: Path, available: string[] = []): Flaw[] =>
    templateFlaws(template ?? '', path, [...new Set([...available, ...argumentNames(tool)])]);
  return [
    ...check(result, ['result'], columns),
    ...setsFlaws(tool, tool.kind === 'sql' ? columns : declaredFields(tool)),
    ...(typeof empty === 'object'
      ? check(empty.result, ['empty', 'result'], columnsOf(facts[statements.findIndex(({ role }) => role === 'empty')]))
      : check(empty, ['empty'])),
    ...statements.flatMap(({ otherwise }) => (otherwise ? check(otherwise.text, otherwise.path) : [])),
  ];
}

/** Undefined unless the tool's `output` schema lists the fields of its result. */
function declaredFields({ output }: ToolEntry): string[] | undefined {
  const row = isObject(output?.items) ? output.items : output;
  return isObject(row?.properties) && !row.additionalProperties ? Object.keys(row.properties) : undefined;
}

function setsFlaws({ sets = {} }: ToolEntry, columns: string[] | undefined): Flaw[] {
  return Object.entries(sets).flatMap(([name, column]): Flaw[] => {
    const path = ['sets', name];
    if (name.startsWith('$'))
      return [{ path, onKey: true, message: t`Write the name without its sign: ${name.slice(1)}.` }];
    const count = columns?.filter((each) => each === column).length;
    if (!columns || count === 1) return [];
    if (count) return [{ path, message: t`The tool returns several columns named "${column}". Rename one with AS.` }];
    const known = columns.length > 0 ? t`It returns: ${columns.join(', ')}.` : t`Select it, or add it to RETURNING.`;
    return [{ path, message: t`The tool does not return "${column}".${suggestion(column, columns)} ${known}` }];
  });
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
