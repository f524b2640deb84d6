import { isObject, type Json } from '../../base/json';
import type { SchemaLimits, Schemas } from '../../base/problems';
import { normalizeInput, optionalNames } from '../../base/schema/normalize';
import { valueAt } from '../../base/schema/parts';
import { isCode, type Tool } from '../../core/log/setup';

/**
 * Models write null for an argument that they have no value for. Where the schema of code refuses null for an optional
 * property, the property counts as left out. Those of the arguments that are named in `kept` stay.
 */
export async function withoutRefusedNulls(
  tool: Tool,
  input: Json,
  schemas: Schemas,
  limits: SchemaLimits,
  kept: string[] = [],
): Promise<Json> {
  if (!isCode(tool) || !JSON.stringify(input).includes(':null')) return input;
  const schema = normalizeInput(tool.input);
  const optional = optionalNames(schema);
  const copy = structuredClone(input);
  for (const { path } of await schemas.validate(schema, input, '', limits)) {
    const [holder, name] = [valueAt(copy, path.slice(0, -1)), String(path.at(-1))];
    const isKept = path.length === 1 && kept.includes(name);
    if (isObject(holder) && holder[name] === null && optional.includes(name) && !isKept) delete holder[name];
  }
  return copy;
}
