/** What every kind of tool has. */
import { parametersOf, type Value } from '../db.ts';
import { hiddenMark, patternFor, secretsInContext, secretsInEnvironment } from './hiding.ts';
import { flawsOf, listFlaws, type Schema, typesOf } from './schemas.ts';

/** Values that the application knows and the model cannot set. */
export type Context = Record<string, string | number | bigint | boolean | null>;

/** Its message goes to the model as it is, in an error result. */
export class Refusal extends Error {}

export interface Definition {
  name: string;
  description: string;
  input: Schema;
  approval: 'never' | 'ask' | 'deny';
  enabled?: boolean;
  /** The call runs only if the query returns a row. `reals` are the arguments that it divides. */
  authorize?: { sql: string; message?: string; reals?: string[] };
  output?: Schema;
  /** For a model that cannot take `input` as it is. Calls are still checked against `input`. */
  offeredInput?: Schema;
  /** It may do things that a rollback does not undo. */
  actsOutside?: boolean;
  /** It opens the database itself, so our rollback does not undo its writes either. */
  connects?: boolean;
}

export interface Tool extends Definition {
  isCode?: boolean;
  /** The SQL, besides `authorize`, in which a $name needs a value. */
  statements?: string[];
  /** The text for the model. The call has passed every check. */
  run(call: Call): Promise<string>;
}

export class Call {
  readonly tool: Tool;
  readonly given: unknown;
  /** What the model gave, over the schema's defaults. */
  readonly arguments: Record<string, unknown>;
  readonly context: Context;
  private secrets: RegExp | undefined;

  constructor(tool: Tool, given: unknown, context: Context) {
    const defaults = Object.entries(tool.input.properties ?? {}).flatMap(([name, shape]) =>
      typeof shape === 'object' && shape.default != null ? [[name, shape.default]] : [],
    );
    this.tool = tool;
    this.given = given;
    const values = Object.entries(Object(given)).map(([name, value]) => [name, exact(tool, name, value)]);
    this.arguments = Object.fromEntries([...defaults, ...values]);
    this.context = context;
  }

  readonly argument = (name: string): Value => valueIn(this.arguments, name);

  /** :name is an argument, and $name a value of the context. SQLite would drop the fraction in dividing `reals`. */
  bind(sql: string, reals: string[] = []): Record<string, Value> {
    const valueFor = (name: string): Value => {
      if (name.startsWith('$')) return valueIn(this.context, name.slice(1));
      const value = this.arguments[name.slice(1)];
      return typeof value === 'number' && reals.includes(name.slice(1)) ? value : this.argument(name.slice(1));
    };
    return Object.fromEntries(parametersOf(sql).map((name) => [name, valueFor(name)]));
  }

  /** Comes before any cut, which could leave half a secret. */
  hide(text: string): string {
    this.secrets ??= patternFor([
      ...secretsInContext(this.context),
      ...(this.tool.isCode ? secretsInEnvironment() : []),
    ]);
    return text.replace(this.secrets, hiddenMark);
  }

  parseHidden(json: string): unknown {
    return JSON.parse(json, (_key, value: unknown) => (typeof value === 'string' ? this.hide(value) : value));
  }
}

/** Whether it is, or holds, what JSON.parse makes of a 64-bit id. That could name another row. */
export function mayBeRounded(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some(mayBeRounded);
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63;
}

/** A model may send a 64-bit id as text, so that nothing on the way rounds it. */
function exact(tool: Tool, name: string, value: unknown): unknown {
  if (tool.isCode || typeof value !== 'string' || !/^-?[1-9]\d{15,18}$/.test(value)) return value;
  const isNumber = typesOf(tool.input.properties?.[name]).some((type) => type === 'integer' || type === 'number');
  const integer = BigInt(value);
  return isNumber && mayBeRounded(Number(value)) && BigInt.asIntN(64, integer) === integer ? integer : value;
}

export function afterFailure(tool: Definition): string {
  if (tool.connects) return 'What it had already done stands.';
  return tool.actsOutside ? 'The database was not changed, but what it did elsewhere stands.' : 'Nothing was changed.';
}

export function checkOutput(tool: Definition, ...values: unknown[]): void {
  for (const value of values) {
    const flaws = tool.output ? flawsOf(tool.output, value, 'The result') : [];
    if (flaws.length === 0) continue;
    const withheld = `The result of ${tool.name} does not meet its output schema, so it was withheld.`;
    throw new Refusal(`${withheld} ${afterFailure(tool)}\n${listFlaws(flaws)}`);
  }
}

export function sqlValue(value: unknown): Value {
  if (value === undefined || value === null) return null;
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as boolean | number);
  return typeof value === 'object' && !(value instanceof Uint8Array) ? JSON.stringify(value) : (value as Value);
}

function valueIn(values: Record<string, unknown>, name: string): Value {
  return sqlValue(Object.hasOwn(values, name) ? values[name] : null);
}
