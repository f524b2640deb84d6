import { sameJson } from '../../../../base/json';
import { isCode, type Tool } from '../../../../core/agent';
import { contextNames, typesOf } from '../../../../data/bindings';
import { dividedParameters } from '../../../../data/sqlite/dialect/division';
import type { Plan } from '../plan';
import { Code, Fields, type Source, sourceOf } from './source-text';

/** Each kind of tool: what makes one, and the file of the toolkit that has it. */
const kinds: Record<Tool['kind'], [maker: string, file: string]> = {
  sql: ['SqlTool', 'sql_tool'],
  schema: ['SchemaTool', 'builtin_tools'],
  query: ['QueryTool', 'builtin_tools'],
  module: ['CodeTool', 'code_tool'],
  python: ['CodeTool', 'code_tool'],
  mcp: ['McpTool', 'mcp_tool'],
};

export interface Declarations {
  /** The statements that make the MCP servers. */
  servers: string[];
  tools: Source[];
  /** What they need from the toolkit, as [file, names], both in order. */
  imports: [string, string[]][];
}

/** The tools as the project's tools file declares them. No name of the user's becomes an identifier. */
export function declare(plan: Plan): Declarations {
  const isPython = plan.language === 'python';
  const imports = new Map<string, Set<string>>();
  const use = (name: string, file: string): string => {
    const path = isPython ? file : file.replace('_', '-');
    imports.set(path, (imports.get(path) ?? new Set<string>()).add(name));
    return name;
  };
  /** A class in Python, and a plain object in TypeScript. */
  const part = (name: string, file: string, fields: Fields['fields'] | undefined): Fields | undefined =>
    fields && new Fields(isPython ? use(name, file) : '', fields);
  const servers = new Map([...plan.entries].filter(([, { server }]) => server));
  const serverName = (entry: number): string =>
    `${isPython ? 'SERVER_' : 'server'}${[...servers.keys()].indexOf(entry) + 1}`;

  const ownFields = (tool: Tool): Fields['fields'] => {
    if (tool.kind === 'sql') {
      const { sql, writes, result, empty } = tool;
      return {
        sql,
        writes: writes || undefined,
        result,
        empty: part('Empty', 'sql_tool', empty),
        reals: realsIn([...sql, empty?.sql ?? ''], tool),
        hidden: tool.hidden && [...new Set(Object.values(tool.hidden).flat())],
      };
    }
    const { entry = 0, code } = plan.agent.origins.get(tool.name) ?? {};
    if (!code) return { hidden: tool.hidden };
    const { source, name } = code;
    const { env, connects } = plan.entries.get(entry) ?? {};
    const effects = isPython
      ? {}
      : { actsOutside: (isCode(tool) && tool.effects === 'outside') || undefined, connects: connects || undefined };
    if (source.kind === 'mcp') {
      use('McpServer', 'mcp_tool');
      return { server: new Code(serverName(entry)), remoteName: name, ...effects };
    }
    return { file: plan.ownCode.pathOf(source.file), [isPython ? 'function' : 'exported']: name, env, ...effects };
  };

  const tools = plan.tools.map((tool) => {
    const [maker, file] = kinds[tool.kind];
    const offered = plan.offered.get(tool.name) ?? tool.input;
    return new Fields(use(isPython ? maker : maker.replace(/^./, (first) => first.toLowerCase()), file), {
      name: tool.name,
      description: tool.description || tool.name,
      enabled: tool.enabled ? undefined : false,
      input: tool.input,
      offeredInput: sameJson(offered, tool.input) ? undefined : offered,
      authorize: part(
        'Authorize',
        'tool',
        tool.authorize && { ...tool.authorize, reals: realsIn([tool.authorize.sql], tool) },
      ),
      approval: tool.approval,
      ...ownFields(tool),
      output: tool.output,
    });
  });
  if (isPython) use('Tool', 'tool');
  return {
    servers: [...servers].map(([entry, { server, env }]) => {
      const value = new Fields(isPython ? 'McpServer' : 'new McpServer', { ...server, env });
      return `${serverName(entry)} = ${sourceOf(value, plan.language)}`;
    }),
    tools,
    imports: [...imports.keys()].sort().map((file) => [file, [...(imports.get(file) ?? [])].sort()]),
  };
}

/** The arguments that are bound as REAL even when they are whole. */
function realsIn(statements: string[], tool: Tool): string[] | undefined {
  const divided = statements.flatMap(dividedParameters).flatMap((text) => (text.startsWith(':') ? text.slice(1) : []));
  const reals = [...new Set(divided)].filter((name) => typesOf(tool, name).includes('number'));
  return reals.length > 0 ? reals : undefined;
}

/** The names that `--set` takes. Undefined when the user's code could read any. */
export function knownContext({ agent, tools }: Plan): string[] | undefined {
  if (tools.some(({ kind, enabled }) => enabled && (kind === 'module' || kind === 'python'))) return undefined;
  return [...new Set([...Object.keys(agent.context), ...tools.flatMap(contextNames)])];
}

/** The agent file's context, with `read` giving the code for a value that comes from a variable. */
export function contextOf(
  { agent, contextVariables }: Plan,
  read: (variable: string, isNumber: boolean) => string,
): Source {
  return Object.fromEntries(
    Object.entries(agent.context).map(([name, value]) => {
      const variable = contextVariables.get(name);
      return [name, variable ? new Code(read(variable, typeof value === 'number')) : value];
    }),
  );
}

/** The names of the context's numbers that come from variables. */
export function secretNumbers({ agent, contextVariables }: Plan): string[] {
  return Object.keys(agent.context).filter(
    (name) => typeof agent.context[name] === 'number' && contextVariables.get(name),
  );
}
