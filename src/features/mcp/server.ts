import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { version } from '../../../package.json';
import type { Json } from '../../base/json';
import { summarize } from '../../base/text';
import type { ToolService } from './service';

/** The longest timeout there is: a person may take longer than the SDK's default of a minute. */
const noTimeoutMs = 2 ** 31 - 1;
/** Requests that were piped in still get their answers after the input has ended, if they are quick. */
const lastAnswersMs = 5000;

/** Speaks MCP on standard input and output, through the SDK. This is the entry of the bundle mcp-server.js. */
export class ToolServer {
  private readonly server: Server;
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly inputEnded = new AbortController();
  private isReady = false;

  constructor(service: ToolService) {
    const server = new Server(
      { name: 'spotter', title: service.name, version },
      { capabilities: { tools: { listChanged: true } }, instructions: service.instructions },
    );
    this.server = server;
    server.onerror = (error) => service.warn(summarize(error.message, 300));
    server.oninitialized = () => {
      this.isReady = true;
    };
    server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await this.tracked(service.list()) }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
      const { title, name = 'unknown' } = server.getClientVersion() ?? {};
      const canAsk = server.getClientCapabilities()?.elicitation?.form !== undefined;
      const confirm = canAsk ? (question: string) => this.confirm(question, signal) : undefined;
      const {
        text,
        images = [],
        isError,
        notice,
      } = await this.tracked(
        service.call(params.name, (params.arguments ?? {}) as Json, { client: title ?? name, signal, confirm }),
      );
      const texts = [text, ...(notice ? [notice] : [])].map((each) => ({ type: 'text', text: each }));
      return { isError, content: [...texts, ...images.map((image) => ({ type: 'image', ...image }))] };
    });
  }

  /** Resolves once the client has left, or `stop` was called, and every call has been recorded. */
  async serve(): Promise<void> {
    const closed = new Promise<void>((resolve) => {
      this.server.onclose = resolve;
    });
    process.stdin.once('end', () => void this.finish()).once('error', () => this.stop());
    process.stdout.once('error', () => this.stop());
    await this.server.connect(new StdioServerTransport());
    await closed;
    await Promise.allSettled(this.underWay);
  }

  /** Cancels the calls that are under way. */
  stop(): void {
    void this.server.close();
  }

  toolsChanged(): void {
    if (this.isReady) this.server.sendToolListChanged().catch(() => undefined);
  }

  private async finish(): Promise<void> {
    this.inputEnded.abort();
    await nextTurn();
    await Promise.race([Promise.allSettled(this.underWay), sleep(lastAnswersMs)]);
    await nextTurn();
    this.stop();
  }

  private async confirm(message: string, signal: AbortSignal): Promise<boolean> {
    // The SDK would cancel even an answered question, so its signal ends with the question.
    const asking = new AbortController();
    const cancel = (): void => asking.abort();
    const causes = [signal, this.inputEnded.signal];
    for (const cause of causes) cause.addEventListener('abort', cancel);
    if (causes.some((cause) => cause.aborted)) cancel();
    try {
      const { action } = await this.server.elicitInput(
        { message, requestedSchema: { type: 'object', properties: {} } },
        { signal: asking.signal, timeout: noTimeoutMs },
      );
      return action === 'accept';
    } finally {
      for (const cause of causes) cause.removeEventListener('abort', cancel);
    }
  }

  private tracked<T>(work: Promise<T>): Promise<T> {
    this.underWay.add(work);
    return work.finally(() => this.underWay.delete(work));
  }
}
