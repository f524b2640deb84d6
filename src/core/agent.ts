import type { DatabaseSource, TableInfo } from './database';
import type { JsonObject } from './json';
import type { ModelSettings, ToolChoice, ToolSpec } from './model';
import type { Problem } from './problems';

export interface Limits {
  /** For each turn. */
  modelCalls: number;
  toolSeconds: number;
  rows: number;
  resultBytes: number;
}

export const defaultLimits: Limits = { modelCalls: 25, toolSeconds: 10, rows: 100, resultBytes: 32_000 };

export type Approval = 'never' | 'ask' | 'deny';

export interface Tool extends ToolSpec {
  kind: 'sql';
  enabled: boolean;
  approval: Approval;
  authorize?: { sql: string; message?: string };
  output?: JsonObject;
  sql: string[];
  writes: boolean;
  result?: string;
  empty?: { sql?: string; result: string };
}

/** The part of an agent that the log records, once per change. */
export interface Setup {
  system?: string;
  model: ModelSettings;
  toolChoice: ToolChoice;
  limits: Limits;
  foreignKeys: boolean;
  tools: Tool[];
}

/** Values that the application knows and the model cannot set. */
export type Context = Record<string, string | number | boolean | null>;

export interface Agent {
  name: string;
  setup: Setup;
  context: Context;
  database?: DatabaseSource;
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

export function specOf({ name, description, input }: ToolSpec): ToolSpec {
  return description?.trim() ? { name, description, input } : { name, input };
}
