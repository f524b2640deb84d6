import { createHash } from 'node:crypto';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { JsonObject } from '../../base/json';
import type { FoundTool } from '../../core/ports/tool-host';

/** A server's tools by the names that the model knows, each with the name that the server knows. */
export type Catalog = Map<string, { tool: FoundTool; serverName: string }>;

const legalName = /^[\w-]{1,64}$/;

export function catalogOf(tools: Tool[], revision: string): Catalog {
  // A tool that can only run as a task would refuse every call.
  const callable = tools.filter((tool) => tool.execution?.taskSupport !== 'required');
  const names = [...new Set(callable.map((tool) => tool.name))];
  return new Map(
    callable.map((tool) => {
      const name = nameForModels(tool.name, names);
      const description = tool.description?.trim() || tool.title || tool.annotations?.title;
      const found: FoundTool = {
        name,
        ...(description && { description }),
        input: tool.inputSchema as JsonObject,
        ...(tool.outputSchema && { output: tool.outputSchema as JsonObject }),
        revision,
      };
      return [name, { tool: found, serverName: tool.name }];
    }),
  );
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
