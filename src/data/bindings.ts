import { isBigInteger, isObject, type Json, type JsonObject, own } from '../base/json';
import { normalizeInput } from '../base/schema/normalize';
import { fillTemplate } from '../base/template';
import type { Cell } from '../core/log/rows';
import type { ContextValues } from '../core/log/set-values';
import type { BuiltinTool, Setup, Tool } from '../core/log/setup';
import { cellText } from './cells';
import { cellIn, isSecretIn, secretMark } from './context-values';
import { dialectOf } from './dialects';
import { ruleStatement } from './sql/held-tables';

export function propertiesOf(tool: Tool): JsonObject {
  const { properties } = normalizeInput(tool.input);
  return isObject(properties) ? properties : {};
}

/** The types that an argument's schema allows by name. */
export function typesOf(tool: Tool, name: string): Json[] {
  const typesIn = (schema: Json | undefined): Json[] =>
    isObject(schema) ? [schema.type ?? [], [schema.anyOf ?? schema.oneOf].flat().flatMap(typesIn)].flat() : [];
  return typesIn(own(propertiesOf(tool), name));
}

/** Whether a value is the digits of a 64-bit integer, where the schema asks for a number. */
export function standsForInteger(tool: Tool, name: string, value: unknown): value is string {
  if (!isBigInteger(value) || BigInt.asIntN(64, BigInt(value)) !== BigInt(value)) return false;
  const types = typesOf(tool, name);
  return types.includes('integer') || types.includes('number');
}

/** An argument that is absent has its schema's default, else NULL. */
export function argumentOf(tool: Tool, input: Json, name: string): Cell {
  const { toCell } = dialectOf(tool.engine);
  const given = isObject(input) ? own(input, name) : undefined;
  if (standsForInteger(tool, name, given)) return { integer: given };
  if (given !== undefined) return toCell(given);
  const property = own(propertiesOf(tool), name);
  return toCell(isObject(property) ? (property.default ?? null) : null);
}

/** A rule's message or an `orElse`, which can name arguments only. */
export function fillFromArguments(template: string, tool: Tool, input: Json): string {
  return fillTemplate(template, (field) => cellText(argumentOf(tool, input, field)));
}

/** Code gets the defaults that `authorize` was checked with. */
export function withDefaults(tool: Tool, input: Json): Json {
  // A default of null is how Python says that an argument is optional.
  const defaults = Object.entries(propertiesOf(tool)).flatMap(([name, schema]) =>
    isObject(schema) && schema.default != null ? [[name, schema.default]] : [],
  );
  return isObject(input) ? { ...Object.fromEntries(defaults), ...input } : input;
}

export function bind(statements: string[], tool: Tool, input: Json, context: ContextValues): Record<string, Cell> {
  const { parametersOf, realParameters, toCell } = dialectOf(tool.engine);
  const reals = statements.flatMap(realParameters);
  const cellFor = (text: string): Cell => {
    const name = text.slice(1);
    if (text.startsWith('$')) return contextCell(context, name, toCell);
    const cell = argumentOf(tool, input, name);
    const isReal = Number.isInteger(cell) && reals.includes(text) && typesOf(tool, name).includes('number');
    return isReal ? { real: String(cell) } : cell;
  };
  return Object.fromEntries(statements.flatMap(parametersOf).map(({ text }) => [text, cellFor(text)]));
}

/** A value that a tool set from a row is a cell already. */
export function contextCell(context: ContextValues, name: string, toCell: (value: Json) => Cell): Cell {
  const value = cellIn(context, name);
  return typeof value === 'object' ? value : toCell(value);
}

/** Bound values as the log and the views may have them. */
export function withoutSecrets(parameters: Record<string, Cell>, context: ContextValues): Record<string, Cell> {
  const isHidden = (text: string): boolean => text.startsWith('$') && isSecretIn(context, text.slice(1));
  return Object.fromEntries(
    Object.entries(parameters).map(([text, cell]) => [text, isHidden(text) ? secretMark : cell]),
  );
}

export function tableStatements({ engine, tables = {} }: BuiltinTool): string[] {
  return Object.entries(tables).map(([table, rule]) => ruleStatement(dialectOf(engine), table, rule));
}

/** All the SQL that the agent file gives a tool. */
export function statementsIn(tool: Tool): string[] {
  const rules = (tool.authorize ?? []).map(({ sql }) => sql);
  if (tool.kind === 'query') return [...rules, ...tableStatements(tool)];
  return [...rules, ...(tool.kind === 'sql' ? [...tool.sql, tool.empty?.sql] : [])].flatMap((sql) => sql ?? []);
}

/** The `$name` values that the tool uses anywhere. */
export function contextNames(tool: Tool): string[] {
  const names = statementsIn(tool)
    .flatMap(dialectOf(tool.engine).parametersOf)
    .flatMap(({ text }) => (text.startsWith('$') ? [text.slice(1)] : []));
  return [...new Set(names)];
}

/** The tools to call for a name that has no value. Beside one with arguments, one with none is taken to sign out. */
export function settersOf({ tools }: Pick<Setup, 'tools'>, name: string): string[] {
  const able = tools.filter(
    (tool) =>
      tool.enabled && tool.approval !== 'deny' && own(tool.sets ?? {}, name) && !contextNames(tool).includes(name),
  );
  const asking = able.filter((tool) => Object.keys(propertiesOf(tool)).length > 0);
  return (asking.length > 0 ? asking : able).map((tool) => tool.name);
}
