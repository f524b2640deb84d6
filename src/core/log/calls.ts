import type { Json } from '../../base/json';
import type { Context, Setup, Tool } from '../agent';
import type { DataState, Statement } from '../ports/database';
import type { ToolResult } from './messages';
import type { Cell, Changes, Rows } from './rows';

export type Outcome =
  | 'unknown_tool'
  | 'disabled'
  | 'invalid_input'
  | 'unauthenticated'
  | 'unauthorized'
  | 'denied'
  | 'failed'
  | 'timeout'
  | 'cancelled'
  | 'invalid_output'
  | 'empty'
  | 'ok';

export type CheckName = 'exists' | 'enabled' | 'input' | 'authenticated' | 'authorized' | 'approved' | 'ran' | 'output';

export interface Check {
  name: CheckName;
  state: 'passed' | 'failed' | 'pending' | 'not_needed';
  note?: string;
}

/** A call on its way to the tool. */
export interface Call {
  toolUseId: string;
  name: string;
  input: Json;
  /** The model's arguments, when they could not be read as JSON. */
  broken?: { json: string; error: string };
  /** What the model proposed, when the user changed the arguments. */
  proposed?: Json;
}

/** What came of a call: `text` is for the model, and the rest is for the user. */
export interface CallResult {
  outcome: Outcome;
  text: string;
  /** In order, up to the first that failed. */
  checks: Check[];
  ms?: number;
  sql?: { statements: string[]; parameters: Record<string, Cell> };
  rows?: Rows;
  changes?: Changes;
  /** Which limit cut the result, and how to raise it. */
  cut?: string;
  /** What the tool's code printed. */
  log?: string;
  /** The tool ran, and may have done things outside the database. */
  notRewound?: true;
  /** The user's own database file changed while the tool ran. */
  wroteFile?: true;
  /** For code that writes: all the SQL that it ran, which apply tries again. */
  trace?: Statement[];
  /** In JSON, the `Sealed` parts of the call. */
  sealed?: string;
  /** In a case's run: the tool did not run, and this is its recorded result. */
  stoodIn?: true;
  /** The tool cannot be previewed, so this is no result yet: it runs once it is approved. */
  unrun?: true;
}

/** What apply needs of a call, and what must not be readable in the log. */
export interface Sealed {
  context?: Context;
  trace?: Statement[];
}

export interface CallRecord extends Call, CallResult {
  /** Tells the model what the user changed. */
  note?: string;
  /** The user wrote the result, and the tool did not run. */
  supplied?: true;
  /** The result came with an imported conversation: no check ran here, and no row changed. */
  imported?: true;
  /** What the tool returned, when the user edited it. */
  returned?: string;
  /** The user approved this tool for the rest of the conversation. */
  trusted?: true;
}

export interface CallScope {
  setup: Setup;
  data: DataState;
  signal: AbortSignal;
}

export interface Tools {
  /** Why these arguments cannot be used, in words for a person, or undefined when they can. */
  inputProblem(tool: Tool, call: Call, setup: Setup): Promise<string | undefined>;
  /** The checks from `input` to `authorized`. */
  admit(tool: Tool, call: Call, scope: CallScope): Promise<{ checks: Check[] } | { refusal: CallResult }>;
  /** Runs the tool. Its changes take effect only if the result is appended to the log. */
  execute(tool: Tool, call: Call, scope: CallScope): Promise<CallResult>;
}

export function succeeded(outcome: Outcome): boolean {
  return outcome === 'ok' || outcome === 'empty';
}

/** Whether it changed rows, or ran outside the database. */
export function hasActed({ changes, notRewound }: CallResult): boolean {
  return Boolean(changes ?? notRewound);
}

export function awaitsApproval({ checks }: CallResult): boolean {
  return checks.some((check) => check.state === 'pending');
}

export function failedCheck(name: CheckName, outcome: Outcome, text: string, before: Check[] = []): CallResult {
  return { outcome, text, checks: [...before, { name, state: 'failed' }] };
}

export function textForModel(record: CallRecord): string {
  return record.note ? `${record.note}\n${record.text}` : record.text;
}

export function toolResultOf(record: CallRecord): ToolResult {
  return {
    toolUseId: record.toolUseId,
    status: succeeded(record.outcome) ? 'success' : 'error',
    content: [{ text: textForModel(record) }],
  };
}

/** The call alone, without what came of it. */
export function callOf({ toolUseId, name, input, broken, proposed }: Call): Call {
  return { toolUseId, name, input, ...(broken && { broken }), ...(proposed !== undefined && { proposed }) };
}
