import { createHash } from 'node:crypto';
import { isObject, type Json, objectIn } from '../../base/json';
import { t } from '../../base/l10n';
import type { FoundTool } from '../../core/ports/tool-host';

/** A server's tools by the names that the model knows, each with the name that the server knows. */
export type Catalog = Map<string, { tool: FoundTool; serverName: string }>;

const legalName = /^[\w-]{1,64}$/;

/** `listed` is what the server sent, whose schemas are judged where every tool's are. */
export function catalogOf(listed: Json[], revision: string): Catalog {
  const names = [...new Set(listed.map(objectIn).flatMap(({ name }) => (isText(name) ? name : [])))];
  const catalog: Catalog = new Map();
  for (const [index, entry] of listed.map(objectIn).entries()) {
    const { name: serverName, inputSchema, outputSchema } = entry;
    // A tool that can only run as a task would refuse every call.
    if (objectIn(entry.execution).taskSupport === 'required') continue;
    if (!isText(serverName)) {
      const flaw = t`Tool ${index + 1} in the server's list has no name, so it is left out. Tell the server's author.`;
      catalog.set(`#${index}`, { tool: { name: '', input: {}, flaw }, serverName: '' });
      continue;
    }
    const name = nameForModels(serverName, names);
    const description = [entry.description, entry.title, objectIn(entry.annotations).title].find(isText)?.trim();
    const tool: FoundTool = {
      name,
      ...(description && { description }),
      input: isObject(inputSchema) ? inputSchema : { type: 'object', properties: {} },
      ...(isObject(outputSchema) && { output: outputSchema }),
      revision,
    };
    if (!isObject(inputSchema) && (inputSchema ?? true) !== true)
      tool.flaw = t`The tool ${name} is left out, because its inputSchema is not an object. Tell the server's author.`;
    catalog.set(name, { tool, serverName });
  }
  return catalog;
}

function isText(value: Json | undefined): value is string {
  return typeof value === 'string' && value.trim() !== '';
}

/** MCP allows dots and longer names, and models' APIs do not. */
function nameForModels(name: string, all: string[]): string {
  if (legalName.test(name)) return name;
  const plain = plainName(name);
  if (legalName.test(plain) && all.every((other) => other === name || plainName(other) !== plain)) return plain;
  return `${plain.slice(0, 55)}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
}

function plainName(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}
