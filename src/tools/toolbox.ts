import type { Json } from '../base/json';
import type { SchemaLimits, Schemas } from '../base/problems';
import { Secrets } from '../base/secrets';
import { charactersIn } from '../base/size';
import type { Agent } from '../core/agent';
import { type Call, type CallResult, type Check, failedCheck, type Sealed } from '../core/log/calls';
import { maxChangeMegabytes } from '../core/log/rows';
import type { ContextValues } from '../core/log/set-values';
import { isCode, type Rule, type Setup, type Tool } from '../core/log/setup';
import type { Engine } from '../core/ports/engine';
import type { Sealer } from '../core/ports/store';
import type { CallScope, Tools } from '../core/ports/tools';
import { bind, contextNames, fillFromArguments, withoutSecrets } from '../data/bindings';
import { cellIn, contextInForce, isSecretIn, noteSecretsIn, sealValues } from '../data/context-values';
import type { CodeHosts } from './code/code-hosts';
import { secretsOf } from './code/code-tool';
import {
  describeEffects,
  describeUnfinished,
  type Execution,
  failedAt,
  outcomeOfError,
  type RunScope,
  runSql,
} from './execution';
import { runTool } from './kinds';
import { noteWrittenSecrets } from './secret-rows';
import { explainMissing } from './sets';
import { listFlaws, problemForModel, problemForPerson } from './validation/input-problems';
import { withoutRefusedNulls } from './validation/null-arguments';

/** A call's row changes are one line of the log, which every view reads whole. */
/** A query always reads its first row, however large. The model's text is kept all the same. */
const maxLoggedRowBytes = 8 * 2 ** 20;

export interface ToolboxParts {
  database: Engine;
  schemas: Schemas;
  code: CodeHosts;
  sealer: Sealer;
}

/** Puts every kind of tool through the same checks, before and after it runs. */
export class Toolbox implements Tools {
  constructor(
    private readonly parts: ToolboxParts,
    private readonly agent: Pick<Agent, 'context' | 'origins'>,
  ) {}

  inputProblem(tool: Tool, call: Call, setup: Setup): Promise<string | undefined> {
    return problemForPerson(tool, call, this.parts.schemas, { seconds: setup.limits.toolSeconds });
  }

  async admit(tool: Tool, call: Call, scope: CallScope): Promise<{ checks: Check[] } | { refusal: CallResult }> {
    let input: Json;
    try {
      const problem = await problemForModel(tool, call, this.parts.schemas, limitsOf(scope));
      if (problem) return { refusal: failedCheck('input', 'invalid_input', problem) };
      input = await this.argumentsOf(tool, call, scope);
    } catch (error) {
      return { refusal: failedAt('input', describeUnchecked(error, tool, scope)) };
    }
    const checks: Check[] = [{ name: 'input', state: 'passed' }];

    const needed = contextNames(tool);
    const context = this.contextIn(scope);
    const missing = needed.filter((name) => (cellIn(context, name) ?? '') === '');
    if (missing.length > 0) {
      const text = explainMissing(tool, missing, scope.setup);
      return { refusal: failedCheck({ name: 'authenticated', missing }, 'unauthenticated', text, checks) };
    }
    checks.push({ name: 'authenticated', state: needed.length > 0 ? 'passed' : 'not_needed' });

    for (const rule of tool.authorize ?? []) {
      const refusal = await this.refusalBy(rule, tool, input, scope);
      if (refusal) return { refusal: { ...refusal, checks: [...checks, ...refusal.checks] } };
    }
    return { checks: [...checks, { name: 'authorized', state: tool.authorize ? 'passed' : 'not_needed' }] };
  }

  async execute(tool: Tool, call: Call, scope: CallScope): Promise<CallResult> {
    const runScope = this.runScope(scope);
    const execution = await this.argumentsOf(tool, call, scope).then(
      (input) => runTool(tool, input, runScope),
      (error: unknown) => describeUnchecked(error, tool, scope),
    );
    const { structured, taken, ...result } = this.sealSecrets(tool, execution, runScope.context);
    if (structured === undefined) return { ...result, checks: [{ name: 'ran', state: 'failed' }] };
    if (charactersIn(result.rows) > maxLoggedRowBytes) result.rows = undefined;
    const { changes: _dropped, cut: _unsent, images: _withheld, ...details } = result;
    if (charactersIn(result.changes) > maxChangeMegabytes * 2 ** 20) {
      const text = `The rows that ${tool.name} changed come to over ${maxChangeMegabytes} MB, the limit for one call. ${describeEffects(tool)} Change fewer rows at a time.`;
      return { ...details, ...failedCheck('ran', 'failed', text) };
    }
    const ran: Check = { name: 'ran', state: 'passed' };
    const refusal = result.rolledBack ? undefined : await this.checkOutput(tool, structured, scope);
    if (refusal) return { ...details, ...failedAt('output', refusal, [ran]) };
    return {
      ...result,
      ...(taken && { set: sealValues(taken, this.parts.sealer) }),
      checks: [ran, { name: 'output', state: tool.output ? 'passed' : 'not_needed' }],
    };
  }

  /** What the tool and its rules get. */
  private argumentsOf(tool: Tool, { input }: Call, scope: CallScope): Promise<Json> {
    const kept = this.agent.origins.get(tool.name)?.code?.takesNull;
    return withoutRefusedNulls(tool, input, this.parts.schemas, limitsOf(scope), kept);
  }

  /** Apply runs a write again and needs its secrets for that, so they are stored encrypted. */
  private sealSecrets(tool: Tool, execution: Execution, context: ContextValues): Execution {
    const { trace, ...rest } = execution;
    if (!trace && !execution.changes && !(tool.kind === 'sql' && tool.writes)) return execution;
    const bound = contextNames(tool).filter((name) => isSecretIn(context, name));
    const source = this.agent.origins.get(tool.name)?.code?.source;
    const text = JSON.stringify(trace ?? []);
    const secrets = source && noteSecretsIn(noteSecretsIn(secretsOf(source), context), execution.taken ?? {});
    if (bound.length === 0 && (!secrets || secrets.hide(text) === text)) return execution;
    const sealed: Sealed = { trace, context: Object.fromEntries(bound.map((name) => [name, context[name] ?? null])) };
    return { ...rest, sealed: this.parts.sealer.seal(JSON.stringify(sealed)) };
  }

  private async refusalBy(rule: Rule, tool: Tool, input: Json, scope: CallScope): Promise<CallResult | undefined> {
    const statements = [rule.sql];
    const runScope = this.runScope(scope);
    const parameters = bind(statements, tool, input, runScope.context);
    const sql = { statements, parameters: withoutSecrets(parameters, runScope.context) };
    const outcome = await runSql({ statements, parameters, readOnly: true, maxRows: 1 }, runScope);
    if (outcome.kind !== 'done')
      return { ...failedAt('authorized', describeUnfinished(outcome, `Authorizing ${tool.name}`, scope)), sql };
    if (outcome.rows?.rows.length) return undefined;
    const text = rule.message
      ? fillFromArguments(rule.message, tool, input)
      : `This call to ${tool.name} is not authorized.`;
    return { ...failedCheck('authorized', 'unauthorized', text), sql };
  }

  private async checkOutput(tool: Tool, result: Json, scope: CallScope): Promise<Execution | undefined> {
    if (!tool.output) return undefined;
    // For SQL, a schema for an object describes one row.
    const values = !isCode(tool) && tool.output.type === 'object' && Array.isArray(result) ? result : [result];
    try {
      for (const value of values) {
        const flaws = await this.parts.schemas.validate(tool.output, value, 'The result', limitsOf(scope));
        if (flaws.length === 0) continue;
        const text = `The result of ${tool.name} does not meet its output schema, so it was withheld. ${describeEffects(tool)}\n${listFlaws(flaws)}`;
        return { outcome: 'invalid_output', text };
      }
      return undefined;
    } catch (error) {
      return describeUnfinished(outcomeOfError(error), `Checking the result of ${tool.name}`, scope, tool);
    }
  }

  private contextIn({ setValues }: CallScope): ContextValues {
    return contextInForce(this.agent.context, setValues, this.parts.sealer);
  }

  private runScope(scope: CallScope): RunScope {
    const context = this.contextIn(scope);
    return {
      ...scope,
      database: this.parts.database,
      codeHosts: this.parts.code,
      origins: this.agent.origins,
      context,
      secrets: noteWrittenSecrets(noteSecretsIn(new Secrets(), context), scope.data),
    };
  }
}

function describeUnchecked(error: unknown, { name }: Tool, scope: CallScope): Execution {
  return describeUnfinished(outcomeOfError(error), `Checking the arguments of ${name}`, scope);
}

function limitsOf({ setup, signal }: CallScope): SchemaLimits {
  return { seconds: setup.limits.toolSeconds, signal };
}
