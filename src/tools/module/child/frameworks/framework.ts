import type { ToolScope } from '../../../../../resources/tool-module';
import { isObject, type Json, type JsonObject } from '../../../../base/json';
import type { FrameworkName } from '../../../../core/ports/tool-host';
import type { CallReply } from '../../../code/runner-api';

/** Imports the copy of a package that the user's own code gets. `used` is a module of it that their code imports. */
export type ImportPackage = <Exports>(name: string, used?: string) => Promise<Exports>;

export type Run = (input: Json, scope: ToolScope) => Promise<CallReply>;

/** Reads one library's tools. They are known by their shape, since Spotter bundles none of these libraries. */
export interface Framework<Tool = unknown> {
  name: FrameworkName;
  owns(value: object): boolean;
  /** Undefined when the tool is named by its key. */
  nameOf(tool: Tool): string | undefined;
  adapt(tool: Tool, importPackage: ImportPackage): Promise<{ description?: string; input: JsonObject; run: Run }>;
}

const dataKeywords = ['const', 'enum', 'examples'];

/** Some libraries describe what zod gives, where a value with a default is required. zod itself lets it be left out. */
export function withOptionalDefaults(schema: JsonObject): JsonObject {
  const within = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(within);
    return isObject(value) ? withOptionalDefaults(value) : value;
  };
  const copy = Object.fromEntries(
    Object.entries(schema).map(([key, value]) => [key, dataKeywords.includes(key) ? value : within(value)]),
  );
  const { properties, required } = copy;
  if (!isObject(properties) || !Array.isArray(required)) return copy;
  const hasDefault = (name: Json): boolean => 'default' in Object(properties[String(name)]);
  return { ...copy, required: required.filter((name) => !hasDefault(name)) };
}
