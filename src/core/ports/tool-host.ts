import type { Json, JsonObject } from '../../base/json';
import type { Statement } from '../log/calls';
import type { DataState } from '../log/data-state';
import type { Changes } from '../log/rows';
import type { CodeTool, Context, Limits } from '../log/setup';
import type { ServerSource } from './database-source';
import type { ToolSpec } from './model';
import type { Redirection } from './redirection';

/** Paths are absolute. It can hold secrets, so it is never logged. */
interface AnySource {
  /** Where the code runs: the agent file's folder, or a server's `cwd`. */
  folder: string;
  env?: Record<string, string>;
  /** A variable for the branch's copy, whose path or URL takes the place of `{path}` and `{url}`. */
  databaseEnv?: { name: string; value: string };
  /** The user's own database file, which the code must not reach. */
  protects?: string;
  /** The same for a database on a server. */
  protectsServer?: ServerSource;
  /** In a case's run: the code sees the `now` of each call's data. */
  holdsClock?: true;
  /** The copy that the code opens instead, and the start-up hooks that redirect it. Set when the code is started. */
  copy?: {
    /** For a server there is no such file, and only the hooks' own are named after it. */
    path: string;
    redirection: Redirection;
    nodeHook: string;
    clockHook: string;
    pythonHooks: string;
  };
}

export interface ModuleSource extends AnySource {
  kind: 'module';
  file: string;
}

export interface PythonSource extends AnySource {
  kind: 'python';
  file: string;
}

export interface ServerProgram {
  command: string;
  args?: string[];
  /** Null takes a variable away. */
  env?: Record<string, string | null>;
  envFile?: string;
}

export interface McpSource extends AnySource {
  kind: 'mcp';
  server: ServerProgram | { url: string; headers?: Record<string, string>; sse?: true };
  /** Left out of its list, by the server's own names. */
  disabledTools?: string[];
}

export type ToolSource = ModuleSource | PythonSource | McpSource;

export function serverProgramOf(source: ToolSource): ServerProgram | undefined {
  return source.kind === 'mcp' && 'command' in source.server ? source.server : undefined;
}

/** A source's file, or its command and arguments, which may name files. Empty for a server at a URL. */
export function commandOf(source: ToolSource): string[] {
  if (source.kind !== 'mcp') return [source.file];
  const program = serverProgramOf(source);
  return program ? [program.command, ...(program.args ?? [])] : [];
}

export type Effects = CodeTool['effects'];

export type FrameworkName = 'AI SDK' | 'Strands' | 'Strands TOOL_SPEC' | 'LangChain';

export interface FoundTool extends ToolSpec {
  /** Absent for a module's `run`, for Python's Strands `@tool` and for MCP. */
  framework?: FrameworkName;
  output?: JsonObject;
  /** Present only when a module declares it. An MCP server's declaration is not trusted. */
  effects?: Effects;
  /** Changes when the tool's code does. */
  revision?: string;
  /** Where it is defined in its source file, from 1. */
  line?: number;
  /** The arguments that take null, though Strands leaves that out of the schema. */
  takesNull?: string[];
  /** Why it cannot be offered. It is left out, with this as a warning. */
  flaw?: string;
}

export interface CodeScope {
  data: DataState;
  foreignKeys: boolean;
  context: Context;
  /** `toolSeconds` covers the call, not starting its process. */
  limits: Limits;
  /** Whether a call that fails leaves nothing behind. */
  isRewound?: boolean;
  signal: AbortSignal;
}

export type CodeOutcome = (
  | {
      kind: 'done';
      /** What the model gets, before it is cut to `resultBytes`. */
      text: string;
      /** In base64, before their format and size are checked. */
      images?: string[];
      /** What an `output` schema is checked against, when the result is more than text. */
      structured?: Json;
      /** That result with every digit of its numbers, where `text` is not it. */
      json?: string;
      changes?: Changes;
      /** All the SQL that it ran, unless some is not known. */
      trace?: Statement[];
    }
  /** The tool threw, crashed or reported an error. Its row changes are dropped. */
  | { kind: 'error'; message: string }
  | { kind: 'timeout' }
  | { kind: 'cancelled' }
) & {
  /** What the code printed, and any stack trace: for the user, and of bounded size. */
  log?: string;
  /** The SQL that it ran, where that is known. */
  statements?: string[];
};

/** Runs one kind of user code, in child processes that it keeps between calls. */
export interface ToolHost<Source extends ToolSource> {
  /** The tools as the code is now. Quick when nothing has changed. Rejects with a UserError. */
  list(source: Source, stop?: AbortSignal): Promise<FoundTool[]>;
  /** The tools without waiting, if a call is under way that `list` would wait for and the code has not changed. */
  listDuringCall?(source: Source): Promise<FoundTool[] | undefined>;
  /** The arguments have been validated. Never rejects, and never runs the tool twice. */
  call(source: Source, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome>;
  /** Ensures that no process keeps using the data that is now in the source's copy. */
  releaseCopy(source: Source): Promise<void>;
  /** Ends every process that it started. */
  dispose(): Promise<void>;
}
