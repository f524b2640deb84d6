import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { McpError, ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import type { JsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/types.js';
import { version } from '../../../package.json';
import { messageOf } from '../../base/errors';
import { type Json, type JsonObject, objectIn } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { CodeOutcome } from '../../core/ports/tool-host';
import { unmarkInSchema } from './big-integers';
import { type Catalog, catalogOf } from './catalog';
import { outcomeOfResult } from './content';
import { HttpLink } from './http-link';
import { ExpiredSession, type Link, RequestRefused, ServerError } from './link';
import { resultOf } from './messages';
import type { Server } from './server';
import { ServerLog } from './server-log';
import { StdioLink } from './stdio-link';

const maxTools = 2000;
/** The host enforces the time limits. The SDK's default would be one minute. */
const noTimeout: RequestOptions = { timeout: 2 ** 31 - 1 };

/** One session with one server, through the SDK. This is the entry of the bundle mcp.js. */
export class Connection {
  readonly log: ServerLog;
  private readonly link: Link;
  private readonly client = new Client(
    { name: 'spotter', version },
    // Results are checked in a worker. Without this, the SDK would set up ajv on this thread.
    { jsonSchemaValidator: { getValidator: acceptAnything } },
  );
  private readonly waiting = new Set<(failure: ServerError) => void>();
  private connected: Promise<void> | undefined;
  private catalog: Promise<Catalog> | undefined;
  private failure: ServerError | undefined;
  private ended: Promise<void> | undefined;

  constructor(readonly server: Server) {
    const { address, secrets } = server;
    const fail = (failure: ServerError): void => this.fail(failure);
    this.log = new ServerLog(secrets);
    this.link = 'url' in address ? new HttpLink(address, secrets, fail) : new StdioLink(address, this.log, fail);
    this.client.fallbackNotificationHandler = async ({ method, params }) => {
      if (method === 'notifications/tools/list_changed') this.catalog = undefined;
      if (method === 'notifications/message') this.log.line(String(params?.line));
    };
  }

  get isUsable(): boolean {
    return !this.failure;
  }

  /** Whether it failed only because the server has forgotten the session. */
  get hasExpired(): boolean {
    return this.failure instanceof ExpiredSession;
  }

  setBusy(busy: boolean): void {
    this.link.setBusy(busy);
  }

  /** The tools as they are now. */
  currentTools(): Promise<Catalog> {
    if (!this.link.notifiesWhileIdle) this.catalog = undefined;
    return this.knownTools();
  }

  /** The tools as last listed. Connects first, if need be. */
  knownTools(): Promise<Catalog> {
    this.catalog ??= this.readCatalog().catch((error: unknown) => {
      this.catalog = undefined;
      throw error;
    });
    return this.catalog;
  }

  /** An abort tells the server to stop. */
  async call(name: string, input: JsonObject, signal: AbortSignal): Promise<CodeOutcome> {
    const request = { method: 'tools/call', params: { name, arguments: input } } as const;
    const result = await this.request(() => this.client.request(request, ResultSchema, { ...noTimeout, signal }));
    return outcomeOfResult(resultOf(result), this.server.secrets);
  }

  /** A whole sentence for an error of this connection's, with no secret in it. */
  explain(error: unknown): string {
    const { subject, secrets } = this.server;
    return `${subject()} ${secrets.hide(error instanceof ServerError ? messageOf(error) : this.explainUnexpected(error))}`;
  }

  /** Whether a call that ended in this error may have run all the same. */
  mayHaveRun(error: unknown): boolean {
    return !(error instanceof RequestRefused || error instanceof McpError);
  }

  /** Never rejects. */
  close(): Promise<void> {
    this.fail(new ServerError(() => t`was closed before it answered. Try again.`));
    return this.ended ?? Promise.resolve();
  }

  private async readCatalog(): Promise<Catalog> {
    this.connected ??= this.request(() => this.client.connect(this.link.transport, noTimeout));
    await this.connected;
    if (!this.client.getServerCapabilities()?.tools) return new Map();
    const tools: Json[] = [];
    const cursors = new Set<Json | undefined>();
    let cursor: Json | undefined;
    do {
      if (cursors.has(cursor) || Math.max(tools.length, cursors.size) > maxTools) {
        throw new ServerError(() => t`lists tools without end. Check how it pages tools/list.`);
      }
      cursors.add(cursor);
      const request = { method: 'tools/list', ...(cursor && { params: { cursor } }) } as const;
      const page = await this.request(() => this.client.request(request, ResultSchema, noTimeout));
      const { tools: listed = null, nextCursor } = objectIn(resultOf(page, unmarkInSchema));
      if (listed !== null && !Array.isArray(listed))
        throw new ServerError(() => t`gave its tools as something other than a list. Check its answer to tools/list.`);
      for (const tool of listed ?? []) tools.push(tool);
      cursor = nextCursor;
    } while (cursor);
    return catalogOf(tools, `${this.client.getServerVersion()?.version} ${this.server.codeDigest}`.trim());
  }

  /** Sends a request, and rejects with the reason as soon as the connection is lost. */
  private request<T>(send: () => Promise<T>): Promise<T> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise<T>((resolve, reject) => {
      this.waiting.add(reject);
      send()
        .then(resolve, (error: unknown) => {
          if (error instanceof ExpiredSession) this.fail(error);
          reject(error);
        })
        .finally(() => this.waiting.delete(reject));
    });
  }

  private fail(failure: ServerError): void {
    if (this.failure) return;
    this.failure = failure;
    for (const reject of this.waiting) reject(failure);
    this.ended = this.link.end();
  }

  private explainUnexpected(error: unknown): string {
    // The SDK's words quote the new address, whose path can hold a key.
    if (error instanceof StreamableHTTPError && error.code !== undefined && error.code >= 300 && error.code < 400) {
      return t`redirects elsewhere (HTTP ${error.code}), and was not followed. Put the final address in mcp.url.`;
    }
    const text = summarize(this.server.secrets.hide(messageOf(error)), 1000).replace(/\.$/, '');
    if (error instanceof McpError) return t`answered with an error: ${text.replace(/^(MCP error -?\d+: )\1/, '$1')}.`;
    const [issue] = (error as { issues?: { path: PropertyKey[]; message: string }[] } | null)?.issues ?? [];
    const detail = issue ? `${issue.path.join('.') || 'message'}: ${issue.message}` : text;
    return t`gave an answer that is not valid MCP (${detail}). Check that it is an MCP server, and up to date.`;
  }
}

function acceptAnything<T>(): JsonSchemaValidator<T> {
  return (data) => ({ valid: true, data: data as T, errorMessage: undefined });
}
