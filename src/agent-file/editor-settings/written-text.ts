import { isScalar } from 'yaml';
import type { AgentEntry } from '../definition';
import type { YamlSource } from '../yaml/yaml-source';

/** Turns each number among a server's arguments, variables and headers back into its text: 3.10 is not 3.1. */
export function keepWrittenText({ tools = [] }: AgentEntry, source: YamlSource): void {
  for (const [index, { mcp }] of tools.entries()) {
    for (const key of ['args', 'env', 'headers'] as const) {
      const values = mcp?.[key] ?? {};
      for (const [name, value] of Object.entries(values)) {
        if (typeof value === 'string') continue;
        const { node } = source.find(['tools', index, 'mcp', key, name]);
        if (isScalar(node) && node.value !== null) Object.assign(values, { [name]: node.source });
      }
    }
  }
}
