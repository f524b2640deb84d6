import { resolve } from 'node:path';
import { englishOf, UserError } from '../../base/errors';
import { isObject, type Json, type JsonObject } from '../../base/json';
import { counted, inEnglish, t } from '../../base/l10n';
import { longestTimerMs } from '../../base/workers/client';
import type { StopReason } from '../../base/workers/protocol';
import type { CodeOutcome, CodeScope, FoundTool, McpSource, ToolHost } from '../../core/ports/tool-host';
import type { Catalog } from './catalog';
import type { Connection } from './connection';
import { type Lease, Pool } from './pool';
import { resolveServer, type Server } from './server';

export interface McpOptions {
  /** The folder that holds mcp.js. */
  dist: string;
  /** How long a server may take to start and list its tools. The default allows for a download by `npx`. */
  startSeconds?: number;
  /** How long an unused connection is kept. */
  idleSeconds?: number;
}

const quotedLines = 12;

/** The tools of MCP servers, over stdio and streamable HTTP. */
export class McpHost implements ToolHost<McpSource> {
  private readonly pool: Pool;
  private readonly startSeconds: number;

  constructor({ dist, startSeconds = 60, idleSeconds = 300 }: McpOptions) {
    this.pool = new Pool(resolve(dist, 'mcp.js'), idleSeconds);
    this.startSeconds = startSeconds;
  }

  async list(source: McpSource): Promise<FoundTool[]> {
    return this.listTools(await resolveServer(source), true);
  }

  async call(source: McpSource, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    if (!isObject(input)) return { kind: 'error', message: 'The arguments of an MCP tool must be an object.' };
    let lease: Lease;
    try {
      const server = await resolveServer(source);
      if (scope.signal.aborted) return { kind: 'cancelled' };
      lease = this.pool.lease(server);
    } catch (error) {
      return { kind: 'error', message: englishOf(error) };
    }
    const { outcome, keep } = await this.callTool(lease.connection, name, input, scope);
    await lease.release(keep);
    const log = lease.connection.log.take();
    return { ...outcome, ...(log && { log }) };
  }

  async releaseCopy(source: McpSource): Promise<void> {
    await this.pool.end(await resolveServer(source));
  }

  dispose(): Promise<void> {
    return this.pool.dispose();
  }

  private async listTools(server: Server, mayRetry: boolean): Promise<FoundTool[]> {
    const { connection, release } = this.pool.lease(server);
    const catalog = await withTimeLimit(this.startSeconds, undefined, () => connection.currentTools()).catch(
      (error: unknown) => new UserError(connection.explain(error)),
    );
    await release(catalog instanceof Map);
    if (catalog instanceof Map) return [...catalog.values()].map(({ tool }) => tool);
    // Unlike a call, a listing is safe to send again.
    if (connection.hasExpired && mayRetry) return this.listTools(server, false);
    const message = catalog instanceof UserError ? catalog.message : this.explainListTimeout(server);
    const printed = connection.log.take().split('\n').slice(-quotedLines).join('\n').slice(-2000);
    throw new UserError(printed ? t`${message} It printed:\n${printed}` : message);
  }

  private async callTool(
    connection: Connection,
    name: string,
    input: JsonObject,
    { limits, signal }: CodeScope,
  ): Promise<{ outcome: CodeOutcome; keep: boolean }> {
    const failed = (write: () => string): CodeOutcome => ({ kind: 'error', message: inEnglish(write) });
    let catalog: Catalog | StopReason;
    try {
      catalog = await withTimeLimit(this.startSeconds, signal, () => connection.knownTools());
    } catch (error) {
      return { outcome: failed(() => connection.explain(error)), keep: false };
    }
    if (catalog === 'cancelled') return { outcome: { kind: 'cancelled' }, keep: false };
    if (catalog === 'timeout')
      return { outcome: failed(() => this.explainListTimeout(connection.server)), keep: false };
    const known = catalog.get(name);
    if (!known) {
      return {
        outcome: failed(() => `${connection.server.subject()} has no tool named ${name} now. Use another.`),
        keep: true,
      };
    }
    try {
      const outcome = await withTimeLimit(limits.toolSeconds, signal, (stop) =>
        connection.call(known.serverName, input, stop),
      );
      // A server may ignore a cancellation, and only ending it is sure to stop the tool.
      return typeof outcome === 'string' ? { outcome: { kind: outcome }, keep: false } : { outcome, keep: true };
    } catch (error) {
      const warning = connection.mayHaveRun(error) ? ' The call may have taken effect.' : '';
      return { outcome: failed(() => connection.explain(error) + warning), keep: true };
    }
  }

  private explainListTimeout({ subject, address }: Server): string {
    const next =
      'url' in address
        ? t`Check that it is running, and that mcp.url is right.`
        : t`Run its command in a terminal, to see what it waits for. It must speak MCP on standard input and output.`;
    return t`${subject()} did not list its tools within ${counted(this.startSeconds, 'second')}. ${next}`;
  }
}

/** Runs the work until it settles, the time is up or the signal fires. In the last two cases its own signal fires. */
function withTimeLimit<T>(
  seconds: number,
  signal: AbortSignal | undefined,
  work: (stop: AbortSignal) => Promise<T>,
): Promise<T | StopReason> {
  if (signal?.aborted) return Promise.resolve('cancelled');
  const stop = new AbortController();
  const cancel = (): void => stop.abort('cancelled');
  const timer = setTimeout(() => stop.abort('timeout'), Math.min(seconds * 1000, longestTimerMs));
  signal?.addEventListener('abort', cancel);
  return new Promise<T | StopReason>((settle, reject) => {
    stop.signal.addEventListener('abort', () => settle(stop.signal.reason));
    work(stop.signal).then(settle, reject);
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', cancel);
  });
}
