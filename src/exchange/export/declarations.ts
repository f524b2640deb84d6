import { isCode, type Tool } from '../../core/agent';
import { sameJson } from '../../core/json';
import type { Plan } from './plan';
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
  const serverName = (entry: number): string =>
    `${isPython ? 'SERVER_' : 'server'}${[...plan.servers.keys()].indexOf(entry) + 1}`;

  const ownFields = (tool: Tool): Fields['fields'] => {
    if (tool.kind === 'sql') {
      const { sql, writes, result, empty } = tool;
      return { sql, writes: writes || undefined, result, empty: part('Empty', 'sql_tool', empty) };
    }
    const { entry = 0, code } = plan.agent.origins.get(tool.name) ?? {};
    if (!code) return {};
    const { source, name } = code;
    const actsOutside = (!isPython && isCode(tool) && tool.effects === 'outside') || undefined;
    if (source.kind === 'mcp') {
      use('McpServer', 'mcp_tool');
      return { server: new Code(serverName(entry)), remoteName: name, actsOutside };
    }
    const file = plan.ownCode.pathOf(source.file);
    return source.kind === 'python'
      ? { file, function: name, databaseEnv: source.databaseEnv }
      : { file, exported: name, actsOutside };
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
      authorize: part('Authorize', 'tool', tool.authorize),
      approval: tool.approval,
      ...ownFields(tool),
      output: tool.output,
    });
  });
  if (isPython) use('Tool', 'tool');
  return {
    servers: [...plan.servers].map(([entry, server]) => `${serverName(entry)} = ${sourceOf(server, plan.language)}`),
    tools,
    imports: [...imports.keys()].sort().map((file) => [file, [...(imports.get(file) ?? [])].sort()]),
  };
}

/** The context, with `read` giving the code for a value that comes from a variable. */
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
