import * as v from 'valibot';
import { sameJson } from '../../base/json';
import { ModelChoice, ModelSettings, ToolChoice, ToolSpec } from '../ports/model';
import { EngineName } from './data-state';
import { jsonObject, optionalNumber, optionalText, texts } from './schema-parts';

export const Limits = v.object({
  /** For each turn. */
  modelCalls: v.number(),
  /** Input and output together. */
  turnTokens: optionalNumber,
  toolSeconds: v.number(),
  rows: v.number(),
  resultBytes: v.number(),
});
export type Limits = v.InferOutput<typeof Limits>;

export const defaultLimits: Limits = { modelCalls: 25, toolSeconds: 10, rows: 100, resultBytes: 32_000 };

export const Approval = v.picklist(['never', 'ask', 'deny']);
export type Approval = v.InferOutput<typeof Approval>;

/** A query that must find a row, and what the model is told if it finds none. */
export const Rule = v.object({ sql: v.string(), message: optionalText });
export type Rule = v.InferOutput<typeof Rule>;

const anyTool = {
  ...ToolSpec.entries,
  /** The engine whose dialect the tool's SQL uses. Absent for the default engine. */
  engine: v.optional(EngineName),
  enabled: v.boolean(),
  /** It is not enabled because one of its schemas cannot work. */
  unusable: v.optional(v.literal(true)),
  approval: Approval,
  authorize: v.optional(v.array(Rule)),
  /** By context name, the column or field of the result that gives its value for the branch's later calls. */
  sets: v.optional(v.record(v.string(), v.string())),
  output: v.optional(jsonObject),
  /** By table, the columns that are named like secrets. The model does not get their values. */
  hidden: v.optional(v.record(v.string(), texts)),
};

export const SqlTool = v.object({
  ...anyTool,
  kind: v.literal('sql'),
  sql: texts,
  /** For each statement, the result of a call that is rolled back because that statement found no row. */
  orElse: v.optional(v.array(v.nullable(v.string()))),
  /** As in `SqlJob`. */
  rowsFrom: optionalNumber,
  writes: v.boolean(),
  result: optionalText,
  empty: v.optional(v.object({ sql: optionalText, result: v.string() })),
});
export type SqlTool = v.InferOutput<typeof SqlTool>;

export const BuiltinTool = v.object({
  ...anyTool,
  kind: v.picklist(['schema', 'query']),
  /** The only tables that may be read: whole, or the rows that meet a condition. */
  tables: v.optional(v.record(v.string(), v.union([v.literal(true), v.string()]))),
});
export type BuiltinTool = v.InferOutput<typeof BuiltinTool>;

export const CodeTool = v.object({
  ...anyTool,
  kind: v.picklist(['module', 'python', 'mcp', 'program']),
  /** `database`: it only reads, or writes to the branch's copy. `outside`: it may do what no rewind undoes. */
  effects: v.picklist(['database', 'outside']),
  /** Changes when the tool's code does. */
  revision: optionalText,
});
export type CodeTool = v.InferOutput<typeof CodeTool>;

export const Tool = v.variant('kind', [SqlTool, BuiltinTool, CodeTool]);
export type Tool = v.InferOutput<typeof Tool>;

/** Whether a kind of tool can reach only the branch's data. Other kinds need approval by default before they run. */
export const staysInDatabase: Record<Tool['kind'], boolean> = {
  sql: true,
  schema: true,
  query: true,
  module: false,
  python: false,
  mcp: false,
  program: false,
};

export function isCode(tool: Tool): tool is CodeTool {
  return 'effects' in tool;
}

export function readsAnyTable(tool: Tool): boolean {
  return tool.kind === 'query' && !tool.tables;
}

export function mayWrite(tool: Tool): boolean {
  return tool.kind === 'sql' ? tool.writes : isCode(tool);
}

/** Whether going back a step undoes all that the tool did. */
export function canRewind(tool: Tool): boolean {
  return staysInDatabase[tool.kind] || (isCode(tool) && tool.effects === 'database');
}

/**
 * Whether the tool may run before approval, to show its rows. An MCP tool may not: its server would see the arguments.
 */
export function canPreview(tool: Tool): boolean {
  return canRewind(tool) && tool.kind !== 'mcp';
}

/** Values that the application knows and the model cannot set. */
export const Context = v.record(v.string(), v.union([v.string(), v.number(), v.boolean(), v.null()]));
export type Context = v.InferOutput<typeof Context>;

/** The part of an agent that the log records, once per change. */
export const Setup = v.object({
  system: optionalText,
  model: ModelSettings,
  toolChoice: ToolChoice,
  limits: Limits,
  foreignKeys: v.boolean(),
  /** How many recent turns are sent whole. `window` drops the older ones, and `summary` summarizes them. */
  conversationManager: v.optional(v.object({ window: optionalNumber, summary: optionalNumber })),
  tools: v.array(Tool),
  /** Without secrets. */
  context: v.optional(Context),
  /** The names whose values were given for this branch, in place of the agent file's. Secrets are among them. */
  given: v.optional(texts),
  /** By given name, the `ranAt` of the last set value that the given one replaces. */
  replaced: v.optional(v.record(v.string(), v.string())),
  /** A digest of the secret values, which tells one user's from another's. */
  secrets: optionalText,
  /** The model that was chosen in place of the agent file's, when it is of another service. */
  chosen: v.optional(ModelChoice),
});
export type Setup = v.InferOutput<typeof Setup>;

export function findTool(setup: Setup | undefined, name: string): Tool | undefined {
  return setup?.tools.find((tool) => tool.name === name);
}

export function sameContext(one: Setup | undefined, other: Setup | undefined): boolean {
  const partsOf = (setup?: Setup): unknown => [setup?.context, setup?.given, setup?.replaced, setup?.secrets];
  return sameJson(partsOf(one), partsOf(other));
}

export function specOf({ name, description, input }: ToolSpec): ToolSpec {
  return description?.trim() ? { name, description, input } : { name, input };
}
