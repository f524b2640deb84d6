/** What a host can ask of a runner: the process that imports one file of tools, in Node or in Python. */
import type { Json } from '../../base/json';
import type { Caller } from '../../base/workers/protocol';
import type { EngineName } from '../../core/log/data-state';
import type { Cell } from '../../core/log/rows';
import type { Context } from '../../core/log/setup';
import type { FoundTool } from '../../core/ports/tool-host';
import type { SourceFiles } from './source-files';

export type RunnerApi = {
  load(file: string): Promise<{ tools: FoundTool[]; files: SourceFiles }>;
  /** `files` comes again, since a call can import more. */
  call(request: CallRequest, caller: QueryCaller): Promise<CallReply & { files: SourceFiles }>;
  /** Python only: whether the branch's copy can be replaced without the process keeping old data. */
  isFreeOfCopy(nothing: undefined): Promise<boolean>;
};

export interface CallRequest {
  name: string;
  input: Json;
  context: Context;
  /** That of the data behind `db`. */
  engine: EngineName;
}

export interface CallReply {
  failed: boolean;
  /** The result, or the reason for the failure. */
  text: string;
  /** In base64. */
  images?: string[];
  mayBeJson?: boolean;
  /** As in `CodeOutcome`. */
  json?: string;
  /** A transaction is open that only the end of the process can roll back. */
  mustEnd?: boolean;
}

/** During a call, a runner can have the host run SQL on the branch's data. */
export type QueryCaller = Caller<never, Query, QueryAnswer>;

export interface Query {
  method: 'one' | 'all' | 'execute';
  sql: string;
  parameters: Cell[] | Record<string, Cell>;
}

export interface QueryResult {
  columns: string[];
  rows: Cell[][];
  changed: number;
}

export type QueryAnswer = QueryResult | { error: string };

/** Node's runner leaves the standard three to the user's code. */
export const nodeRunnerDescriptor = 3;
