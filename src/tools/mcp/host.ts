import { resolve } from 'node:path';
import { englishOf, UserError } from '../../base/errors';
import { isObject, type Json, type JsonObject } from '../../base/json';
import { counted, inEnglish, t } from '../../base/l10n';
import { Interrupted } from '../../base/workers/errors';
import { Watchdog } from '../../base/workers/watchdog';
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

/** The tools of MCP servers, over stdio and HTTP. */
export class McpHost implements ToolHost<McpSource> {
  private readonly pool: Pool;
  private readonly startSeconds: number;

  constructor({ dist, startSeconds = 60, idleSeconds = 300 }: McpOptions) {
    this.pool = new Pool(resolve(dist, 'mcp.js'), idleSeconds);
    this.startSeconds = startSeconds;
  }

  async list(source: McpSource, stop?: AbortSignal): Promise<FoundTool[]> {
    const catalog = await this.catalogOf(await resolveServer(source), true, stop);
    return [...catalog.values()].flatMap(({ tool, serverName }) =>
      source.disabledTools?.includes(serverName) ? [] : tool,
    );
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

  private async catalogOf(server: Server, mayRetry: boolean, stop?: AbortSignal): Promise<Catalog> {
    const { connection, release } = this.pool.lease(server);
    try {
      const catalog = await new Watchdog(this.startSeconds, stop ? [stop] : []).run(() => connection.currentTools());
      await release(true);
      return catalog;
    } catch (error) {
      await release(false);
      // Unlike a call, a listing is safe to send again.
      if (connection.hasExpired && mayRetry) return this.catalogOf(server, false, stop);
      const message = this.explain(error, connection);
      const printed = connection.log.take().split('\n').slice(-quotedLines).join('\n').slice(-2000);
      throw new UserError(printed ? t`${message} It printed:\n${printed}` : message);
    }
  }

  private async callTool(
    connection: Connection,
    name: string,
    input: JsonObject,
    { limits, signal, isRewound }: CodeScope,
  ): Promise<{ outcome: CodeOutcome; keep: boolean }> {
    const failed = (write: () => string): CodeOutcome => ({ kind: 'error', message: inEnglish(write) });
    let isSent = false;
    try {
      const known = (await new Watchdog(this.startSeconds, [signal]).run(() => connection.knownTools())).get(name);
      const explainMissing = (): string => `${connection.server.subject()} has no tool named ${name} now. Use another.`;
      if (!known) return { outcome: failed(explainMissing), keep: true };
      isSent = true;
      const watchdog = new Watchdog(limits.toolSeconds, [signal]);
      const outcome = await watchdog.run(() => connection.call(known.serverName, input, watchdog.signal));
      return { outcome, keep: true };
    } catch (error) {
      // A server may ignore a cancellation, and only ending it is sure to stop the tool.
      if (error instanceof Interrupted && (isSent || error.reason === 'cancelled'))
        return { outcome: { kind: error.reason }, keep: false };
      const warning = isSent && !isRewound && connection.mayHaveRun(error) ? ' The call may have taken effect.' : '';
      return { outcome: failed(() => this.explain(error, connection) + warning), keep: isSent };
    }
  }

  /** The only interruption that comes here is a listing's time limit. */
  private explain(error: unknown, connection: Connection): string {
    if (!(error instanceof Interrupted)) return connection.explain(error);
    const { subject, address } = connection.server;
    const next =
      'url' in address
        ? t`Check that it is running, and that mcp.url is right.`
        : t`Run its command in a terminal, to see what it waits for. It must speak MCP on standard input and output.`;
    return t`${subject()} did not list its tools within ${counted(this.startSeconds, 'second')}. ${next}`;
  }
}
