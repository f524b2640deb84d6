import { readFileSync } from 'node:fs';
import type { Tool } from '../../../../resources/tool-module';
import { UserError } from '../../../base/errors';
import { isObject, type JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { escapeRegExp } from '../../../base/text';
import type { FoundTool } from '../../../core/ports/tool-host';
import { candidatesIn } from './candidates';
import { contentOrValue } from './content';
import { reasonOf } from './failures';
import type { ImportPackage, Run } from './frameworks/framework';

const noArguments = { type: 'object', properties: {} };

export interface ExportedTool {
  found: FoundTool;
  run: Run;
}

/** The tools among a module's exports, by name, in the order of its source. */
export async function findTools(
  exported: unknown,
  file: string,
  importPackage: ImportPackage,
): Promise<Map<string, ExportedTool>> {
  const source = readFileSync(file, 'utf8');
  const tools: ExportedTool[] = [];
  for (const candidate of candidatesIn(exported)) {
    const { tool, framework, key } = candidate;
    const ownName = framework ? framework.nameOf(tool) : tool.name;
    const name = ownName ?? key;
    const line = lineOf(source, ownName, key);
    const refusal = (problem: () => string | undefined) =>
      new UserError(() => `${file}${line ? `:${line}` : ''}: ${problem()}`);
    if (typeof name !== 'string' || name === '') {
      throw refusal(() =>
        framework
          ? t`A tool has no name. Export it by name, or in a record.`
          : t`A tool has no name. Give it a "name", or export it by name.`,
      );
    }
    const leftOut = (reason: string): ExportedTool => {
      const flaw = t`The tool ${name} is left out. ${file}${line ? `:${line}` : ''}: ${reason}`;
      return { found: { name, input: {}, line, flaw }, run: () => Promise.reject(new Error(flaw)) };
    };
    const namesake = tools.findIndex(({ found }) => found.name === name);
    if (namesake >= 0) {
      // Either may be the one that is meant, so neither runs.
      tools[namesake] = leftOut(t`Two tools are named ${name}. Rename one.`);
      continue;
    }
    if (!framework && problemWith(tool, name)) throw refusal(() => problemWith(tool, name));
    try {
      const { run, ...spec } = framework ? await framework.adapt(tool, importPackage) : adaptOwn(tool);
      const schemas = {
        input: plainSchema(spec.input, 'input', name) ?? noArguments,
        output: plainSchema(Object(spec).output, 'output', name),
      };
      tools.push({ run, found: { name, ...spec, ...schemas, line, ...(framework && { framework: framework.name }) } });
    } catch (error) {
      const reason = reasonOf(error).split('\n')[0]?.replace(/\.$/, '') ?? '';
      tools.push(
        leftOut(
          framework
            ? t`The ${framework.name} tool ${name} could not be read: ${reason}. Check its schema, and that its packages are installed.`
            : `${reason}.`,
        ),
      );
    }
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

function adaptOwn(tool: Tool<unknown>): Omit<FoundTool, 'name'> & { run: Run } {
  const { description, input, output, effects } = tool;
  return {
    description,
    input: input as JsonObject,
    output: output as JsonObject | undefined,
    effects,
    run: async (given, scope) => ({ failed: false, ...contentOrValue(await tool.run(given, scope)) }),
  };
}

/** A copy that can be sent as JSON. Undefined for a schema that is absent or allows anything. */
function plainSchema(schema: unknown, key: string, name: string): JsonObject | undefined {
  if ((schema ?? true) === true) return undefined;
  // A validator's own object, such as Zod's, has methods.
  if (isObject(schema) && typeof schema.parse !== 'function') return JSON.parse(JSON.stringify(schema));
  throw new Error(t`The "${key}" of ${name} must be a JSON Schema object. From Zod, use z.toJSONSchema().`);
}

function problemWith(tool: Tool<unknown>, name: string): string | undefined {
  if (typeof tool.description !== 'string') return t`${name} has no "description". Say when the model should use it.`;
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
