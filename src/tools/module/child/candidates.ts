import type { Tool } from '../../../../resources/tool-module';
import { aiSdk } from './frameworks/ai-sdk';
import type { Framework } from './frameworks/framework';
import { langChain } from './frameworks/langchain';
import { strands } from './frameworks/strands';

/** An exported tool. `key` is the name of its export, or its key in a record. */
export type Candidate = { key: string | undefined } & (
  | { tool: Tool<unknown>; framework?: undefined }
  | { tool: unknown; framework: Framework }
);

type Entry = [key: string | undefined, value: unknown];

const frameworks: Framework[] = [strands, langChain, aiSdk];

/** Each tool once, under the first key that it is found by. */
export function candidatesIn(exported: unknown): Candidate[] {
  const isDefault = Array.isArray(exported) || hasRun(exported) || frameworkOf(exported);
  const { default: unnamed, ...named }: Record<string, unknown> = isDefault ? { default: exported } : Object(exported);
  const exports: Entry[] = [...Object.entries(named), ...[unnamed].flat().map((tool): Entry => [undefined, tool])];
  const values = [...Object.values(named), unnamed];
  // A record's keys come first, since they are the names that the AI SDK gives the model.
  const foreign = [
    ...values.filter(isRecord).flatMap(Object.entries),
    ...exports,
    ...values.filter(Array.isArray).flatMap((list) => list.map((tool): Entry => [undefined, tool])),
  ].flatMap(([key, tool]) => {
    const framework = frameworkOf(tool);
    return framework ? { key, tool, framework } : [];
  });
  // Beside a framework's tools, something with only a `run` is more likely a database client.
  const own = exports.flatMap(([key, tool]) =>
    hasRun(tool) && !frameworkOf(tool) && (foreign.length === 0 || 'description' in tool) ? { key, tool } : [],
  );
  return [...own, ...foreign].filter(({ tool }, index, all) => all.findIndex((each) => each.tool === tool) === index);
}

function frameworkOf(value: unknown): Framework | undefined {
  return typeof value === 'object' && value !== null ? frameworks.find((each) => each.owns(value)) : undefined;
}

function isRecord(value: unknown): value is object {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

function hasRun(value: unknown): value is Tool<unknown> {
  return typeof (value as Partial<Tool> | null | undefined)?.run === 'function';
}
