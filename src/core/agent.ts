import { type JsonObject, sameJson } from '../base/json';
import type { Problem } from '../base/problems';
import type { ModelChoice } from './model-names';
import type { DatabaseSource, HiddenColumns, TableInfo } from './ports/database';
import type { ModelSettings, ToolChoice, ToolSpec } from './ports/model';
import type { Effects, ToolSource } from './ports/tool-host';

export interface Limits {
  /** For each turn. */
  modelCalls: number;
  /** Input and output together. */
  turnTokens?: number;
  toolSeconds: number;
  rows: number;
  resultBytes: number;
}

export const defaultLimits: Limits = { modelCalls: 25, toolSeconds: 10, rows: 100, resultBytes: 32_000 };

export type Approval = 'never' | 'ask' | 'deny';

interface AnyTool extends ToolSpec {
  enabled: boolean;
  approval: Approval;
  authorize?: { sql: string; message?: string };
  output?: JsonObject;
  /** Columns that are named like secrets, and whose values the model does not get. */
  hidden?: HiddenColumns;
}

export interface SqlTool extends AnyTool {
  kind: 'sql';
  sql: string[];
  writes: boolean;
  result?: string;
  empty?: { sql?: string; result: string };
}

export interface BuiltinTool extends AnyTool {
  kind: 'schema' | 'query';
}

export interface CodeTool extends AnyTool {
  kind: ToolSource['kind'];
  effects: Effects;
  revision?: string;
}

export type Tool = SqlTool | BuiltinTool | CodeTool;

export function isCode(tool: Tool): tool is CodeTool {
  return 'effects' in tool;
}

/** Whether going back a step undoes all that the tool did. */
export function isRewound(tool: Tool): boolean {
  return !isCode(tool) || tool.effects === 'database';
}

/** Whether it may run before it is approved, to show its rows. A server would learn the arguments, so none may. */
export function canPreview(tool: Tool): boolean {
  return isRewound(tool) && tool.kind !== 'mcp';
}

/** Where a tool comes from. It is not logged: a server's entry can hold secrets. */
export interface Origin {
  /** The index of its entry under `tools`. */
  entry: number;
  /** For code: its source, the name that it has there, and its line. */
  code?: { source: ToolSource; name: string; line?: number };
}

/** The part of an agent that the log records, once per change. */
export interface Setup {
  system?: string;
  model: ModelSettings;
  toolChoice: ToolChoice;
  limits: Limits;
  foreignKeys: boolean;
  /** How many turns are sent whole; one of the two. Absent means all. */
  conversationManager?: { window?: number; summary?: number };
  tools: Tool[];
  /** Without secrets. */
  context?: Context;
  /** The names whose values were given for this branch, in place of the agent file's. Secrets are among them. */
  given?: string[];
  /** A digest of the secret values, which tells one user's from another's. */
  secrets?: string;
  /** The model that was chosen in place of the agent file's, when it is of another service. */
  chosen?: ModelChoice;
}

/** Values that the application knows and the model cannot set. */
export type Context = Record<string, string | number | boolean | null>;

export interface Agent {
  name: string;
  setup: Setup;
  context: Context;
  /** `name` is the path from the agent file's folder. */
  database?: DatabaseSource & { name: string; apply: 'manual' | 'auto' };
  origins: ReadonlyMap<string, Origin>;
  /** Offered in an empty chat. */
  questions: string[];
}

/** `agent` is absent when any problem is an error. */
export interface CheckedAgent {
  agent?: Agent;
  problems: Problem[];
  tables?: TableInfo[];
}

export function findTool(setup: Setup | undefined, name: string): Tool | undefined {
  return setup?.tools.find((tool) => tool.name === name);
}

export function sameContext(one: Setup | undefined, other: Setup | undefined): boolean {
  return sameJson([one?.context, one?.given, one?.secrets], [other?.context, other?.given, other?.secrets]);
}

export function specOf({ name, description, input }: ToolSpec): ToolSpec {
  return description?.trim() ? { name, description, input } : { name, input };
}
