import { englishOf } from '../base/errors';
import type { Json } from '../base/json';
import type { Secrets } from '../base/secrets';
import { countedInEnglish } from '../base/text';
import { Interrupted } from '../base/workers/errors';
import type { Agent } from '../core/agent';
import { type CallResult, type Check, type CheckName, failedCheck } from '../core/log/calls';
import type { Rows } from '../core/log/rows';
import type { ContextValues } from '../core/log/set-values';
import { canRewind, type Tool } from '../core/log/setup';
import type { Engine, SqlJob, SqlOutcome } from '../core/ports/engine';
import type { CallScope } from '../core/ports/tools';
import type { CodeHosts } from './code/code-hosts';
import { hideSecretsInRows, markSecrets } from './secret-rows';

export type Unfinished = Exclude<SqlOutcome, { kind: 'done' }>;

/** What each kind of tool is run with. */
export interface RunScope extends CallScope {
  database: Engine;
  codeHosts: CodeHosts;
  origins: Agent['origins'];
  context: ContextValues;
  /** Those of the context, and those that earlier calls wrote to rows. */
  secrets: Secrets;
}

/** What running a tool gave, before its output is checked. `structured` is absent when it did not finish. */
export type Execution = Omit<CallResult, 'checks' | 'set'> & { structured?: Json; taken?: ContextValues };

export function outcomeOfError(error: unknown): Unfinished {
  return error instanceof Interrupted ? { kind: error.reason } : { kind: 'error', message: englishOf(error) };
}

/**
 * Runs SQL on the branch's copy, within the agent's limits. `ms` leaves out loading the data. `columnsToHide` sees the
 * rows before any secret in them is hidden.
 */
export async function runSql(
  job: Pick<SqlJob, 'statements' | 'parameters' | 'readOnly'> & Partial<SqlJob>,
  { database, data, setup, signal, secrets }: RunScope,
  columnsToHide?: (rows: Rows | undefined) => string[],
): Promise<SqlOutcome & { ms: number }> {
  const { limits, foreignKeys } = setup;
  // A template can leave large columns out, so more is read than may be sent.
  const defaults = { maxRows: limits.rows, maxBytes: Math.max(limits.resultBytes * 4, 1_000_000), foreignKeys };
  let began = performance.now();
  const onBegin = (): void => {
    began = performance.now();
  };
  const outcome = await database
    .run(data, { ...defaults, ...job }, { seconds: limits.toolSeconds, signal, onBegin })
    .catch(outcomeOfError);
  const ms = Math.round(performance.now() - began);
  if (outcome.kind === 'error') return { ...outcome, message: secrets.hide(outcome.message), ms };
  if (outcome.kind !== 'done') return { ...outcome, ms };
  const hiddenColumns = columnsToHide?.(outcome.rows);
  const [rows, emptyRows] = [outcome.rows, outcome.emptyRows].map((each) =>
    hideSecretsInRows(each, secrets, hiddenColumns),
  );
  return { ...outcome, rows, emptyRows, changes: outcome.changes && markSecrets(outcome.changes, secrets), ms };
}

/** What an unfinished call leaves behind. */
export function describeEffects(tool: Tool | undefined): string {
  return tool && !canRewind(tool)
    ? 'The database was not changed, but what it did elsewhere stands.'
    : 'Nothing was changed.';
}

/** `tool` is given once it has begun to run. */
export function describeUnfinished(outcome: Unfinished, subject: string, { setup }: CallScope, tool?: Tool): Execution {
  const effects = describeEffects(tool);
  if (outcome.kind === 'error')
    return { outcome: 'failed', text: `${subject} failed: ${outcome.message.replace(/\.$/, '')}. ${effects}` };
  if (outcome.kind === 'cancelled')
    return { outcome: 'cancelled', text: `${subject} was stopped by the user. ${effects}` };
  const limit = countedInEnglish(setup.limits.toolSeconds, 'second');
  return {
    outcome: 'timeout',
    text: `${subject} took longer than the limit of ${limit} and was stopped. ${effects} Ask for less.`,
  };
}

export function failedAt(check: CheckName, { outcome, text }: Execution, before: Check[] = []): CallResult {
  return failedCheck(check, outcome, text, before);
}
