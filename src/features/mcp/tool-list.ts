import { unwatchFile, watchFile } from 'node:fs';
import pLimit from 'p-limit';
import { messageOf } from '../../base/errors';
import { isObject, type Json, sameJson } from '../../base/json';
import { normalizeInput } from '../../base/schema/normalize';
import type { Agent } from '../../core/agent';
import { canRewind, mayWrite, specOf, type Tool } from '../../core/log/setup';
import { dialectOf } from '../../data/dialects';
import { keywordOf } from '../../data/sql/tokens';
import type { ListedTool } from './service';

const pollMs = 300;

export function listedTools({ setup }: Agent): ListedTool[] {
  return setup.tools
    .filter((tool) => tool.enabled)
    .map((tool) => {
      const { input: declared, ...named } = specOf(tool);
      const input = normalizeInput(declared);
      const properties = isObject(input.properties) && {
        properties: Object.fromEntries(Object.entries(input.properties).map(([key, each]) => [key, asObject(each)])),
      };
      return {
        ...named,
        inputSchema: { ...input, ...properties, type: 'object' },
        annotations: {
          readOnlyHint: !mayWrite(tool),
          destructiveHint: mayDestroy(tool),
          openWorldHint: !canRewind(tool),
        },
      };
    });
}

/** A client refuses the whole list for one property whose schema is `false`. */
function asObject(schema: Json): Json {
  return schema === false ? { not: {} } : schema;
}

/** Only SQL that does nothing but insert is known to be harmless. */
function mayDestroy(tool: Tool): boolean {
  if (tool.kind !== 'sql' || !tool.writes) return mayWrite(tool);
  return tool.sql
    .flatMap(dialectOf(tool.engine).tokenize)
    .some((token) => /^(update|delete|replace|drop|alter)$/i.test(keywordOf(token)));
}

export interface ToolListPorts {
  load(): Promise<Agent>;
  onChange(): void;
  warn(text: string): void;
}

/** The agent's tools as its files are now. While they are broken, the last good list is served. */
export class ToolList {
  private tools: ListedTool[];
  private problem: string | undefined;
  private readonly oneAtATime = pLimit(1);
  private readonly watched = new Set<string>();
  private readonly onEdit = (): void => void this.current();

  constructor(
    file: string,
    agent: Agent,
    private readonly ports: ToolListPorts,
  ) {
    this.tools = listedTools(agent);
    this.watch([file, ...codeFiles(agent)]);
  }

  /** One reading at a time, so that an older one never overwrites a newer. */
  async current(): Promise<ListedTool[]> {
    await this.oneAtATime(() => this.read());
    return this.tools;
  }

  async dispose(): Promise<void> {
    await this.oneAtATime(() => undefined);
    for (const file of this.watched) unwatchFile(file, this.onEdit);
  }

  private async read(): Promise<void> {
    try {
      const agent = await this.ports.load();
      const before = this.tools;
      this.tools = listedTools(agent);
      this.problem = undefined;
      this.watch(codeFiles(agent));
      if (!sameJson(before, this.tools)) this.ports.onChange();
    } catch (error) {
      if (messageOf(error) !== this.problem) this.ports.warn(messageOf(error));
      this.problem = messageOf(error);
    }
  }

  /** Polled, since editors replace a file to save it, and some file systems send no events. */
  private watch(files: string[]): void {
    for (const file of files) {
      if (!this.watched.has(file)) watchFile(file, { interval: pollMs, persistent: false }, this.onEdit);
      this.watched.add(file);
    }
  }
}

function codeFiles({ origins }: Agent): string[] {
  return [...origins.values()].flatMap(({ code }) => (code && 'file' in code.source ? [code.source.file] : []));
}
