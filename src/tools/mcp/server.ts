import { UserError } from '../../base/errors';
import { readScriptsWithImports } from '../../base/files/script-imports';
import { t } from '../../base/l10n';
import { expandText, expandVariables } from '../../base/processes/variables';
import { Secrets } from '../../base/secrets';
import { summarize } from '../../base/text';
import type { McpSource } from '../../core/ports/tool-host';
import { digestOf } from '../code/source-files';
import { serverCommand, toolEnvironment } from '../code/tool-environment';

export interface CommandAddress {
  command: string;
  args: string[];
  env: Record<string, string>;
  folder: string;
}

export interface UrlAddress {
  url: string;
  headers: Record<string, string>;
  /** It speaks HTTP+SSE, which came before streamable HTTP. */
  sse?: true;
}

/** An agent file's entry, with its variables filled in. */
export interface Server {
  address: CommandAddress | UrlAddress;
  /** How a sentence about it starts. */
  subject(): string;
  secrets: Secrets;
  /** Changes when its code does. */
  codeDigest: string;
}

/** Rejects with a UserError. */
export async function resolveServer(source: McpSource): Promise<Server> {
  const { server, folder } = source;
  const secrets = new Secrets();
  if ('command' in server) {
    const [command = '', ...args] = serverCommand(source, secrets);
    const env = toolEnvironment(source, secrets);
    // Messages name only the first plain operand, since other arguments often hold a key.
    const name = server.args?.find((arg, at, all) => /^[@\w./\\-]+$/.test(arg) && isOperand(arg, all[at - 1]));
    const subject = (): string =>
      t`The MCP server "${summarize(secrets.hide([server.command, name ?? ''].join(' ')), 120)}"`;
    return {
      address: { command, args: args.map((arg) => source.copy?.redirection.argument(arg) ?? arg), env, folder },
      subject,
      secrets,
      codeDigest: digestOf((await readScriptsWithImports([command, ...args], folder)).join('')).slice(0, 16),
    };
  }
  const url = parseUrl(expandText(server.url, 'mcp.url', secrets));
  const headers = expandVariables(server.headers ?? {}, 'mcp.headers', secrets);
  checkHeaders(headers);
  for (const [name, value] of url.searchParams) secrets.note(value, [name], 'file');
  // Messages name only the origin, since some services put the key in the path.
  return {
    address: { url: url.href, headers, sse: server.sse },
    subject: () => t`The MCP server at ${secrets.hideCredentials(url.origin)}`,
    secrets,
    codeDigest: '',
  };
}

function isOperand(arg: string, previous = ''): boolean {
  return !arg.startsWith('-') && (!previous.startsWith('--') || previous === '--yes');
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UserError(() => t`mcp.url is not an HTTP address. Write it in full, as in http://127.0.0.1:3001/mcp.`);
  }
  if (url.username || url.password) {
    throw new UserError(
      () => t`mcp.url holds a user name or a password. Send an Authorization header from mcp.headers.`,
    );
  }
  return url;
}

function checkHeaders(headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers)) {
    try {
      new Headers().set(name, value);
    } catch {
      // The original error quotes the value.
      throw new UserError(
        () => t`mcp.headers.${name} is not a legal HTTP header. Remove line breaks and special characters.`,
      );
    }
  }
}
