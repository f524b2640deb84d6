/** A tool of an MCP server, behind the same checks as the other tools. */
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { type CallToolResult, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { Timeout } from '../db.ts';
import { settings } from '../settings.ts';
import { withinLimits } from './results.ts';
import { messageOf } from './text.ts';
import { checkOutput, type Definition, type Tool } from './tool.ts';

type Values = Record<string, string>;
type Address = { command: string; args?: string[]; env?: Values; folder: string } | { url: string; headers?: Values };

/** A program or a URL, started on first use. A value takes a variable as a shell does, in braces. */
export class McpServer {
  private readonly address: Address;
  private readonly secrets = new Set<string>();
  private client: Client | undefined;
  private names: string[] = [];

  constructor(address: Address) {
    this.address = address;
  }

  async call(name: string, input: Record<string, unknown>): Promise<CallToolResult> {
    try {
      // A client whose connection has closed has no transport.
      if (!this.client?.transport) this.client = await this.connect();
      const options = { timeout: settings.toolSeconds * 1000 };
      return (await this.client.callTool(
        { name: this.ownName(name), arguments: input },
        undefined,
        options,
      )) as CallToolResult;
    } catch (error) {
      if (error instanceof McpError && error.code === ErrorCode.RequestTimeout) throw new Timeout();
      throw new Error(this.hideSecrets(messageOf(error)));
    }
  }

  hideSecrets(text: string): string {
    const longestFirst = [...this.secrets].sort((one, other) => other.length - one.length);
    return longestFirst.reduce((rest, secret) => rest.split(secret).join('[hidden]'), text);
  }

  private async connect(): Promise<Client> {
    const { address } = this;
    const filled = (values: Values = {}): Values =>
      Object.fromEntries(Object.entries(values).map(([name, value]) => [name, this.fill(value)]));
    const client = new Client({ name: 'agent', version: '1.0.0' });
    await client.connect(
      'url' in address
        ? new StreamableHTTPClientTransport(new URL(this.fill(address.url)), {
            requestInit: { headers: filled(address.headers) },
          })
        : new StdioClientTransport({
            command: address.command,
            args: address.args?.map((argument) => this.fill(argument)),
            env: filled(address.env),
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

  private fill(template: string): string {
    return template.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (whole, isEscaped: string, name: string) => {
      if (isEscaped) return whole.slice(1);
      const value = process.env[name];
      if (value === undefined) throw new Error(`Its server needs the variable ${name}, which is not set`);
      const secret = value.replace(/^(bearer|basic|token)\s+/i, '');
      if (settings.secretVariables.includes(name) && secret.length >= 6) this.secrets.add(secret);
      return value;
    });
  }
}

export function mcpTool(tool: Definition & { server: McpServer; remoteName: string }): Tool {
  return {
    ...tool,
    async run(call) {
      const { content, structuredContent, isError } = await tool.server.call(tool.remoteName, call.arguments);
      const parts = content.map((block) => {
        const holder = block.type === 'resource' ? block.resource : block;
        return 'text' in holder ? holder.text : '[Left out: content that is not text.]';
      });
      const text = tool.server.hideSecrets(
        parts.filter(Boolean).join('\n') || (JSON.stringify(structuredContent) ?? ''),
      );
      if (isError) throw new Error(text);
      checkOutput(tool, structuredContent ?? text);
      return withinLimits([text]);
    },
  };
}
