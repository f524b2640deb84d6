/** The checks on a call. Each throws an error, which Strands gives to the model as the result. */
import { type AfterToolCallEvent, TextBlock, type ToolContext, ToolResultBlock } from '@strands-agents/sdk';
import { Ajv2020, type ErrorObject } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import {
  noRows,
  parameterNames,
  type Rows,
  type Statement,
  type Transaction,
  toValue,
  transaction,
  type Value,
} from '../db.ts';
import { settings } from '../settings.ts';
import { requireValues, Taken } from './context.ts';
import { hide } from './hiding.ts';
import { fill, withinLimits } from './results.ts';

/** Values that the application knows and the model cannot set. */
export type Context = Record<string, string | number | bigint | boolean | null>;
/** True lets the call run. False denies it, and so does a text, which is the reason. Undefined: nobody was asked. */
export type Approver = (call: Call) => Promise<boolean | string | undefined>;
type Schema = Record<string, unknown>;

interface Rules {
  approval: 'never' | 'ask' | 'deny';
  /** The call runs only if each rule's query returns a row. */
  authorize?: { sql: Statement; message?: string; reals?: string[] }[];
  output?: Schema;
  /** The whole schema, where the model can only be offered a simpler one. */
  input?: Schema;
  /** The properties that count as left out when they are null and the schema refuses that. */
  optional?: string[];
  /** For each context name that the tool uses, the tools that can set it. */
  needs?: Record<string, string[]>;
  /** For each context name that the tool sets, the column or field of its result. */
  sets?: Record<string, string>;
  /** Those of the columns that are named like secrets. */
  secret?: string[];
}

export interface Call extends Rules {
  name: string;
  arguments: Record<string, unknown>;
  /** The call's own copy, so that what it sets counts only if it succeeds. */
  context: Record<string, Context[string] | Taken>;
}

/** Those of one agent, and so of one conversation. */
export class Checks {
  private readonly context: Call['context'];
  private readonly approve: Approver;
  private readonly running = new Map<string, Call>();

  constructor(context: Context, approve: Approver) {
    const missing = settings.requiredContext.filter((name) => own(context, name) === undefined);
    if (missing.length > 0)
      throw new Error(`The context lacks ${missing.join(', ')}. Give the values of whoever is asking.`);
    if (mayBeRounded(context)) throw new Error('The context has an integer beyond 2^53. Give it as a bigint.');
    this.context = { ...context };
    this.approve = approve;
  }

  async admit({ agent, toolUse: { name, input, toolUseId } }: ToolContext, rules: Rules): Promise<Call> {
    const schema = rules.input ?? (agent.toolRegistry.get(name)?.toolSpec.inputSchema as Schema);
    const checked = withoutRefusedNulls(schema, input, rules.optional);
    validate(schema, checked, 'The arguments are not valid');
    if (mayBeRounded(input)) throw new Error('An integer beyond 2^53 is too large to be passed exactly.');
    const properties = Object.entries<Schema>(Object(schema.properties));
    const [known, given] = [new Set(properties.map(([key]) => key)), Object.keys(Object(input))];
    // An unknown argument beside a missing one is probably that one misnamed, and SQL would take NULL for it.
    if (given.some((key) => !known.has(key)) && [...known].some((key) => !given.includes(key)))
      throw new Error(`The arguments are not valid. The known keys are: ${[...known].join(', ')}.`);
    const defaults = properties.flatMap(([key, shape]) => (shape.default == null ? [] : [[key, shape.default]]));
    const call = {
      ...rules,
      name,
      arguments: { ...Object.fromEntries(defaults), ...Object(checked) },
      // With no prototype, a name such as `constructor` has no value until it gets one.
      context: Object.assign(Object.create(null), this.context),
    };
    requireValues(call, rules.needs);
    // No lock is held while a person is asked, so each tool checks this again where it acts.
    if (rules.authorize) await transaction('read', (db) => checkAuthorized(call, db));
    if (rules.approval === 'deny') throw new Error(`The tool ${name} is never allowed to run.`);
    const answer = rules.approval === 'never' || (await this.approve(call));
    if (answer === undefined) throw new Error(`The tool ${name} needs the user's approval, and none was given.`);
    if (answer !== true) throw new Error(`The user denied this call.${answer ? ` Their reason: ${answer}` : ''}`);
    this.running.set(toolUseId, call);
    return call;
  }

  /** A hook. A call that has succeeded has also committed, so later calls may have what it set. */
  readonly keepValues = ({ toolUse, result }: AfterToolCallEvent): void => {
    const call = this.running.get(toolUse.toolUseId);
    this.running.delete(toolUse.toolUseId);
    if (!call || result.status !== 'success') return;
    for (const name of Object.keys(call.sets ?? {})) if (name in call.context) this.context[name] = call.context[name];
  };

  /** A hook. An error may quote a secret, and models refuse an empty result. */
  readonly cleanResult = (event: AfterToolCallEvent): void => {
    const { toolUseId, status, content } = event.result;
    const clean = (text: string): string =>
      status === 'error' ? withinLimits([hide(text, this.context, process.env)]) : text.trim() ? text : '(no output)';
    const blocks = content.map((block) => (block.type === 'textBlock' ? new TextBlock(clean(block.text)) : block));
    event.result = new ToolResultBlock({ toolUseId, status, content: blocks });
  };
}

/** :name is an argument, and $name a value of the context. `reals` keep their fraction in a division. */
export function runStatement(call: Call, db: Transaction, sql: Statement, reals: string[] = []): Promise<Rows> {
  const parameters: Record<string, Value> = {};
  for (const token of parameterNames(sql)) {
    const name = token.slice(1);
    const value = own(token.startsWith(':') ? call.arguments : call.context, name);
    if (token.startsWith('$')) requireValues(call, { [name]: [] });
    parameters[token] =
      typeof value === 'number' && token.startsWith(':') && reals.includes(name) ? value : toSql(value);
  }
  return db.run(sql, parameters);
}

export function fillTemplate(call: Call, template: string, rows = noRows): string[] {
  return fill(template, rows, (name) => toSql(own(call.arguments, name)));
}

export async function checkAuthorized(call: Call, db: Transaction): Promise<void> {
  for (const rule of call.authorize ?? [])
    if ((await runStatement(call, db, rule.sql, rule.reals)).values.length === 0)
      throw new Error(fillTemplate(call, rule.message || 'This call is not authorized.')[0]);
}

export function checkOutput({ output }: Call, value: unknown): void {
  if (output) validate(output, value, 'The result does not meet its output schema, so it was withheld');
}

export function toSql(value: unknown): Value {
  if (value instanceof Taken) return value.value;
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  return typeof value === 'boolean' || (value && typeof value === 'object' && !(value instanceof Uint8Array))
    ? toValue(value)
    : ((value ?? null) as Value);
}

/** Whether it is, or holds, what JSON.parse makes of a 64-bit id. That could name another row. */
export function mayBeRounded(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some(mayBeRounded);
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63;
}

function withoutRefusedNulls(schema: Schema, input: unknown, optional: string[] = []): unknown {
  const copy = structuredClone(input);
  for (const { instancePath } of optional.length > 0 ? findErrors(schema, input) : []) {
    const keys = instancePath.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const name = keys.pop() ?? '';
    const holder = Object(keys.slice(1).reduce((at, key) => Object(at)[key], copy));
    if (holder[name] === null && optional.includes(name)) delete holder[name];
  }
  return copy;
}

function validate(schema: Schema, value: unknown, heading: string): void {
  const errors = findErrors(schema, value).map(({ instancePath, message }) => `data${instancePath} ${message}`);
  if (errors.length > 0) throw new Error(`${heading}: ${errors.join(', ')}`);
}

/** Every schema here is 2020-12, whichever draft it names. A time needs no zone. */
function findErrors({ $schema: _, ...schema }: Schema, value: unknown): ErrorObject[] {
  const ajv = new Ajv2020({
    allErrors: true,
    ownProperties: true,
    strict: false,
    validateSchema: false,
    logger: false,
  });
  formats.default(ajv).removeKeyword('multipleOf');
  ajv.addKeyword({ keyword: 'multipleOf', type: 'number', validate: isMultiple });
  for (const name of ['time', 'date-time'] as const) ajv.addFormat(name, formats.default.get(`iso-${name}`));
  return ajv.validate(schema, value) ? [] : (ajv.errors ?? []);
}

/** In decimal, as the numbers were written: in binary, 19.99 is no multiple of 0.01. */
function isMultiple(step: number, value: number): boolean {
  // No number has more than 340 decimal places.
  const scaled = (number: number): bigint => {
    const [mantissa = '', exponent] = number.toExponential().split('e');
    const [whole, fraction = ''] = mantissa.split('.');
    return BigInt(whole + fraction) * 10n ** BigInt(340 + Number(exponent) - fraction.length);
  };
  return Number.isFinite(value) && scaled(value) % scaled(step) === 0n;
}

function own(values: Record<string, unknown>, name: string): unknown {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
