import type { Context, Setup, Tool } from '../core/agent';
import {
  type Call,
  type CallResult,
  type CallScope,
  type Check,
  type CheckName,
  failedCheck,
  type Tools,
} from '../core/calls';
import type { Database, SqlJob, SqlOutcome } from '../core/database';
import { messageOf } from '../core/errors';
import { type Json, own } from '../core/json';
import type { SchemaLimits, Schemas } from '../core/problems';
import { count } from '../core/text';
import { Interrupted } from '../threads/worker-client';
import { bind, contextNames } from './bindings';
import { inputProblem, listFlaws } from './input-problems';
import { fillFromRows, type ResultText, resultText, structuredResult, withinLimits } from './result-text';

type Done = Extract<SqlOutcome, { kind: 'done' }>;

/** Checks and runs the calls of SQL tools, on the branch's copy of the database. */
export class SqlTools implements Tools {
  constructor(
    private readonly database: Database,
    private readonly schemas: Schemas,
    private readonly context: Context,
  ) {}

  inputProblem(tool: Tool, call: Call, setup: Setup): Promise<string | undefined> {
    return inputProblem(tool, call, this.schemas, { seconds: setup.limits.toolSeconds });
  }

  async admit(tool: Tool, call: Call, scope: CallScope): Promise<{ checks: Check[] } | { refusal: CallResult }> {
    try {
      const problem = await inputProblem(tool, call, this.schemas, limitsOf(scope));
      if (problem) return { refusal: failedCheck('input', 'invalid_input', problem) };
    } catch (error) {
      return { refusal: unfinished('input', outcomeOf(error), `Checking the arguments of ${tool.name}`, scope) };
    }
    const checks: Check[] = [{ name: 'input', state: 'passed' }];

    const needed = contextNames(tool);
    const missing = needed.filter((name) => (own(this.context, name) ?? '') === '');
    if (missing.length > 0) {
      const text = `${tool.name} needs the application to supply "${missing.join('", "')}", and there is no value. You cannot set it. Tell the user.`;
      return { refusal: failedCheck('authenticated', 'unauthenticated', text, checks) };
    }
    checks.push({ name: 'authenticated', state: needed.length > 0 ? 'passed' : 'not_needed' });

    if (!tool.authorize) return { checks: [...checks, { name: 'authorized', state: 'not_needed' }] };
    const job = { ...this.job([tool.authorize.sql], tool, call, scope), readOnly: true, maxRows: 1 };
    const outcome = await this.run(job, scope);
    const sql = { statements: job.statements, parameters: job.parameters };
    if (outcome.kind !== 'done') {
      return { refusal: { ...unfinished('authorized', outcome, `Authorizing ${tool.name}`, scope, checks), sql } };
    }
    if (outcome.rows?.rows.length) return { checks: [...checks, { name: 'authorized', state: 'passed' }] };
    const { message } = tool.authorize;
    const text = message
      ? fillFromRows(message, undefined, tool, call.input).join('')
      : `This call to ${tool.name} is not authorized.`;
    return { refusal: { ...failedCheck('authorized', 'unauthorized', text, checks), sql } };
  }

  async execute(tool: Tool, call: Call, scope: CallScope): Promise<CallResult> {
    const job = this.job(tool.sql, tool, call, scope, tool.empty?.sql);
    let began = performance.now();
    const outcome = await this.run(job, scope, () => {
      began = performance.now();
    });
    const isEmpty =
      outcome.kind === 'done' && !outcome.rows?.rows.length && outcome.changed === 0 && !outcome.changes?.schema;
    const statements = isEmpty && job.whenEmpty ? [...job.statements, job.whenEmpty] : job.statements;
    const details = { ms: Math.round(performance.now() - began), sql: { statements, parameters: job.parameters } };
    if (outcome.kind !== 'done') return { ...unfinished('ran', outcome, tool.name, scope), ...details };

    const ran: Check = { name: 'ran', state: 'passed' };
    const rows = outcome.rows && { rows: outcome.rows };
    const refusal = await this.checkOutput(tool, structuredResult(outcome.rows, outcome.changed), scope, [ran]);
    if (refusal) return { ...refusal, ...details, ...rows };
    return {
      outcome: isEmpty ? 'empty' : 'ok',
      ...(isEmpty
        ? emptyText(tool, call.input, outcome, scope)
        : resultText(tool, call.input, outcome.rows, outcome.changed, scope.setup.limits)),
      checks: [ran, { name: 'output', state: tool.output ? 'passed' : 'not_needed' }],
      ...details,
      ...rows,
      ...(outcome.changes && { changes: outcome.changes }),
    };
  }

  private async checkOutput(
    tool: Tool,
    result: Json,
    scope: CallScope,
    checks: Check[],
  ): Promise<CallResult | undefined> {
    if (!tool.output) return undefined;
    // A schema for an object describes one row.
    const values = tool.output.type === 'object' && Array.isArray(result) ? result : [result];
    try {
      for (const value of values) {
        const flaws = await this.schemas.validate(tool.output, value, 'The result', limitsOf(scope));
        if (flaws.length === 0) continue;
        const text = `The result of ${tool.name} does not meet its output schema, so it was withheld and nothing was changed:\n${listFlaws(flaws)}`;
        return failedCheck('output', 'invalid_output', text, checks);
      }
      return undefined;
    } catch (error) {
      return unfinished('output', outcomeOf(error), `Checking the result of ${tool.name}`, scope, checks);
    }
  }

  private job(statements: string[], tool: Tool, call: Call, { setup }: CallScope, whenEmpty?: string): SqlJob {
    return {
      statements,
      parameters: bind([...statements, whenEmpty ?? ''], tool, call.input, this.context),
      whenEmpty,
      maxRows: setup.limits.rows,
      // A template can leave large columns out, so more is read than may be sent.
      maxBytes: Math.max(setup.limits.resultBytes * 4, 1_000_000),
      foreignKeys: setup.foreignKeys,
      readOnly: !tool.writes,
    };
  }

  private run(job: SqlJob, { data, setup, signal }: CallScope, onBegin?: () => void): Promise<SqlOutcome> {
    return this.database.run(data, job, { seconds: setup.limits.toolSeconds, signal, onBegin }).catch(outcomeOf);
  }
}

function limitsOf({ setup, signal }: CallScope): SchemaLimits {
  return { seconds: setup.limits.toolSeconds, signal };
}

function outcomeOf(error: unknown): Exclude<SqlOutcome, Done> {
  return error instanceof Interrupted ? { kind: error.reason } : { kind: 'error', message: messageOf(error) };
}

function unfinished(
  check: CheckName,
  outcome: Exclude<SqlOutcome, Done>,
  subject: string,
  { setup }: CallScope,
  before: Check[] = [],
): CallResult {
  if (outcome.kind === 'error') {
    const text = `${subject} failed: ${outcome.message.replace(/\.$/, '')}. Nothing was changed.`;
    return failedCheck(check, 'failed', text, before);
  }
  if (outcome.kind === 'cancelled') {
    return failedCheck(check, 'cancelled', `${subject} was stopped by the user. Nothing was changed.`, before);
  }
  const limit = count(setup.limits.toolSeconds, 'second');
  const text = `${subject} took longer than the limit of ${limit} and was stopped. Nothing was changed. Ask for less.`;
  return failedCheck(check, 'timeout', text, before);
}

function emptyText(tool: Tool, input: Json, { emptyRows }: Done, { setup }: CallScope): ResultText {
  if (!tool.empty)
    return { text: tool.writes ? '0 rows changed.' : tool.result === undefined ? '[]' : 'No rows found.' };
  return withinLimits(fillFromRows(tool.empty.result, emptyRows, tool, input), emptyRows, setup.limits);
}
