import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { UserError } from '../../core/errors';
import { t } from '../../core/l10n';
import { summarize } from '../../core/text';
import type { McpSource } from '../../core/tool-host';
import { userEnvironment } from '../../processes/environment';
import { Secrets } from '../secrets';

export interface CommandAddress {
  command: string;
  args: string[];
  env: Record<string, string>;
  folder: string;
}

export interface UrlAddress {
  url: string;
  headers: Record<string, string>;
}

/** An agent file's entry, with its variables filled in. */
export interface Server {
  address: CommandAddress | UrlAddress;
  /** How a sentence about it starts. */
  subject(): string;
  secrets: Secrets;
  /** A hash of the scripts that its command line names. */
  code: string;
}

const script = /\.([cm]?[jt]s|py|rb|php|sh|ps1)$/i;
const largestHashedBytes = 1_000_000;

/** Rejects with a UserError. */
export async function resolveServer({ server, folder }: McpSource): Promise<Server> {
  const secrets = new Secrets();
  if ('command' in server) {
    const { command, args = [] } = server;
    const env = filledIn(server.env ?? {}, 'env', secrets);
    // Later arguments and options often hold a connection string or a key.
    const name = args.find((arg, index) => /^[@\w./\\-]+$/.test(arg) && isOperand(arg, args[index - 1]));
    for (const [index, arg] of args.entries()) {
      const [, option = '', value = arg] = /^(--[\w-]+)=(.*)$/s.exec(arg) ?? [];
      secrets.note(value, [option, /^--[\w-]+$/.exec(args[index - 1] ?? '')?.[0] ?? ''], 'file');
    }
    const subject = (): string => t`The MCP server "${summarize(secrets.hide([command, name ?? ''].join(' ')), 120)}"`;
    return {
      address: { command, args, env, folder },
      subject,
      secrets,
      code: await codeOf([command, ...args], folder),
    };
  }
  const url = parseUrl(server.url);
  const headers = filledIn(server.headers ?? {}, 'headers', secrets);
  checkHeaders(headers);
  for (const [name, value] of url.searchParams) secrets.note(value, [name], 'file');
  // Some services put the key in the path.
  return { address: { url: url.href, headers }, subject: () => t`The MCP server at ${url.origin}`, secrets, code: '' };
}

function isOperand(arg: string, previous = ''): boolean {
  return !arg.startsWith('-') && (!previous.startsWith('--') || previous === '--yes');
}

function filledIn(values: Record<string, string>, key: string, secrets: Secrets): Record<string, string> {
  const fill = ([name, template]: [string, string]): [string, string] => {
    const value = template.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (match, escaped: string, variable: string) => {
      if (escaped) return match.slice(1);
      const found = readVariable(variable, `mcp.${key}.${name}`);
      secrets.note(found, [name, variable], 'environment');
      return found;
    });
    secrets.note(value, [name], 'file');
    return [name, value];
  };
  return Object.fromEntries(Object.entries(values).map(fill));
}

function readVariable(name: string, place: string): string {
  const value = process.env[name];
  if (typeof value !== 'string') {
    throw new UserError(
      () => t`${place} needs the variable ${name}, which is not set. Set it, then start Spotter again.`,
    );
  }
  // On Windows, process.env ignores case and a copy of it does not.
  const sameName = (each: string): boolean =>
    process.platform === 'win32' ? each.toUpperCase() === name.toUpperCase() : each === name;
  if (Object.entries(userEnvironment()).some(([each, allowed]) => sameName(each) && allowed === value)) return value;
  throw new UserError(
    () =>
      t`${place} asks for ${name}, which is kept from tools, as the model's credentials are. Give the server a value of its own, in a variable with another name.`,
  );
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

async function codeOf(words: string[], folder: string): Promise<string> {
  const hash = createHash('sha256');
  for (const file of words.filter((word) => script.test(word)).map((word) => resolve(folder, word))) {
    try {
      const { size, mtimeMs } = await stat(file);
      hash.update(size > largestHashedBytes ? `${size} ${mtimeMs}` : await readFile(file));
    } catch {
      // The word only looks like a file, or the server will report it missing.
    }
  }
  return hash.digest('hex').slice(0, 16);
}
