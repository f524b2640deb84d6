import { dirname, resolve } from 'node:path';
import { type Agent, type Approval, type Context, defaultLimits, type Limits, type Tool } from '../core/agent';
import type { DatabaseSource } from '../core/database';
import type { JsonObject } from '../core/json';
import type { ModelSettings, ToolChoice } from '../core/model';
import { agentStem } from './names';

/** An agent file as it is written, once it has passed resources/agent.schema.json. */
export interface AgentEntry {
  name?: string;
  system?: string;
  model: ModelSettings;
  database?: string | { path: string; setup?: string; foreignKeys?: boolean };
  toolChoice?: ToolChoice;
  context?: Context;
  limits?: Partial<Limits>;
  questions?: string[];
  tools?: ToolEntry[];
}

export interface ToolEntry {
  name: string;
  description?: string;
  input?: JsonObject;
  sql: string | string[];
  result?: string;
  empty?: string | { sql?: string; result: string };
  enabled?: boolean;
  approval?: Approval;
  authorize?: { sql: string; message?: string };
  output?: JsonObject;
}

const noArguments: JsonObject = { type: 'object', properties: {}, additionalProperties: false };

/** A file written on Windows works everywhere. */
function resolveBeside(file: string, path: string): string {
  return resolve(dirname(file), path.replaceAll('\\', '/'));
}

export function databaseOf(file: string, { database }: AgentEntry): DatabaseSource | undefined {
  if (database === undefined) return undefined;
  const { path, setup, foreignKeys = true } = typeof database === 'string' ? { path: database } : database;
  return { path: resolveBeside(file, path), ...(setup && { setup: resolveBeside(file, setup) }), foreignKeys };
}

/** A template written below a `|` ends in a line break that its author did not mean. */
function template(text: string): string {
  return text.replace(/\n$/, '');
}

function toolOf(entry: ToolEntry, writes: boolean): Tool {
  const { name, description, result, authorize, output } = entry;
  const empty = typeof entry.empty === 'string' ? { result: entry.empty } : entry.empty;
  return {
    kind: 'sql',
    name,
    ...(description && { description: description.trim() }),
    input: entry.input ?? noArguments,
    enabled: entry.enabled ?? true,
    approval: entry.approval ?? (writes ? 'ask' : 'never'),
    sql: [entry.sql].flat().map((statement) => statement.trim()),
    writes,
    ...(result !== undefined && { result: template(result) }),
    ...(empty && { empty: { ...empty, result: template(empty.result) } }),
    ...(authorize && { authorize }),
    ...(output && { output }),
  };
}

/** Fills in the defaults. `writes` says, for each tool, whether its SQL does. */
export function agentOf(file: string, entry: AgentEntry, writes: boolean[]): Agent {
  const database = databaseOf(file, entry);
  return {
    name: entry.name?.trim() || agentStem(file),
    context: entry.context ?? {},
    questions: entry.questions ?? [],
    ...(database && { database }),
    setup: {
      ...(entry.system && { system: entry.system }),
      model: entry.model,
      toolChoice: entry.toolChoice ?? 'auto',
      limits: { ...defaultLimits, ...entry.limits },
      foreignKeys: database?.foreignKeys ?? true,
      tools: (entry.tools ?? []).map((tool, index) => toolOf(tool, writes[index] ?? true)),
    },
  };
}
