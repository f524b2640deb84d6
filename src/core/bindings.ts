import type { Context, Tool } from './agent';
import { isObject, type Json, own } from './json';
import type { Cell } from './rows';
import { isSecret } from './secret-values';
import { parametersOf } from './sql-text';

export function toCell(value: Json): Cell {
  if (typeof value === 'boolean') return Number(value);
  if (typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value))
    return { real: String(value) };
  // Lists and objects go in as JSON text, for json_each and json_extract.
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/** An argument that is absent has its schema's default, else NULL. */
export function argumentOf(tool: Tool, input: Json, name: string): Cell {
  const given = isObject(input) ? own(input, name) : undefined;
  if (given !== undefined) return toCell(given);
  const property = isObject(tool.input.properties) ? own(tool.input.properties, name) : undefined;
  return toCell(isObject(property) ? (property.default ?? null) : null);
}

/** Code gets the defaults that `authorize` was checked with. */
export function withDefaults(tool: Tool, input: Json): Json {
  const properties = Object.entries(isObject(tool.input.properties) ? tool.input.properties : {});
  // A default of null is how Python says that an argument is optional.
  const defaults = properties.flatMap(([name, schema]) =>
    isObject(schema) && schema.default != null ? [[name, schema.default]] : [],
  );
  return isObject(input) ? { ...Object.fromEntries(defaults), ...input } : input;
}

export function bind(statements: string[], tool: Tool, input: Json, context: Context): Record<string, Cell> {
  return Object.fromEntries(
    statements.flatMap(parametersOf).map(({ text }) => {
      const name = text.slice(1);
      return [text, text.startsWith('$') ? toCell(own(context, name) ?? null) : argumentOf(tool, input, name)];
    }),
  );
}

/** Bound values as the log and the views may have them. */
export function withoutSecrets(parameters: Record<string, Cell>, context: Context): Record<string, Cell> {
  const isHidden = (text: string): boolean =>
    text.startsWith('$') && isSecret(text.slice(1), own(context, text.slice(1)));
  return Object.fromEntries(
    Object.entries(parameters).map(([text, cell]) => [text, isHidden(text) ? '(secret)' : cell]),
  );
}

/** The `$name` values that the tool uses anywhere. */
export function contextNames(tool: Tool): string[] {
  const statements = [tool.authorize?.sql ?? '', ...(tool.kind === 'sql' ? [...tool.sql, tool.empty?.sql ?? ''] : [])];
  const names = statements.flatMap(parametersOf).flatMap(({ text }) => (text.startsWith('$') ? [text.slice(1)] : []));
  return [...new Set(names)];
}
