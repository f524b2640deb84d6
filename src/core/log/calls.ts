import * as v from 'valibot';
import { isObject, type Json, sameJson } from '../../base/json';
import { summarize } from '../../base/text';
import { imageLine } from './images';
import { ImageBlock, type ToolResult, ToolUse } from './messages';
import { Changes, Rows, sqlParameters } from './rows';
import { flag, json, optionalNumber, optionalText, texts } from './schema-parts';
import { type ContextValues, SetValue } from './set-values';

export const Outcome = v.picklist([
  'unknown_tool',
  'disabled',
  'invalid_input',
  'unauthenticated',
  'unauthorized',
  'denied',
  'failed',
  'timeout',
  'cancelled',
  'invalid_output',
  'empty',
  'ok',
]);
export type Outcome = v.InferOutput<typeof Outcome>;

/** Who granted or denied an approval. */
export const Approver = v.picklist([
  'user',
  /** The user, for the rest of the conversation. */
  'user_always',
  /** The user, at an earlier call, for the rest of the conversation. */
  'standing',
  /** The user, at the call that this one redoes. */
  'redo',
  /** The user, for the whole run, as with --approve. */
  'advance',
  /** The tool's `approval: deny`. */
  'agent_file',
  /** There was nobody to ask. */
  'nobody',
]);
export type Approver = v.InferOutput<typeof Approver>;

export const Check = v.object({
  name: v.picklist(['exists', 'enabled', 'input', 'authenticated', 'authorized', 'approved', 'ran', 'output']),
  state: v.picklist(['passed', 'failed', 'pending', 'not_needed']),
  by: v.optional(Approver),
  /** The user's words for a denial, or what is wrong with the arguments that a program was given. */
  reason: optionalText,
  /** The context values that the call needed and lacked. */
  missing: v.optional(texts),
});
export type Check = v.InferOutput<typeof Check>;
export type CheckName = Check['name'];

/** The model's arguments, when they could not be read as JSON. */
export const BrokenInput = v.object({ json: v.string(), error: v.string() });

/** A tool call, without its result. */
export const Call = v.object({
  ...ToolUse.entries,
  broken: v.optional(BrokenInput),
  /** What the model proposed, when the user changed the arguments. */
  proposed: v.optional(json),
});
export type Call = v.InferOutput<typeof Call>;

export const Statement = v.object({ sql: v.string(), parameters: sqlParameters });
export type Statement = v.InferOutput<typeof Statement>;

/** The limit that cut a result. Older formats stored a sentence. */
export const Cut = v.union([v.object({ limit: v.picklist(['rows', 'resultBytes']), at: v.number() }), v.string()]);
export type Cut = v.InferOutput<typeof Cut>;

/** What came of a call: `text` is for the model, and the rest is for the user. */
export const CallResult = v.object({
  outcome: Outcome,
  text: v.string(),
  /** They follow the text. */
  images: v.optional(v.array(ImageBlock)),
  /** In order, up to the first that failed. */
  checks: v.array(Check),
  ms: optionalNumber,
  sql: v.optional(v.object({ statements: texts, parameters: sqlParameters })),
  /** The last of those statements found no row, so the call was rolled back, as its `orElse` asks. */
  rolledBack: flag,
  rows: v.optional(Rows),
  changes: v.optional(Changes),
  /** By context name, what the tool's `sets` gives the branch's later calls. */
  set: v.optional(v.record(v.string(), SetValue)),
  cut: v.optional(Cut),
  /** What the tool's code printed. */
  log: optionalText,
  /** The tool ran, and may have done things outside the database. */
  notRewound: flag,
  /** The user's own database file changed while the tool ran. */
  wroteFile: flag,
  /** For code that writes: all the SQL that it ran, which apply tries again. */
  trace: v.optional(v.array(Statement)),
  /** In JSON, the `Sealed` parts of the call. */
  sealed: optionalText,
  /** In a case's run: the tool did not run, and this is its recorded result. */
  stoodIn: flag,
  /** A placeholder for a tool that cannot be previewed. The tool runs once the call is approved. */
  unrun: flag,
});
export type CallResult = v.InferOutput<typeof CallResult>;

/** The parts of a call that apply needs, but that hold secrets and are encrypted in the log. */
export interface Sealed {
  context?: ContextValues;
  trace?: Statement[];
}

export const CallRecord = v.object({
  ...Call.entries,
  ...CallResult.entries,
  /** Tells the model what the user changed. */
  note: optionalText,
  /** The user wrote the result, and the tool did not run. */
  supplied: flag,
  /** The result came with an imported conversation: no check ran here, and no row changed. */
  imported: flag,
  /** What the tool returned, when the user edited it. */
  returned: optionalText,
  /** The user approved this tool for the rest of the conversation. */
  trusted: flag,
  /** What a program told its model. It may have run a call that does not meet its schema. */
  status: v.optional(v.picklist(['success', 'error'])),
  /** A program's call that no model call followed, so that its result is not known. */
  unseen: flag,
  /** The rows of this reply's first call may be those of its other calls, or of another conversation's too. */
  shared: v.optional(v.picklist(['calls', 'conversations'])),
});
export type CallRecord = v.InferOutput<typeof CallRecord>;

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

export function failedCheck(
  check: CheckName | Omit<Check, 'state'>,
  outcome: Outcome,
  text: string,
  before: Check[] = [],
): CallResult {
  const facts = typeof check === 'string' ? { name: check } : check;
  return { outcome, text, checks: [...before, { ...facts, state: 'failed' }] };
}

export function textForModel(record: CallRecord): string {
  return record.note ? `${record.note}\n${record.text}` : record.text;
}

/** The result where it is compared or kept as text, with a line for each image. */
export function textWithImages(record: CallRecord): string {
  return [textForModel(record), ...(record.images ?? []).map(imageLine)].filter(Boolean).join('\n');
}

export function toolResultOf(record: CallRecord): ToolResult {
  return {
    toolUseId: record.toolUseId,
    status: record.status ?? (succeeded(record.outcome) ? 'success' : 'error'),
    content: [{ text: textForModel(record) }, ...(record.images ?? [])],
  };
}

/** The call alone, without what came of it. */
export function callOf({ toolUseId, name, input, broken, proposed }: Call): Call {
  return { toolUseId, name, input, ...(broken && { broken }), ...(proposed !== undefined && { proposed }) };
}

/** The call with the user's arguments, and the model's kept beside them. */
export function withInput(call: Call, input: Json): Call {
  const { toolUseId, name } = call;
  const proposed = call.broken?.json ?? (call.proposed === undefined ? call.input : call.proposed);
  return sameJson(proposed, input) ? { toolUseId, name, input } : { toolUseId, name, input, proposed };
}

export function argumentSummary({ input, broken }: Call): string {
  if (broken || !isObject(input)) return summarize(broken?.json ?? JSON.stringify(input), 120);
  const fields = Object.entries(input).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return summarize(fields.join(', '), 120);
}
