import { englishOf, UserError } from '../../base/errors';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import { Queue } from '../../base/workers/queue';
import type { DataState } from '../../core/log/data-state';
import type { Engine } from '../../core/ports/engine';
import type { CodeOutcome, CodeScope, FoundTool, ToolHost, ToolSource } from '../../core/ports/tool-host';
import { dialectOf } from '../../data/dialects';
import { ToolCopy } from './copy/tool-copy';
import { watchUserFile } from './copy/watch-user-file';

interface Host<Source extends ToolSource> extends ToolHost<Source> {
  /** Called after a call of the source's own has changed its copy. */
  afterWriteToCopy?(source: Source): Promise<void>;
}

type Hosts = { [Kind in ToolSource['kind']]: Host<Extract<ToolSource, { kind: Kind }>> };

export interface CopyParts {
  database: Engine;
  /** The folder that holds `dist` and `resources`. */
  root: string;
}

const twoConnectionsMessage =
  'It wrote both through db and through a connection of its own, which do not see each other. Have it write through one of them';

/** Routes each source to the host of its kind, and gives its code a copy of the branch's database. */
export class CodeHosts {
  private readonly listed = new Map<string, Promise<FoundTool[]>>();
  /** A copy holds one state at a time, so only one call or listing uses it at a time. */
  private readonly copies = new Map<string, { copy: ToolCopy; queue: Queue }>();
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
      return await entry.queue.run(() => this.callWithCopy(entry.copy, name, input, scope), scope.signal);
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
    if (!copy || !queue) return host.list(source);
    const { result, wroteFile } = await queue.run(() =>
      watchUserFile(this.parts.database, source.protects, () =>
        copy.fillOnDemand(startingData, () => host.list(copy.source)),
      ),
    );
    if (!wroteFile) return result;
    throw new UserError(
      t`The database file itself changed while this code started. Check the file, and give the code the branch's copy with databaseEnv. If another program wrote at that moment, try again.`,
    );
  }

  private async callWithCopy(copy: ToolCopy, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    const { source } = copy;
    const host = this.hostOf(source);
    await copy.moveTo(scope.data, () => host.releaseCopy(source));
    if (scope.data.now) await copy.setClock(scope.data.now);
    const outcome = await copy.fillOnDemand(
      async () => scope.data,
      () => host.call(source, name, input, scope),
    );
    const traced = await copy.takeTrace(dialectOf(scope.data.engine));
    if (outcome.kind !== 'done') return outcome;
    const changes = await copy.changesSince(scope.data, scope.signal);
    if (changes && outcome.changes) return { kind: 'error', message: twoConnectionsMessage, log: outcome.log };
    if (changes) await host.afterWriteToCopy?.(source);
    // The connection that only read goes first, since it saw none of the other's writes.
    const traces = changes ? [outcome.trace ?? [], traced] : [traced, outcome.trace ?? []];
    const trace = traced && traces.flatMap((each) => each ?? []);
    return { ...outcome, ...(changes && { changes }), trace: trace?.length ? trace : undefined };
  }

  private copyFor(source: ToolSource): { copy: ToolCopy; queue: Queue } | undefined {
    const isStartedHere = source.kind !== 'mcp' || 'command' in source.server;
    if (this.isDisposed || !isStartedHere || !(source.protects ?? source.databaseEnv ?? source.holdsClock))
      return undefined;
    const key = JSON.stringify(source);
    const { database, root } = this.parts;
    const entry = this.copies.get(key) ?? { copy: new ToolCopy(source, database, root), queue: new Queue() };
    this.copies.set(key, entry);
    return entry;
  }

  private hostOf(source: ToolSource): Host<ToolSource> {
    return this.hosts[source.kind];
  }
}
