import { dirname } from 'node:path';
import { UserError } from '../base/errors';
import { own } from '../base/json';
import { t } from '../base/l10n';
import type { Flaw, Path } from '../base/problems';
import { suggestion } from '../base/suggest';
import type { Agent } from '../core/agent';
import { legalName } from '../core/loop/request';
import { isServer } from '../core/ports/database-source';
import type { FoundTool, ToolSource } from '../core/ports/tool-host';
import { dialectOf } from '../data/dialects';
import { builtinsFor } from './builtins';
import { databaseOf } from './database';
import type { AgentEntry, DeclaredTool, ToolRules, WrittenTool } from './definition';
import { asWarning, isTurnedOff } from './disabled';
import { mcpFlaws, mcpServerOf } from './editor-settings/mcp-entry';
import { Placeholders } from './editor-settings/placeholders';
import { tableChecksOf } from './held-tables';
import { resolveBeside, withoutAccents } from './names';

/** Undefined when the source may not be started to find out, as for text that has not been saved. */
export type ListTools = (source: ToolSource, database: Agent['database']) => Promise<FoundTool[] | undefined>;

export interface ResolvedTools {
  tools: DeclaredTool[];
  flaws: Flaw[];
  /** False when some source's tools are not known. */
  isComplete: boolean;
}

const anyToolKeys = ['enabled', 'approval', 'authorize', 'output', 'ignoreAdvice'];
const codeRules = [...anyToolKeys, 'effects', 'sets', 'tools'];
const codeKeys = [...codeRules, 'env', 'databaseEnv'];
/** The key that makes an entry a kind of tool, and the others that it can have. */
const keysByKind = {
  builtin: [...anyToolKeys, 'description', 'reveal', 'tables'],
  module: codeKeys,
  python: codeKeys,
  mcp: codeKeys,
  sql: [...anyToolKeys, 'name', 'description', 'input', 'result', 'empty', 'sets'],
};
const kinds = Object.keys(keysByKind) as (keyof typeof keysByKind)[];

/** Turns each entry under `tools` into the tools that it stands for. */
export async function resolveTools(file: string, entry: AgentEntry, listTools: ListTools): Promise<ResolvedTools> {
  const database = databaseOf(file, entry);
  const parts = await Promise.all(
    (entry.tools ?? []).map((written, index) => resolveEntry(file, written, index, database, listTools)),
  );
  const { tools, flaws } = withoutNamesakes(parts.flatMap((part) => part.tools));
  return {
    tools,
    flaws: [
      ...parts.flatMap((part, index) => part.flaws.map((flaw) => ({ ...flaw, path: ['tools', index, ...flaw.path] }))),
      ...flaws,
    ],
    isComplete: parts.every((part) => part.isComplete),
  };
}

/** A name goes to an enabled tool: the one that is written in the file, else the first. Code and servers give way. */
function withoutNamesakes(all: DeclaredTool[]): Pick<ResolvedTools, 'tools' | 'flaws'> {
  const rank = ({ enabled, origin }: DeclaredTool): number => (enabled === false ? 2 : 0) + (origin.code ? 1 : 0);
  const owners = new Map(
    all
      .toSorted((one, other) => rank(one) - rank(other))
      .reverse()
      .map((tool) => [tool.name, tool]),
  );
  const givesWay = (tool: DeclaredTool): boolean =>
    owners.get(tool.name) !== tool && (!!tool.origin.code || rank(tool) > rank(owners.get(tool.name) ?? tool));
  const flaws = all.filter(givesWay).flatMap(({ name, enabled, origin: { entry, code } }): Flaw[] => {
    if (!code || enabled === false) return [];
    const message = t`The tool ${code.name} is left out, because there is already a tool named "${name}". Rename one of the two, or turn one off with tools: { ${name}: { enabled: false } }.`;
    return [{ path: ['tools', entry, code.source.kind], message, warning: true, code: 'leftOut' }];
  });
  return { tools: all.filter((tool) => !givesWay(tool)), flaws };
}

async function resolveEntry(
  file: string,
  written: WrittenTool,
  entry: number,
  database: Agent['database'],
  list: ListTools,
): Promise<ResolvedTools> {
  const kind = kinds.find((key) => key in written) ?? 'sql';
  const placeholders = new Placeholders(dirname(file));
  const source = sourceOf(file, written, database, placeholders);
  // A source that is turned off as a whole is not even started.
  const isOff = written.mcp?.disabled || isTurnedOff(written);
  const ofKeys = [...misplacedKeys(written, kind), ...serverFlaws(written)];
  const flaws = isOff ? ofKeys.map(asWarning) : [...ofKeys, ...placeholders.flaws];
  if (flaws.some(({ warning }) => !warning)) return { tools: [], flaws, isComplete: false };
  const one = (tool: Omit<DeclaredTool, 'origin' | 'rules'>): ResolvedTools => ({
    tools: [{ ...tool, rules: rulesOf(written, []), origin: { entry } }],
    flaws,
    isComplete: true,
  });
  if (written.builtin) {
    const dialect = dialectOf(database?.engine);
    const spec = builtinsFor(dialect, written.tables)[written.builtin];
    return one({ kind: written.builtin, ...spec, sql: [], ...written, tableChecks: tableChecksOf(written, dialect) });
  }
  if (!source && written.name !== undefined)
    return one({ kind: 'sql', ...written, name: written.name, sql: written.sql ?? [] });
  if (!source || isOff) return { tools: [], flaws, isComplete: true };
  try {
    const found = await list(source, database);
    const all = (found ?? []).map((tool) => codeTool(tool, source, written, entry));
    const leftOut = (found ?? []).flatMap(({ flaw }, at) =>
      flaw && all[at]?.enabled !== false
        ? { path: [kind], message: flaw, warning: true, code: 'leftOut' as const }
        : [],
    );
    const tools = all.filter((_, at) => !found?.[at]?.flaw);
    if (found) flaws.push(...leftOut, ...unknownNames(written, all), ...sharedSets(written, all));
    return { tools, flaws, isComplete: found !== undefined };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { tools: [], flaws: [...flaws, { path: [kind], message: error.message }], isComplete: false };
  }
}

function sourceOf(
  file: string,
  { module, python, env, databaseEnv: variable, mcp }: WrittenTool,
  database: Agent['database'],
  placeholders: Placeholders,
): ToolSource | undefined {
  const databaseEnv = typeof variable === 'string' ? { name: variable, value: '{path}' } : variable;
  const shared = {
    folder: dirname(file),
    env: env && placeholders.inTable(env, ['env']),
    databaseEnv,
    protects: database?.path,
    ...(isServer(database) && { protectsServer: database }),
  };
  if (module) return { kind: 'module', ...shared, file: resolveBeside(file, module) };
  if (python) return { kind: 'python', ...shared, file: resolveBeside(file, python) };
  return mcp && { kind: 'mcp', ...shared, ...mcpServerOf(mcp, file, placeholders) };
}

function codeTool(
  { line, framework, takesNull, ...found }: FoundTool,
  source: ToolSource,
  written: WrittenTool,
  entry: number,
): DeclaredTool {
  // Python and MCP allow names that providers do not.
  const name = legalName(withoutAccents(found.name)) || 'tool';
  const shared: ToolRules = Object.fromEntries(
    Object.entries(written).filter(([key]) => key !== 'tools' && codeRules.includes(key)),
  );
  const origin = { entry, code: { source, name: found.name, line, framework, takesNull } };
  const particular = own(written.tools ?? {}, name);
  // A tool's own rules must not lift its entry's.
  const rules = [...rulesOf(written, []), ...rulesOf(particular, ['tools', name])];
  return { kind: source.kind, ...found, name, sql: [], ...shared, ...particular, rules, origin };
}

function rulesOf({ authorize = [] }: ToolRules = {}, within: Path): DeclaredTool['rules'] {
  const path = [...within, 'authorize'];
  return Array.isArray(authorize)
    ? authorize.map((rule, index) => ({ ...rule, path: [...path, index] }))
    : [{ ...authorize, path }];
}

function misplacedKeys(written: WrittenTool, kind: keyof typeof keysByKind): Flaw[] {
  const allowed = [kind, ...keysByKind[kind]];
  return Object.keys(written)
    .filter((key) => !allowed.includes(key))
    .map((key) => ({
      path: [key],
      onKey: true,
      message: t`An entry with "${kind}" cannot have "${key}". Its keys are: ${allowed.join(', ')}.`,
    }));
}

function serverFlaws({ mcp, env, databaseEnv }: WrittenTool): Flaw[] {
  if ((mcp?.url ?? mcp?.serverUrl) && (env ?? databaseEnv)) {
    const message = t`Spotter does not start a server that is at a URL, so it cannot set its variables. Give mcp a command instead, or remove this key.`;
    return [{ path: [env ? 'env' : 'databaseEnv'], onKey: true, message }];
  }
  return mcp ? mcpFlaws(mcp) : [];
}

/** Any of the tools that happened to return such a field would change the user. */
function sharedSets({ sets }: WrittenTool, tools: DeclaredTool[]): Flaw[] {
  if (!sets || tools.length <= 1) return [];
  const message = t`This entry has several tools. Say which one sets the values, as in tools: { NAME: { sets: … } }.`;
  return [{ path: ['sets'], onKey: true, message }];
}

/** A rule for a tool that is not there protects nothing, so a slip in its name is an error. */
function unknownNames(written: WrittenTool, tools: DeclaredTool[]): Flaw[] {
  const names = tools.map(({ name }) => name);
  return Object.keys(written.tools ?? {})
    .filter((name) => !names.includes(name))
    .map((name) => ({
      path: ['tools', name],
      onKey: true,
      message: t`There is no tool named "${name}" here.${suggestion(name, names)} The tools are: ${names.join(', ')}.`,
    }));
}
