import { isObject, type Json, type JsonObject } from '../json';
import { entriesOf, listOf, referredTo } from './parts';

/** Replaces $ref, allOf, anyOf and oneOf by the properties that they name, so that a model or a form still shows those. */
export function mergeBranches(schema: JsonObject, document = schema, open: Json[] = []): JsonObject {
  const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
  if (!($ref || allOf || anyOf || oneOf)) return schema;
  const merge = (branches: Json[]): JsonObject[] =>
    branches
      .filter(isObject)
      .filter((branch) => branch !== schema && !open.includes(branch))
      .map((branch) => mergeBranches(branch, document, [...open, schema]));
  const always = [rest, ...merge([referredTo(document, $ref) ?? null, ...listOf(allOf)])];
  const sometimes = merge([...listOf(anyOf), ...listOf(oneOf)]);

  const properties = new Map<string, Json>();
  for (const [name, shape] of always.flatMap(propertiesOf)) if (!properties.has(name)) properties.set(name, shape);
  const alternatives = sometimes.flatMap(propertiesOf);
  for (const [name, shape] of alternatives) {
    if (properties.has(name)) continue;
    const shapes = new Map(alternatives.filter(([key]) => key === name).map(([, one]) => [JSON.stringify(one), one]));
    properties.set(name, shapes.size > 1 ? { anyOf: [...shapes.values()] } : shape);
  }
  const required = [...new Set(always.flatMap((branch) => listOf(branch.required)))];
  return { ...rest, properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) };
}

function propertiesOf({ properties }: JsonObject): [string, Json][] {
  return entriesOf(properties);
}
