import { isObject, type Json, type JsonObject } from '../base/json';
import { t } from '../base/l10n';
import { normalize } from '../base/schema/normalize';
import { referredTo } from '../base/schema/parts';
import { findTool, type Setup } from '../core/log/setup';
import type { Controller } from './controller';
import { typedCall } from './typed-call';

/** A tool that the user can call in the model's place. */
export interface PlayableTool {
  name: string;
  description?: string;
  /** The JSON that its arguments start from. */
  skeleton: string;
}

const blanks = new Map<Json, Json>(Object.entries({ string: '', integer: 0, number: 0, boolean: false }));
/** Limits on a skeleton's size, since a schema can refer to itself. */
const maxValues = 200;
const maxDepth = 5;

/** A value of the schema's shape: a default or a first choice where it has one, and a blank otherwise. */
export function skeletonOf(declared: JsonObject): Json {
  const root = normalize(declared);
  let room = maxValues;
  const fill = (schema: Json | undefined, depth: number): Json => {
    if (!isObject(schema) || depth > maxDepth || room-- <= 0) return null;
    const given = schema.const ?? schema.default ?? [schema.enum].flat()[0];
    if (given !== undefined) return given;
    if (typeof schema.$ref === 'string') return fill(referredTo(root, schema.$ref), depth + 1);
    const type = [schema.type].flat().find((each) => each !== 'null');
    if (type === 'object' || isObject(schema.properties)) {
      const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
      return Object.fromEntries(properties.map(([name, property]) => [name, fill(property, depth + 1)]));
    }
    if (Array.isArray(schema.prefixItems)) return schema.prefixItems.map((item) => fill(item, depth + 1));
    if (type === 'array') return schema.items ? [fill(schema.items, depth + 1)] : [];
    const options = [schema.anyOf ?? schema.oneOf ?? schema.allOf].flat();
    const option = options.find((each) => isObject(each) && each.type !== 'null');
    return blanks.get(type ?? null) ?? fill(option, depth);
  };
  return fill(root, 0) ?? {};
}

export function playableTools(setup: Setup | undefined): PlayableTool[] {
  return (setup?.tools ?? [])
    .filter((tool) => tool.enabled)
    .map(({ name, description, input }) => ({
      name,
      description,
      skeleton: JSON.stringify(skeletonOf(input), null, 2),
    }));
}

/** Why the loop would refuse this call. It can be sent all the same: that is how a bad call is reproduced. */
export async function playWarning(
  controller: Controller,
  name: string,
  json: string,
  recorded?: Setup,
): Promise<string | undefined> {
  const { program, setup } = await controller.agent();
  const tool = findTool(program ? recorded : setup, name);
  if (!tool) return t`The agent has no tool named "${name}".`;
  if (!tool.enabled) return t`The tool ${name} is disabled.`;
  return controller.inputProblem(typedCall(name, json), recorded);
}
