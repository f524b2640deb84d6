import { UserError } from '../../../base/errors';
import { readEnvFiles } from '../../../base/files/env-files';
import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import type { DataState } from '../../../core/log/data-state';
import type { BuiltinTool, Tool } from '../../../core/log/setup';
import { isServer } from '../../../core/ports/database-source';
import type { DataQueries } from '../../../core/ports/engine';
import type { PortableStatement, SourceMarks } from '../../../core/ports/portable-sql';
import { statementsIn, typesOf } from '../../../data/bindings';
import { namesSetBy } from '../../../data/context-values';
import { dialectOf } from '../../../data/dialects';
import { describeTable } from '../../../data/sql/describe-table';
import { listedTables } from '../../../data/sql/held-tables';

/** What a project on PostgreSQL is told at export, so that it need not read SQL or the catalogs as Spotter does. */
export interface ServerPlan {
  statementOf(tool: Tool, sql: string): PortableStatement | undefined;
  /** What `schema` and `query` go by. */
  files: Record<string, string>;
  hasData: boolean;
  source?: SourceMarks;
  /** Those of the user's shell and `.env` files. */
  variables: NodeJS.ProcessEnv;
}

/** An application can give a context value of another type than the agent file's. */
const contextTypes = ['string', 'number', 'boolean'];

/** Undefined unless the agent's database is on a server. */
export async function planServer(
  agent: Agent,
  tools: Tool[],
  data: DataState,
  database: DataQueries,
): Promise<ServerPlan | undefined> {
  if (!isServer(agent.database) || !database.portableSql) return undefined;
  if (data.engine !== agent.database.engine)
    throw new UserError(t`This branch ran on another kind of database than the agent file names. Export without it.`);
  const typesFor = (tool: Tool, name: string): Json[] => {
    if (!name.startsWith('$')) return typesOf(tool, name.slice(1));
    return namesSetBy(tools).includes(name.slice(1)) ? [...contextTypes, 'array', 'object'] : contextTypes;
  };
  const statements = tools.flatMap((tool) =>
    statementsIn(tool).map((sql) => {
      const names = dialectOf(tool.engine).parametersOf(sql);
      return { tool, sql, types: Object.fromEntries(names.map(({ text }) => [text, typesFor(tool, text)])) };
    }),
  );
  const queries = Object.fromEntries(
    tools.flatMap((tool) => (tool.kind === 'query' ? [[tool.name, { hidden: tool.hidden, tables: tool.tables }]] : [])),
  );
  const found = await database.portableSql(agent.database, data, { statements, queries });
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const files: Record<string, string> = {};
  if (Object.keys(queries).length > 0) files['query.json'] = json(found.queries);
  const schema = tools.find((tool): tool is BuiltinTool => tool.kind === 'schema');
  if (schema) {
    const tables = listedTables(await database.tables(data), schema.tables);
    files['schema.json'] = json(
      tables.map((table) => ({ name: table.name, sqlName: table.sqlName, text: describeTable(table, tables) })),
    );
  }
  const folder = [...agent.origins.values()].find(({ code }) => code)?.code?.source.folder;
  const inFiles = folder ? [...(await readEnvFiles(folder)).values()].reverse() : [];
  return {
    statementOf: (tool, sql) =>
      found.statements[statements.findIndex((each) => each.tool === tool && each.sql === sql)],
    files,
    hasData: !found.isLive,
    source: found.source,
    variables: Object.assign({}, ...inFiles, process.env),
  };
}

/** Whether a text has the source's URL, or a host or password of its that could not be there by chance. */
export function revealsSource(text: string, source: SourceMarks | undefined): boolean {
  if (!source) return false;
  const { host, password = '', swap } = source;
  const isTelling = password.length >= 8 && !/^[a-z]+$/i.test(password);
  const marks = [
    ...(isTelling ? [password, encodeURIComponent(password), JSON.stringify(password).slice(1, -1)] : []),
    ...host.split(',').filter((each) => /^(?!127\.|\/).*\./.test(each)),
  ];
  return swap(text, '') !== text || marks.some((mark) => text.includes(mark));
}
