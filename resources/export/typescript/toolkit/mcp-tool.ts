/** A tool of an MCP server, behind the same checks as the other tools. */
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { type CallToolResult, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { Timeout } from '../db.ts';
import { settings } from '../settings.ts';
import { inAuthorizedTurn } from './authorize.ts';
import { withinLimits } from './results.ts';
import { checkOutput, type Definition, mayBeRounded, type Tool } from './tool.ts';
import { fillAll, fillIn } from './variables.ts';

type Values = Record<string, string>;
type Address = { command: string; args?: string[]; env?: Values; folder: string } | { url: string; headers?: Values };

/** A program or a URL, started on first use. */
export class McpServer {
  private readonly address: Address;
  private client: Client | undefined;
  private names: string[] = [];

  constructor(address: Address) {
    this.address = address;
  }

  async started(): Promise<Client> {
    // A client whose connection has closed has no transport.
    if (!this.client?.transport) this.client = await this.connect();
    return this.client;
  }

  async call(name: string, input: Record<string, unknown>): Promise<CallToolResult> {
    const client = await this.started();
    try {
      const options = { timeout: settings.toolSeconds * 1000 };
      return (await client.callTool(
        { name: this.ownName(name), arguments: input },
        undefined,
        options,
      )) as CallToolResult;
    } catch (error) {
      if (error instanceof McpError && error.code === ErrorCode.RequestTimeout) throw new Timeout();
      throw error;
    }
  }

  private async connect(): Promise<Client> {
    const { address } = this;
    const client = new Client({ name: 'agent', version: '1.0.0' });
    await client.connect(
      'url' in address
        ? new StreamableHTTPClientTransport(new URL(fillIn(address.url)), {
            requestInit: { headers: fillAll(address.headers) },
          })
        : new StdioClientTransport({
            command: address.command,
            args: address.args?.map(fillIn),
            env: fillAll(address.env),
            cwd: resolve(settings.folder, address.folder),
          }),
    );
    process.once('exit', () => void client.close());
    this.names = [];
    let cursor: string | undefined;
    do {
      const page = await client.listTools({ cursor });
      this.names.push(...page.tools.map((tool) => tool.name));
      cursor = page.nextCursor;
    } while (cursor);
    return client;
  }

  /** A model knows a tool by a name with no dots, and with a hash after a clash. */
  private ownName(known: string): string {
    const isMeant = (name: string): boolean => {
      const plain = name.replace(/[^\w-]/g, '_');
      const hash = createHash('sha256').update(name).digest('hex').slice(0, 8);
      return known === plain || known === `${plain.slice(0, 55)}_${hash}`;
    };
    return this.names.includes(known) ? known : (this.names.find(isMeant) ?? known);
  }
}

export function mcpTool(tool: Definition & { server: McpServer; remoteName: string }): Tool {
  return {
    ...tool,
    isCode: true,
    async run(call) {
      // Starting takes a while, in which an authorization could go stale.
      await tool.server.started();
      const { content, structuredContent, isError } = await inAuthorizedTurn(call, () =>
        tool.server.call(tool.remoteName, call.arguments),
      );
      const parts = content.map((block) => {
        const holder = block.type === 'resource' ? block.resource : block;
        return 'text' in holder ? holder.text : '[Left out: content that is not text.]';
      });
      const text = call.hide(
        parts.filter(Boolean).join('\n') || (JSON.stringify(structuredContent, unlessRounded) ?? ''),
      );
      if (isError) throw new Error(text);
      checkOutput(tool, structuredContent ? call.parseHidden(JSON.stringify(structuredContent)) : text);
      return withinLimits([text]);
    },
  };
}

/** The SDK has parsed the result, and what it rounded is lost. */
function unlessRounded(_key: string, value: unknown): unknown {
  return typeof value === 'number' && mayBeRounded(value) ? '[Left out: a number too large to read exactly.]' : value;
}
