import { randomUUID } from 'node:crypto';
import { isObject, type Json, parseExactJson } from '../../base/json';
import { escapeRegExp } from '../../base/text';

/* A written call is a tool call that a model put in its text, and that its server did not turn into a real one. */

/** How the chat templates of open models begin a call. Small models also misuse `<tools>` for that. */
export const callTags: readonly string[] = [
  '<tool_call>',
  '<tools>',
  '<|tool_call|>',
  '<|python_tag|>',
  '[TOOL_CALLS]',
  '<function=',
];

export interface WrittenCall {
  name: string;
  json: string;
}

export interface WrittenCalls {
  /** The text without the calls. */
  text: string;
  calls: WrittenCall[];
  /** It began a call to one of the tools, and none of what it wrote can be read. */
  isUnreadable: boolean;
}

const writtenPrefix = 'written_';
const anyTag = callTags.map(escapeRegExp).join('|');
/** Code comes first, so that a call which is only quoted is passed over. */
const codeOrCall = new RegExp(
  `\`\`\`[^]*?\`\`\`|\`[^\`\n]*\`|(?:${anyTag})([^]*?)(?:</tool_call>|</tools>|(?=<tool_call>)|$)`,
  'g',
);
const calledName =
  /^\s*(?:<function=|\[?\s*\{[^\n]{0,50}?["']name["']\s*:\s*["'])?([\w-]+)(?:["'>]|\[ARGS\]|\s*[{(]|\s*<arg_key>)/;

/** Text that looks like a call but names none of the tools stays text. */
export function parseWrittenCalls(text: string, toolNames: readonly string[]): WrittenCalls {
  // A small model can put a code fence, or a stray word, in the place of each tag.
  const bare = callsIn(text.trim().replace(/^[^\s[{]+\n([\s\S]*[}\]])\s*[^\s}\]]+$/, '$1'), toolNames);
  if (bare) return { text: '', calls: bare, isUnreadable: false };
  const calls: WrittenCall[] = [];
  let end: number | undefined;
  for (const { 1: body, index } of text.matchAll(codeOrCall)) {
    if (body === undefined) continue;
    const read = callsIn(body, toolNames);
    if (!read && !toolNames.includes(calledName.exec(body)?.[1] ?? '')) continue;
    calls.push(...(read ?? []));
    end ??= index;
  }
  if (end === undefined) return { text, calls, isUnreadable: false };
  // Whatever follows a call was written before its result existed.
  return { text: text.slice(0, end).trimEnd(), calls, isUnreadable: calls.length === 0 };
}

/** A reply as its model wrote it: the words, then the calls. */
export function writtenReply(text: string, calls: { name: string; input: Json }[]): string {
  return [text, ...calls.map(({ name, input }) => writtenCall(name, input))].filter(Boolean).join('\n');
}

/** With the spaces of Python's JSON, which is what models were trained on, and what they write. */
function writtenCall(name: string, input: Json): string {
  const json = JSON.stringify({ name, arguments: input }, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ', ');
  return `<tool_call>\n${json}\n</tool_call>`;
}

/**
 * A result for a template that shows it as the user's own words. Without the label, a small model takes the user to
 * know the facts already, and leaves them out of its answer. An error is labelled as one, and read as a correction.
 */
export function writtenResult(name: string, text: string): string {
  return /^error\b/i.test(text) ? text : `Result of ${name}: ${text}`;
}

/** Whether this is the id of a call that was read from a reply's text. */
export function wasWritten(id: string): boolean {
  return id.startsWith(writtenPrefix);
}

export function newWrittenId(): string {
  return writtenPrefix + randomUUID().slice(0, 8);
}

/** Undefined unless it is one call, or a list of them, and nothing else. */
function callsIn(json: string, toolNames: readonly string[]): WrittenCall[] | undefined {
  const entries: Json[] = [parseExactJson(json) ?? null].flat();
  const calls = entries.flatMap((entry): WrittenCall[] => {
    const call = [isObject(entry) && entry.function, entry].find(isObject) ?? {};
    const { name, arguments: input, parameters, ...rest } = call;
    const isCall = typeof name === 'string' && toolNames.includes(name) && !('description' in rest);
    const given = input ?? parameters ?? {};
    return isCall ? [{ name, json: typeof given === 'string' ? given : JSON.stringify(given) }] : [];
  });
  return calls.length > 0 && calls.length === entries.length ? calls : undefined;
}
