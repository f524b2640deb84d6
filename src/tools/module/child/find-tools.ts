import type { Tool } from '../../../../resources/tool-module';
import { UserError } from '../../../base/errors';
import { isObject, type JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { escapeRegExp } from '../../../base/text';
import type { FoundTool } from '../../../core/ports/tool-host';

export interface ExportedTool {
  tool: Tool<unknown>;
  found: FoundTool;
}

/** The tools among a module's exports, by name, in the order of its source. */
export function findTools(exported: unknown, file: string, source: string): Map<string, ExportedTool> {
  const tools: ExportedTool[] = [];
  for (const [exportName, tool] of candidates(exported)) {
    if (!hasRun(tool) || tools.some((other) => other.tool === tool)) continue;
    const name = tool.name ?? exportName;
    const line = lineOf(source, tool.name, exportName);
    const problem = (): string | undefined =>
      tools.some(({ found }) => found.name === name)
        ? t`Two tools are named ${String(name)}. Rename one.`
        : problemWith(tool, name);
    if (problem()) throw new UserError(() => `${file}${line ? `:${line}` : ''}: ${problem()}`);
    const { description, input = { type: 'object', properties: {} }, output, effects } = tool;
    const schemas = { input: input as JsonObject, output: output as JsonObject | undefined };
    tools.push({ tool, found: { name: String(name), description, ...schemas, effects, line } });
  }
  if (tools.length === 0) {
    throw new UserError(
      () =>
        t`${file} exports no tools. Export one, such as: export const greet = { description: 'Says hello.', run: () => 'Hello' };`,
    );
  }
  tools.sort((one, other) => (one.found.line ?? 0) - (other.found.line ?? 0));
  return new Map(tools.map((entry) => [entry.found.name, entry]));
}

/** Named exports come first, so that a tool that is also in the default array has its name. */
function candidates(exported: unknown): [string | undefined, unknown][] {
  const isDefault = Array.isArray(exported) || hasRun(exported);
  const { default: unnamed, ...named } = (isDefault ? { default: exported } : Object(exported)) as Record<
    string,
    unknown
  >;
  return [...Object.entries(named), ...[unnamed].flat().map((tool): [undefined, unknown] => [undefined, tool])];
}

function hasRun(value: unknown): value is Tool<unknown> {
  return typeof (value as Partial<Tool> | null | undefined)?.run === 'function';
}

function problemWith(tool: Tool<unknown>, name: unknown): string | undefined {
  if (typeof name !== 'string' || name === '') return t`A tool has no name. Give it a "name", or export it by name.`;
  if (typeof tool.description !== 'string') return t`${name} has no "description". Say when the model should use it.`;
  for (const key of ['input', 'output'] as const) {
    const schema = tool[key];
    // A validator's own object, such as Zod's, has methods.
    if (schema !== undefined && (!isObject(schema) || typeof schema.parse === 'function')) {
      return t`The "${key}" of ${name} must be a JSON Schema object. From Zod, use z.toJSONSchema().`;
    }
  }
  if (![undefined, 'database', 'outside'].includes(tool.effects)) {
    return t`The "effects" of ${name} must be "database" or "outside".`;
  }
  return undefined;
}

/** Found in the text, since a value does not know where it was written. */
function lineOf(source: string, name: unknown, exportName: string | undefined): number | undefined {
  const patterns = [
    exportName && `(\\b(const|let|var) +|\\bexports\\.)${escapeRegExp(exportName)}\\s*[:=]`,
    typeof name === 'string' && `\\bname: *['"\`]${escapeRegExp(name)}['"\`]`,
    exportName && `\\b${escapeRegExp(exportName)}\\b`,
  ];
  const offset = patterns.map((pattern) => (pattern ? source.search(pattern) : -1)).find((at) => at >= 0);
  return offset === undefined ? undefined : source.slice(0, offset).split('\n').length;
}
