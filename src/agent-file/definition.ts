import { dirname } from 'node:path';
import type { JsonObject } from '../base/json';
import type { Path } from '../base/problems';
import type { Agent, Origin } from '../core/agent';
import type { EngineName } from '../core/log/data-state';
import {
  type Approval,
  type BuiltinTool,
  type Context,
  defaultLimits,
  type Limits,
  type Rule,
  type Setup,
  staysInDatabase,
  type Tool,
} from '../core/log/setup';
import type { HeldTables, HiddenColumns } from '../core/ports/engine';
import type { ModelSettings, ToolChoice } from '../core/ports/model';
import type { Program } from '../core/ports/program';
import type { Effects } from '../core/ports/tool-host';
import type { DatabaseEntry } from './database';
import type { McpEntry } from './editor-settings/mcp-entry';
import { agentStem } from './names';

/** An agent file as it is written, once it has passed resources/agent.schema.json. */
export interface AgentEntry {
  name?: string;
  system?: string;
  systemFile?: string;
  /** Only a program can do without. */
  model?: ModelSettings;
  program?: Pick<Program, 'command' | 'env'> & { effects?: Effects };
  database?: string | DatabaseEntry;
  toolChoice?: ToolChoice;
  conversationManager?: 'none' | Setup['conversationManager'];
  context?: Context;
  limits?: Partial<Limits>;
  questions?: string[];
  ignoreAdvice?: string[];
  tools?: WrittenTool[];
}

/** What any tool can be given. */
export interface ToolRules {
  description?: string;
  enabled?: boolean;
  approval?: Approval;
  authorize?: Rule | Rule[];
  sets?: Tool['sets'];
  output?: JsonObject;
  effects?: Effects;
  ignoreAdvice?: string[];
}

/** One entry under `tools`: a tool, or a source of them. */
export interface WrittenTool extends Partial<ToolEntry> {
  builtin?: BuiltinTool['kind'];
  module?: string;
  python?: string;
  databaseEnv?: string | { name: string; value: string };
  env?: Record<string, string>;
  mcp?: McpEntry;
  tools?: Record<string, ToolRules>;
}

interface ListedStatement {
  sql: string;
  orElse?: string;
}

export interface ToolEntry extends ToolRules {
  name: string;
  reveal?: string[];
  input?: JsonObject;
  tables?: Record<string, boolean | string>;
  sql: string | (string | ListedStatement)[];
  result?: string;
  empty?: string | { sql?: string; result: string };
}

/** One tool of any kind, with all that its entry and its code say about it. Only a SQL tool has statements. */
export interface DeclaredTool extends ToolEntry {
  kind: Tool['kind'];
  origin: Origin;
  revision?: string;
  unusable?: true;
  /** Its entry's rules, and then its own. `path` is a rule's place within the entry. */
  rules: (Rule & { path: Path })[];
  hidden?: HiddenColumns;
  /** For each entry of `tables`, a query that can be prepared if the entry is sound. */
  tableChecks?: { sql: string; path: Path }[];
  held?: HeldTables;
  rowsFrom?: number;
}

/** A program has limits of its own, so these only end one that has run away or hung. */
const programLimits: Partial<Limits> = { modelCalls: 1000, toolSeconds: 120 };

const noArguments: JsonObject = { type: 'object', properties: {}, additionalProperties: false };

/** A template written below a `|` ends in a line break that its author did not mean. */
function template(text: string): string {
  return text.replace(/\n$/, '');
}

function listedStatements({ sql }: Pick<ToolEntry, 'sql'>): ListedStatement[] {
  return [sql].flat().map((each) => (typeof each === 'string' ? { sql: each } : each));
}

function toolOf(declared: DeclaredTool, writes: boolean, engine: EngineName | undefined): Tool {
  const { kind, name, description, result, sets, output, effects = 'outside', revision, hidden, rowsFrom } = declared;
  const authorize = declared.rules.map(({ sql, message }) => ({ sql, ...(message && { message }) }));
  const empty = typeof declared.empty === 'string' ? { result: declared.empty } : declared.empty;
  const head = {
    name,
    ...(description && { description: description.trim() }),
    input: declared.input ?? noArguments,
    ...(engine && { engine }),
    enabled: declared.enabled ?? true,
    ...(declared.unusable && { unusable: declared.unusable }),
    approval: declared.approval ?? ((writes && kind === 'sql') || !staysInDatabase[kind] ? 'ask' : 'never'),
  };
  const tail = {
    ...(authorize.length > 0 && { authorize }),
    ...(sets && { sets }),
    ...(output && { output }),
    ...(hidden && { hidden }),
  };
  if (kind === 'schema' || kind === 'query')
    return { kind, ...head, ...tail, ...(declared.held && { tables: declared.held }) };
  if (kind !== 'sql') return { kind, ...head, effects, ...(revision && { revision }), ...tail };
  const statements = listedStatements(declared);
  const orElse = statements.map((each) => (each.orElse ? template(each.orElse) : null));
  return {
    kind,
    ...head,
    sql: statements.map(({ sql }) => sql.trim()),
    ...(orElse.some(Boolean) && { orElse }),
    ...(rowsFrom !== undefined && { rowsFrom }),
    writes,
    ...(result !== undefined && { result: template(result) }),
    ...(empty && { empty: { ...empty, result: template(empty.result) } }),
    ...tail,
  };
}

/** Fills in the defaults. `writes` says, for each tool, whether its SQL does. */
export function agentOf(
  file: string,
  entry: AgentEntry,
  database: Agent['database'],
  tools: DeclaredTool[],
  writes: boolean[],
): Agent {
  return {
    name: entry.name?.trim() || agentStem(file),
    context: entry.context ?? {},
    questions: entry.questions ?? [],
    ...(entry.systemFile && { systemFile: entry.systemFile }),
    ...(database && { database }),
    ...(entry.program && { program: { effects: 'outside', ...entry.program, folder: dirname(file) } }),
    origins: new Map(tools.map(({ name, origin }) => [name, origin])),
    setup: {
      ...(entry.system && { system: entry.system }),
      model: entry.model ?? { provider: 'program' },
      toolChoice: entry.toolChoice ?? 'auto',
      limits: { ...defaultLimits, ...(entry.program && programLimits), ...entry.limits },
      foreignKeys: database?.foreignKeys ?? true,
      ...(typeof entry.conversationManager === 'object' && { conversationManager: entry.conversationManager }),
      tools: tools.map((tool, index) => toolOf(tool, writes[index] ?? true, database?.engine)),
    },
  };
}
