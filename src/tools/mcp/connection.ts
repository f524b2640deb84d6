import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  CallToolResultSchema,
  ListToolsResultSchema,
  LoggingMessageNotificationSchema,
  McpError,
  type Tool,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import type { JsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/types.js';
import { version } from '../../../package.json';
import { messageOf } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { CodeOutcome } from '../../core/ports/tool-host';
import { type Catalog, catalogOf } from './catalog';
import { outcomeOf } from './content';
import { HttpLink } from './http-link';
import { ExpiredSession, Fault, type Link, type LinkEvents, Refusal } from './link';
import type { Server } from './server';
import { ServerLog } from './server-log';
import { StdioLink } from './stdio-link';

const mostTools = 2000;
/** The host keeps the time, so the SDK's own limit of a minute is put out of reach. */
const untimed: RequestOptions = { timeout: 2 ** 31 - 1 };

/** One session with one server, through the SDK. This is the entry of the bundle mcp.js. */
export class Connection {
  readonly log: ServerLog;
  private readonly link: Link;
  private readonly client = new Client(
    { name: 'spotter', version },
    // Results are checked in a worker. Without this, the SDK would set up ajv on this thread.
    { jsonSchemaValidator: { getValidator: acceptAnything } },
  );
  private readonly waiting = new Set<(fault: Fault) => void>();
  private connected: Promise<void> | undefined;
  private catalog: Promise<Catalog> | undefined;
  private fault: Fault | undefined;
  private ended: Promise<void> | undefined;

  constructor(readonly server: Server) {
    const { address, secrets } = server;
    const events: LinkEvents = { broke: (fault) => this.fail(fault) };
    this.log = new ServerLog(secrets);
    this.link = 'url' in address ? new HttpLink(address, secrets, events) : new StdioLink(address, this.log, events);
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
      this.catalog = undefined;
    });
    this.client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params: { level, data } }) =>
      this.log.line(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`),
    );
  }

  get isUsable(): boolean {
    return !this.fault;
  }

  /** Whether it failed only because the server has forgotten the session. */
  get hasExpired(): boolean {
    return this.fault instanceof ExpiredSession;
  }

  setBusy(busy: boolean): void {
    this.link.setBusy(busy);
  }

  /** The tools as they are now. */
  currentTools(): Promise<Catalog> {
    if (!this.link.hearsWhileIdle) this.catalog = undefined;
    return this.knownTools();
  }

  /** The tools as last heard of. Connects first, if need be. */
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
    const result = await this.answer(() => this.client.request(request, CallToolResultSchema, { ...untimed, signal }));
    return outcomeOf(result, this.server.secrets);
  }

  /** A whole sentence for an error of this connection's, with no secret in it. */
  explain(error: unknown): string {
    const { subject, secrets } = this.server;
    return `${subject()} ${secrets.hide(error instanceof Fault ? messageOf(error) : this.unexpected(error))}`;
  }

  /** Whether a call that ended in this error may have run all the same. */
  leavesDoubt(error: unknown): boolean {
    return !(error instanceof Refusal || error instanceof McpError);
  }

  /** Never rejects. */
  close(): Promise<void> {
    this.fail(new Fault(() => t`was closed before it answered. Try again.`));
    return this.ended ?? Promise.resolve();
  }

  private async readCatalog(): Promise<Catalog> {
    this.connected ??= this.answer(() => this.client.connect(this.link.transport, untimed));
    await this.connected;
    if (!this.client.getServerCapabilities()?.tools) return new Map();
    const tools: Tool[] = [];
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    do {
      if (cursors.has(cursor) || Math.max(tools.length, cursors.size) > mostTools) {
        throw new Fault(() => t`lists tools without end. Check how it pages tools/list.`);
      }
      cursors.add(cursor);
      const request = { method: 'tools/list', ...(cursor && { params: { cursor } }) } as const;
      const page = await this.answer(() => this.client.request(request, ListToolsResultSchema, untimed));
      for (const tool of page.tools) tools.push(tool);
      cursor = page.nextCursor;
    } while (cursor);
    return catalogOf(tools, `${this.client.getServerVersion()?.version} ${this.server.code}`.trim());
  }

  /** Sends a request, and rejects with the reason as soon as the connection is lost. */
  private answer<T>(send: () => Promise<T>): Promise<T> {
    if (this.fault) return Promise.reject(this.fault);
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

  private fail(fault: Fault): void {
    if (this.fault) return;
    this.fault = fault;
    for (const reject of this.waiting) reject(fault);
    this.ended = this.link.end();
  }

  private unexpected(error: unknown): string {
    // The SDK's words quote the new address, whose path can hold a key.
    if (error instanceof StreamableHTTPError && error.code !== undefined && error.code >= 300 && error.code < 400) {
      return t`redirects elsewhere (HTTP ${error.code}), and was not followed. Put the final address in mcp.url.`;
    }
    const said = summarize(this.server.secrets.hide(messageOf(error)), 1000).replace(/\.$/, '');
    if (error instanceof McpError) return t`answered with an error: ${said.replace(/^(MCP error -?\d+: )\1/, '$1')}.`;
    const [issue] = (error as { issues?: { path: PropertyKey[]; message: string }[] } | null)?.issues ?? [];
    const detail = issue ? `${issue.path.join('.') || 'message'}: ${issue.message}` : said;
    return t`gave an answer that is not valid MCP (${detail}). Check that it is an MCP server, and up to date.`;
  }
}

function acceptAnything<T>(): JsonSchemaValidator<T> {
  return (data) => ({ valid: true, data: data as T, errorMessage: undefined });
}
