/** The MCP SDK refuses a whole list of tools, or the result of a tool that has run, over one odd field. */
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { JSONRPCMessageSchema, ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { mayBeRounded } from './checks.ts';

type Fields = Record<string, unknown>;

// Every transport parses with this, and has no other way in. Some servers write null for a field that is absent.
const { parse } = JSONRPCMessageSchema;
JSONRPCMessageSchema.parse = (message) => {
  const { result } = fieldsOf(message);
  return parse(withoutNulls(message, fieldsOf(result).protocolVersion ? 4 : 2));
};

/** Only the names, since this project has the schemas already. */
export async function listNames(client: Client, cursor?: string): Promise<string[]> {
  const { tools, nextCursor } = await client.request({ method: 'tools/list', params: { cursor } }, ResultSchema);
  const names = [tools].flat().map((tool) => fieldsOf(tool).name);
  const more = nextCursor ? await listNames(client, String(nextCursor)) : [];
  return [...names.filter((name) => typeof name === 'string'), ...more];
}

export function textOfResult({ content, structuredContent }: Fields): string {
  return [content].flat().map(textOfBlock).filter(Boolean).join('\n') || toText(structuredContent);
}

function textOfBlock(block: unknown): string {
  const { text, data, blob } = fieldsOf(fieldsOf(block).resource ?? block);
  const isBinary = typeof (blob ?? data) === 'string';
  return toText(text ?? (isBinary ? '[Left out: content that is not text.]' : block));
}

function toText(value: unknown): string {
  return typeof value === 'string' ? value : value == null ? '' : JSON.stringify(value, unlessRounded);
}

function unlessRounded(_key: string, value: unknown): unknown {
  return typeof value === 'number' && mayBeRounded(value) ? '[Left out: a number too large to read exactly.]' : value;
}

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

/** A null that lies deeper is the tool's own data. */
function withoutNulls(value: unknown, depth: number): unknown {
  if (depth === 0 || value !== fieldsOf(value) || Array.isArray(value)) return value;
  const kept = Object.entries(fieldsOf(value)).filter(([, item]) => item !== null);
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutNulls(item, depth - 1)]));
}
