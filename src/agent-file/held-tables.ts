import { t } from '../base/l10n';
import type { Flaw } from '../base/problems';
import { suggestion } from '../base/suggest';
import type { HeldTables } from '../core/ports/engine';
import type { TableInfo } from '../core/ports/table-info';
import type { Dialect } from '../data/sql/dialect';
import { ruleStatement } from '../data/sql/held-tables';
import type { DeclaredTool } from './definition';

/** The entries of `tables` as they are written. One that is false is as good as absent. */
function writtenTables({ tables = {} }: Pick<DeclaredTool, 'tables'>): [string, true | string][] {
  return Object.entries(tables).flatMap(([key, rule]) => (rule === false ? [] : [[key, rule]]));
}

export function tableChecksOf(tool: Pick<DeclaredTool, 'tables'>, dialect: Dialect): DeclaredTool['tableChecks'] {
  return writtenTables(tool).map(([key, rule]) => ({ path: ['tables', key], sql: ruleStatement(dialect, key, rule) }));
}

function findTable(key: string, tables: TableInfo[], { spellsTable }: Dialect): TableInfo | undefined {
  return tables.find(({ name }) => name === key) ?? tables.find(({ name }) => spellsTable(key, name));
}

/** By the tables' own names. `schema` describes only what `query` may read. */
export function heldTablesOf(
  tool: DeclaredTool,
  tools: DeclaredTool[],
  tables: TableInfo[],
  dialect: Dialect,
): HeldTables | undefined {
  const { kind } = tool;
  const query = kind === 'schema' ? tools.find((each) => each.kind === 'query' && each.enabled !== false) : tool;
  if (query?.kind !== 'query' || !query.tables) return undefined;
  return Object.fromEntries(
    writtenTables(query).map(([key, rule]) => [
      findTable(key, tables, dialect)?.name ?? key,
      kind === 'schema' || rule,
    ]),
  );
}

/** What preparing the rules would not show, or not as clearly. Paths are within the tool. */
export function tablesFlaws(tool: DeclaredTool, tables: TableInfo[], dialect: Dialect): Flaw[] {
  if (tool.tables && tool.kind !== 'query') {
    const message = t`Only query has "tables", and schema follows it. Move this to { builtin: query }.`;
    return [{ path: ['tables'], onKey: true, message }];
  }
  if (tool.tables && writtenTables(tool).length === 0) {
    const message = t`No table is listed, so query can read none. List one, as in item: true, or remove the tool.`;
    return [{ path: ['tables'], onKey: true, warning: true, message }];
  }
  const names = tables.map(({ name }) => name);
  const seen = new Set<TableInfo>();
  return Object.entries(tool.tables ?? {}).flatMap(([key, rule]): Flaw[] => {
    const [path, table] = [['tables', key], findTable(key, tables, dialect)];
    if (!table) {
      const known = names.length > 0 ? t`The tables are: ${names.join(', ')}.` : t`The database has no tables.`;
      return [
        { path, onKey: true, message: `${t`There is no table named "${key}".`}${suggestion(key, names)} ${known}` },
      ];
    }
    if (seen.has(table)) return [{ path, onKey: true, message: t`${table.name} is listed twice. Remove one entry.` }];
    seen.add(table);
    let depth = 0;
    const isOneCondition = dialect.tokenize(String(rule)).every(({ text }) => {
      depth += Number(text === '(') - Number(text === ')');
      return depth >= 0 && text !== ';' && (depth > 0 || !/^(WHERE|SELECT)$/i.test(text));
    });
    if (isOneCondition) return [];
    return [
      { path, message: t`A rule is one condition, as it would stand after WHERE, such as customer = $customer.` },
    ];
  });
}
