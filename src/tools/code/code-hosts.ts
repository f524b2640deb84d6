import { englishOf } from '../../base/errors';
import type { Json } from '../../base/json';
import { Queue } from '../../base/workers/queue';
import type { DataState } from '../../core/log/data-state';
import type { CodeOutcome, CodeScope, FoundTool, ToolSource } from '../../core/ports/tool-host';
import type { CodeCopy, CopyParts, Host } from './copy/code-copy';
import { ToolClone } from './copy/tool-clone';
import { ToolCopy } from './copy/tool-copy';

type Hosts = { [Kind in ToolSource['kind']]: Host<Extract<ToolSource, { kind: Kind }>> };

/** Routes each source to the host of its kind, and gives its code a copy of the branch's database. */
export class CodeHosts {
  private readonly listed = new Map<string, Promise<FoundTool[]>>();
  /** A copy holds one state at a time, so only one call or listing uses it at a time. */
  private readonly copies = new Map<string, { copy: CodeCopy; queue: Queue }>();
  private isDisposed = false;

  constructor(
    private readonly hosts: Hosts,
    private readonly parts: CopyParts,
  ) {}

  /** `startingData` is for code that opens the database while its tools are listed. */
  list(source: ToolSource, startingData: () => Promise<DataState>): Promise<FoundTool[]> {
    const tools = this.listWithCopy(source, startingData);
    this.listed.set(JSON.stringify(source), tools);
    return tools;
  }

  /** What the source had when it was last listed. Starts nothing, so a half-typed command is never run. */
  async lastListed(source: ToolSource): Promise<FoundTool[] | undefined> {
    return this.listed.get(JSON.stringify(source));
  }

  /** Never rejects. */
  async call(source: ToolSource, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    try {
      const entry = this.copyFor(source);
      if (!entry) return await this.hostOf(source).call(source, name, input, scope);
      return await entry.queue.run(() => entry.copy.call(name, input, scope), scope.signal);
    } catch (error) {
      return scope.signal.aborted ? { kind: 'cancelled' } : { kind: 'error', message: englishOf(error) };
    }
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    await Promise.all(Object.values(this.hosts).map((host) => host.dispose()));
    await Promise.all([...this.copies.values()].map(({ copy, queue }) => queue.run(() => copy.release())));
  }

  private async listWithCopy(source: ToolSource, startingData: () => Promise<DataState>): Promise<FoundTool[]> {
    const host = this.hostOf(source);
    const { copy, queue } = this.copyFor(source) ?? {};
    // Every load of the agent file asks, and would otherwise wait for a slow tool.
    const known = await host.listDuringCall?.(copy?.source ?? source);
    if (known) return known;
    return copy && queue ? queue.run(() => copy.list(startingData)) : host.list(source);
  }

  private copyFor(source: ToolSource): { copy: CodeCopy; queue: Queue } | undefined {
    const { protects, protectsServer, databaseEnv, holdsClock } = source;
    const isStartedHere = source.kind !== 'mcp' || 'command' in source.server;
    if (this.isDisposed || !isStartedHere || !(protects ?? protectsServer ?? databaseEnv ?? holdsClock))
      return undefined;
    const [key, host] = [JSON.stringify(source), this.hostOf(source)];
    const entry = this.copies.get(key) ?? {
      copy: protectsServer
        ? new ToolClone(source, protectsServer, host, this.parts)
        : new ToolCopy(source, host, this.parts),
      queue: new Queue(),
    };
    this.copies.set(key, entry);
    return entry;
  }

  private hostOf(source: ToolSource): Host<ToolSource> {
    return this.hosts[source.kind];
  }
}
