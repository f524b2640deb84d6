/** What every kind of tool has. */
import { parametersOf, type Value } from '../db.ts';
import { flawsOf, listFlaws, type Schema } from './schemas.ts';

/** Values that the application knows and the model cannot set. */
export type Context = Record<string, string | number | boolean | null>;

/** Its message goes to the model as it is, in an error result. */
export class Refusal extends Error {}

export interface Definition {
  name: string;
  description: string;
  input: Schema;
  approval: 'never' | 'ask' | 'deny';
  enabled?: boolean;
  /** The call runs only if the query returns a row. */
  authorize?: { sql: string; message?: string };
  output?: Schema;
  /** For a model that cannot take `input` as it is. Calls are still checked against `input`. */
  offeredInput?: Schema;
  /** It may do things that a rollback does not undo. */
  actsOutside?: boolean;
}

export interface Tool extends Definition {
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

  constructor(tool: Tool, given: unknown, context: Context) {
    const defaults = Object.entries(tool.input.properties ?? {}).flatMap(([name, shape]) =>
      typeof shape === 'object' && shape.default != null ? [[name, shape.default]] : [],
    );
    this.tool = tool;
    this.given = given;
    this.arguments = { ...Object.fromEntries(defaults), ...Object(given) };
    this.context = context;
  }

  readonly argument = (name: string): Value => valueIn(this.arguments, name);

  /** :name is an argument, and $name a value of the context. */
  bind(sql: string): Record<string, Value> {
    const source = (name: string): Record<string, unknown> => (name.startsWith('$') ? this.context : this.arguments);
    return Object.fromEntries(parametersOf(sql).map((name) => [name, valueIn(source(name), name.slice(1))]));
  }
}

export function afterFailure(tool: Definition): string {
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
