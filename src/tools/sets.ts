import { isBigInteger, isObject, type Json, own, parseJson, replaceBigIntegers, sameJson } from '../base/json';
import { isKeyName, isSecret, isSecretName } from '../base/secret-values';
import type { Secrets } from '../base/secrets';
import type { Cell, Rows } from '../core/log/rows';
import type { ContextValues } from '../core/log/set-values';
import type { Setup, Tool } from '../core/log/setup';
import { settersOf } from '../data/bindings';
import { cellText } from '../data/cells';
import { noteSecretsIn } from '../data/context-values';
import { dialectOf } from '../data/dialects';

/** What a tool's `sets` takes from its result: nothing, values, or the reason why the call must fail. */
export interface Taken {
  values?: ContextValues;
  /** The columns whose values are secrets. */
  secret?: string[];
  problem?: string;
}

/** The rows must have their true values. A secret that is taken is noted, so that the result itself can hide it. */
export function takeFromRows({ sets = {}, hidden = {} }: Tool, rows: Rows | undefined, secrets: Secrets): Taken {
  const [first, ...others] = rows?.rows ?? [];
  if (!rows || !first || Object.keys(sets).length === 0) return {};
  const values: [string, ContextValues[string]][] = [];
  const secret: string[] = [];
  for (const [name, column] of Object.entries(sets)) {
    const at = rows.columns.indexOf(column);
    const cell = first[at];
    if (cell === undefined) return { problem: `its result has no "${column}" to set "${name}" from` };
    if (rows.more || others.some((row) => !sameJson(row[at], cell)))
      return {
        problem: `it found several rows, and must find just one to set "${name}". Ask for what tells them apart`,
      };
    const text = cellText(cell);
    const isColumnSecret =
      Object.values(hidden).flat().includes(column) ||
      isSecretName(column) ||
      (isKeyName(column) && isSecret(column, text));
    const isHidden =
      cell !== null &&
      cell !== '' &&
      (isColumnSecret || isSecret(name, text) || secrets.hideCredentials(text) !== text);
    if (isHidden) secret.push(column);
    values.push([name, isHidden ? { secret: cell } : cell]);
  }
  const taken = Object.fromEntries(values);
  noteSecretsIn(secrets, taken);
  return { values: taken, secret };
}

/** An object is a row, and a list of them is several. A result with none of the fields is like one with no row. */
export function takeFromJson(tool: Tool, json: string, secrets: Secrets): Taken {
  const fields = [...new Set(Object.values(tool.sets ?? {}))];
  if (fields.length === 0) return {};
  const objectsIn = (text: string): Record<string, Json>[] => [parseJson(text)].flat().filter(isObject);
  const [objects, exact] = [objectsIn(json), objectsIn(replaceBigIntegers(json, (digits) => `"${digits}"`))];
  const columns = fields.filter((field) => objects.some((object) => Object.hasOwn(object, field)));
  if (columns.length === 0) return {};
  const cellAt = (row: number, field: string): Cell => {
    const [rounded, value = null] = [own(objects[row] ?? {}, field), own(exact[row] ?? {}, field)];
    if (typeof rounded !== 'number' || !isBigInteger(value)) return dialectOf(tool.engine).toCell(value);
    return BigInt.asIntN(64, BigInt(value)) === BigInt(value) ? { integer: value } : value;
  };
  const rows = objects.map((_, row) => columns.map((field) => cellAt(row, field)));
  return takeFromRows(tool, { columns, rows, more: false }, secrets);
}

/** What the model is told of context values that a call lacks. */
export function explainMissing(tool: Tool, missing: string[], setup: Setup): string {
  const unsettable = missing.filter((name) => settersOf(setup, name).length === 0);
  if (unsettable.length > 0)
    return `${tool.name} needs the application to supply "${unsettable.join('", "')}", and there is no value. You cannot set it. Tell the user.`;
  const calls = new Set(missing.map((name) => settersOf(setup, name).join(' or ')));
  return `${tool.name} needs "${missing.join('", "')}", and there is no value yet. Call ${[...calls].join(', and ')} first, with what the user tells you.`;
}
