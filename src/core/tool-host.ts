import type { Context, Limits } from './agent';
import type { DataState } from './database';
import type { Json, JsonObject } from './json';
import type { ToolSpec } from './model';
import type { Changes } from './rows';

/** Paths are absolute. `folder` is the agent file's, and is where the code runs. */
export interface ModuleSource {
  kind: 'module';
  file: string;
  folder: string;
}

export interface PythonSource {
  kind: 'python';
  file: string;
  folder: string;
  /** The variable that holds the path of the branch's copy. */
  databaseEnv?: string;
  /** The user's own database, which the code is not allowed to open. */
  protects?: string;
}

/** It can hold secrets, so it is never logged. */
export interface McpSource {
  kind: 'mcp';
  folder: string;
  server:
    | { command: string; args?: string[]; env?: Record<string, string> }
    | { url: string; headers?: Record<string, string> };
}

export type ToolSource = ModuleSource | PythonSource | McpSource;

/** `database`: it does nothing but read, or write to the branch's copy. `outside`: it may do what no rewind undoes. */
export type Effects = 'database' | 'outside';

export interface FoundTool extends ToolSpec {
  output?: JsonObject;
  /** Only when the code itself declares it. */
  effects?: Effects;
  /** Changes when the tool's code does. */
  revision?: string;
  /** Where it is defined in its source file, from 1. */
  line?: number;
}

export interface CodeScope {
  data: DataState;
  foreignKeys: boolean;
  context: Context;
  /** `toolSeconds` covers the call, not starting its process. */
  limits: Limits;
  signal: AbortSignal;
}

export type CodeOutcome = (
  | {
      kind: 'done';
      /** What the model gets, before it is cut to `resultBytes`. */
      text: string;
      /** What an `output` schema is checked against, when the result is more than text. */
      structured?: Json;
      changes?: Changes;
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
  list(source: Source): Promise<FoundTool[]>;
  /** The arguments have been validated. Never rejects, and never runs the tool twice. */
  call(source: Source, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome>;
  /** Ends every process that it started. */
  dispose(): Promise<void>;
}
