import { t } from '../base/l10n';
import type { Flaw } from '../base/problems';
import { suggestion } from '../base/suggest';
import { fieldsOf } from '../base/template';
import type { HiddenColumns, StatementFacts } from '../core/ports/engine';
import type { TableInfo } from '../core/ports/table-info';
import { secretColumns } from '../data/secret-columns';
import type { Dialect } from '../data/sql/dialect';
import { nameOf, sameName } from '../data/sql/tokens';
import { statementsOf } from './check-sql';
import type { DeclaredTool } from './definition';

/**
 * The secret columns that a tool could hand to a model, and that the agent file has not let through. `query` lets one
 * through by `reveal`, and a SQL tool by naming it.
 */
export function hiddenColumnsOf(
  tool: DeclaredTool,
  facts: StatementFacts[],
  tables: TableInfo[],
  dialect: Dialect,
): HiddenColumns | undefined {
  if (tool.kind !== 'query' && tool.kind !== 'sql') return undefined;
  const sound = facts.flatMap((fact) => (fact.error === undefined ? fact : []));
  const returned = sound.flatMap(({ columns }) => columns);
  const isWhole = (table: string): boolean => sound.some(({ wholeRows }) => wholeRows?.tables.includes(table));
  const isHidden = (table: string, column: string): boolean =>
    tool.kind === 'query'
      ? !tool.reveal?.some((name) => sameName(name, `${table}.${column}`))
      : (returned.includes(column) || isWhole(table)) &&
        !namesIn(tool, dialect, isWhole(table)).some((name) => sameName(name, column));
  const entries = Object.entries(secretColumns(tables))
    .map(([table, columns]) => [table, columns.filter((column) => isHidden(table, column))] as const)
    .filter(([, columns]) => columns.length > 0);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What the tool's templates name, and its SQL unless a `*` or a whole row selects columns without naming them. */
function namesIn(tool: DeclaredTool, dialect: Dialect, hasWholeRows: boolean): string[] {
  const templates = [tool.result ?? '', typeof tool.empty === 'object' ? tool.empty.result : ''];
  const tokens = statementsOf(tool).flatMap(({ sql }) => dialect.tokenize(sql));
  const hasStar = tokens.some(
    ({ text }, at) => text === '*' && /^(select|returning|distinct|all|[,.])$/i.test(tokens[at - 1]?.text ?? ''),
  );
  return [
    ...templates.flatMap(fieldsOf).map(({ name }) => name),
    ...(hasStar || hasWholeRows ? [] : tokens.map(nameOf)),
  ];
}

/** A row as text does not say which value is which, so none can be hidden in it. Paths are within the tool. */
export function wholeRowFlaws(tool: DeclaredTool, facts: StatementFacts[], tables: TableInfo[]): Flaw[] {
  return statementsOf(tool).flatMap(({ path, role }, index) => {
    const fact = facts[index];
    if (role === 'authorize' || role === 'tables' || !fact || fact.error !== undefined || fact.wholeRows?.as !== 'text')
      return [];
    const whole = fact.wholeRows.tables;
    const secret = qualifiedNames(secretColumns(tables.filter(({ name }) => whole.includes(name)))).join(', ');
    if (!secret) return [];
    return {
      path,
      message: t`This returns a whole row as one text, which could show the model ${secret}. Select the columns, or put the row in to_jsonb().`,
    };
  });
}

export function qualifiedNames(columns: HiddenColumns): string[] {
  return Object.entries(columns).flatMap(([table, names]) => names.map((name) => `${table}.${name}`));
}

/** Paths are within the tool. */
export function revealFlaws({ reveal = [] }: DeclaredTool, tables: TableInfo[]): Flaw[] {
  const all = tables.flatMap(({ name, columns }) => columns.map((column) => `${name}.${column.name}`));
  return reveal.flatMap((name, index) =>
    all.some((each) => sameName(each, name))
      ? []
      : {
          path: ['reveal', index],
          message: t`There is no column ${name}. Write it as table.column.${suggestion(name, all)}`,
        },
  );
}
