/** Calls a tool of an MCP server. */
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { McpClient } from '@strands-agents/sdk';
import { settings } from '../settings.ts';
import type { Call } from './checks.ts';
import { expand, expandAll, finish, whileAuthorized } from './external.ts';
import { listNames, textOfResult } from './mcp-messages.ts';

type Values = Record<string, string>;
type Address =
  { command: string; args?: string[]; env?: Values; folder: string } | { url: string; headers?: Values; sse?: boolean };

/** A program or a URL, started on first use. */
export function mcpServer(address: Address) {
  let mcp: McpClient | undefined;
  process.once('exit', () => void mcp?.disconnect());
  return {
    async run(call: Call, { name }: { name: string }): Promise<string> {
      mcp ??= createClient(address);
      const { client } = mcp;
      await mcp.connect();
      const params = { name: findName(name, await listNames(client)), arguments: call.arguments };
      const result = await whileAuthorized(call, () =>
        client.request({ method: 'tools/call', params }, ResultSchema, { timeout: settings.toolSeconds * 1000 }),
      );
      const text = textOfResult(result);
      if (result.isError) throw new Error(text);
      return finish(call, text, result.structuredContent);
    },
  };
}

function createClient(address: Address): McpClient {
  if ('url' in address) {
    const [url, headers] = [expand(address.url), expandAll(address.headers)];
    if (!address.sse) return new McpClient({ url, headers });
    return new McpClient({ transport: new SSEClientTransport(new URL(url), { requestInit: { headers } }) });
  }
  const { command, args, env, folder } = address;
  const cwd = resolve(settings.folder, folder);
  const program = withoutPassword(args?.map(expand) ?? [], expandAll(env));
  return new McpClient({ transport: new StdioClientTransport({ command: expand(command), ...program, cwd }) });
}

/** Anyone on this computer can read a command line, so the database's password goes in a variable. */
function withoutPassword(args: string[], env: Values): { args: string[]; env: Values } {
  const [, login, user, password] = /^\w+((:\/\/[^:/@]*):([^/]*)@)/.exec(settings.database) ?? [];
  if (!login || !args.some((arg) => arg.includes(login))) return { args, env };
  return {
    args: args.map((arg) => arg.replaceAll(login, () => `${user}@`)),
    env: { ...env, PGPASSWORD: decodeURIComponent(password) },
  };
}

/** A model knows a tool by a name with no dots, and with a hash after a clash. */
function findName(known: string, names: string[]): string {
  const isMeant = (name: string): boolean => {
    const plain = name.replace(/[^\w-]/g, '_');
    return [plain, `${plain.slice(0, 55)}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`].includes(
      known,
    );
  };
  return names.includes(known) ? known : (names.find(isMeant) ?? known);
}
