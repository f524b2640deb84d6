/**
 * The kinds of tool. `code` holds what the kinds that run users' code share, and `builtin` has `query` and `schema`.
 *
 * To add a kind:
 * 1. Add it to `Tool` in core/log/setup.ts. The compiler then names the tables that need a row.
 * 2. Add its entry to resources/agent.schema.json, and to `WrittenTool`, `keysByKind` and `resolveEntry` in agent-file.
 *    All of these take an unknown kind for SQL.
 * 3. Write the function that runs it, in a new folder, and list it below. `Toolbox` makes every check around it.
 * 4. Give it a label in views/tool-facts.ts. If it reads context values, add them to `contextNames`.
 *
 * A kind that runs users' code needs no such function. Add it to `ToolSource` in core/ports/tool-host.ts, list it with
 * `runCodeTool`, and add its `ToolHost` to `openCodeHosts`. python/host.ts is the shortest.
 */
import { join } from 'node:path';
import type { Json } from '../base/json';
import type { Tool } from '../core/log/setup';
import { runBuiltinTool } from './builtin/builtin-tools';
import { CodeHosts } from './code/code-hosts';
import { runCodeTool } from './code/code-tool';
import type { CopyParts } from './code/copy/code-copy';
import type { Execution, RunScope } from './execution';
import { McpHost } from './mcp/host';
import { ModuleHost } from './module/host';
import { PythonHost } from './python/host';
import { runSqlTool } from './sql/sql-tool';

type RunTool<T extends Tool> = (tool: T, input: Json, scope: RunScope) => Promise<Execution>;

const kinds: { [Kind in Tool['kind']]: RunTool<Tool & { kind: Kind }> } = {
  sql: runSqlTool,
  query: runBuiltinTool,
  schema: runBuiltinTool,
  module: runCodeTool,
  python: runCodeTool,
  mcp: runCodeTool,
  program: () => Promise.reject(new Error('Only a program runs its own tools.')),
};

export const runTool: RunTool<Tool> = (tool, input, scope) => (kinds[tool.kind] as RunTool<Tool>)(tool, input, scope);

export interface CodeHostParts extends CopyParts {
  /** The interpreter for Python tools, when the user has chosen one. */
  python?(): string | undefined;
}

/** A host for each kind that runs users' code. None starts a process before it is used. */
export function openCodeHosts(parts: CodeHostParts): CodeHosts {
  const { database, root, python } = parts;
  const dist = join(root, 'dist');
  const hosts = {
    module: new ModuleHost({ dist, database }),
    python: new PythonHost({ resources: join(root, 'resources'), interpreter: python }),
    mcp: new McpHost({ dist }),
  };
  return new CodeHosts(hosts, parts);
}
