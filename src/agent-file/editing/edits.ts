import { isMap, isNode, isScalar, isSeq, type Node, stringify, type YAMLMap } from 'yaml';
import { UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { YamlSource } from '../yaml/yaml-source';
import { asSnippet } from './snippets';

/** Edits replace as little text as they can, so that the user's comments and layout stay as they are. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** Each entry under `tools`. One that stands for code has no name. */
export function toolPlaces(source: YamlSource): { name?: string; index: number; offset: number; node: YAMLMap }[] {
  const tools = source.document.get('tools', true);
  return (isSeq(tools) ? tools.items : []).flatMap((node, index) => {
    if (!isMap(node)) return [];
    const name = node.get('name') ?? node.get('builtin');
    return { name: typeof name === 'string' ? name : undefined, index, offset: node.range?.[0] ?? 0, node };
  });
}

function insertAt(offset: number, text: string): TextEdit {
  return { start: offset, end: offset, text };
}

function span(node: unknown): { start: number; end: number } {
  const [start = 0, end = 0] = (isNode(node) && node.range) || [];
  return { start, end };
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf('\n', offset - 1) + 1;
}

/** The end of the last line that a node has text on. */
function lineEnd(text: string, node: unknown): number {
  const last = text.slice(0, span(node).end).trimEnd().length;
  return last + text.slice(last).search(/\r?\n|$/);
}

function indentOf(text: string, node: unknown): string {
  const { start } = span(node);
  return text.slice(lineStart(text, start), start).replace(/[^\t]/g, ' ');
}

function startsLine(text: string, node: unknown): boolean {
  const { start } = span(node);
  return text.slice(lineStart(text, start), start).trim() === '';
}

function requireValidSyntax(source: YamlSource): void {
  if (source.document.errors.length > 0) throw new UserError(t`The agent file has a syntax error. Correct it first.`);
}

/** `entry` is the index under `tools` of the code that the tool comes from, if it does. */
export function enabledEdit(source: YamlSource, tool: string, isEnabled: boolean, entry?: number): TextEdit {
  requireValidSyntax(source);
  const { text, document } = source;
  const node =
    entry === undefined
      ? toolPlaces(source).find(({ name }) => name === tool)?.node
      : document.getIn(['tools', entry], true);
  if (!isMap(node)) throw new UserError(t`The agent file no longer has a tool named ${tool}.`);
  return setValue(
    text,
    node,
    entry === undefined ? ['enabled'] : ['tools', tool, 'enabled'],
    isEnabled,
    entry === undefined,
  );
}

/** Adds a kind of advice to those that the entry at this offset ignores. */
export function ignoreAdviceEdit(source: YamlSource, offset: number, rule: string): TextEdit | undefined {
  const node = toolPlaces(source).findLast((place) => place.offset <= offset)?.node;
  if (!node || source.document.errors.length > 0) return undefined;
  const { text } = source;
  const written = /^\s*\{/.test(text) ? JSON.stringify(rule) : rule;
  const list = node.get('ignoreAdvice', true);
  const last = isSeq(list) ? list.items.at(-1) : undefined;
  if (!isSeq(list) || !last) return setValue(text, node, ['ignoreAdvice'], `[${written}]`, false);
  if (list.flow) return insertAt(span(last).end, `, ${written}`);
  return insertAt(lineEnd(text, last), `${text.includes('\r\n') ? '\r\n' : '\n'}${indentOf(text, list)}- ${rule}`);
}

/** A `value` that is text is written as it is. `isTrueByDefault` lets a line that says nothing else go away again. */
function setValue(
  text: string,
  map: YAMLMap,
  [key = '', ...below]: string[],
  value: boolean | string,
  isTrueByDefault: boolean,
): TextEdit {
  const pairOf = (name: string): YAMLMap['items'][number] | undefined =>
    map.items.find((pair) => String(pair.key) === name);
  const pair = pairOf(key);
  if (isMap(pair?.value) && below.length > 0) return setValue(text, pair.value, below, value, isTrueByDefault);
  const isJson = /^\s*\{/.test(text);
  const written = (name: string): string => (isJson ? JSON.stringify(name) : stringify(name).trim());
  const nested = below.reduceRight((inner, name) => `{ ${written(name)}: ${inner} }`, String(value));
  if (pair) {
    const line = { start: lineStart(text, span(pair.key).start), end: text.indexOf('\n', span(pair.value).end) + 1 };
    const isBare = !map.flow && /^\s*enabled: false\s*$/.test(text.slice(line.start, line.end));
    if (value && isTrueByDefault && isBare) return { ...line, text: '' };
    const { start, end } = span(pair.value);
    return { start, end, text: start === end && text[start - 1] === ':' ? ` ${nested}` : nested };
  }
  const added = `${written(key)}: ${nested}`;
  const after = pairOf('name') ?? map.items.at(-1);
  if (!after) return { ...span(map), text: `{ ${added} }` };
  const newLine = `${text.includes('\r\n') ? '\r\n' : '\n'}${indentOf(text, after.key)}`;
  if (!map.flow) return insertAt(lineEnd(text, after.value), newLine + added);
  return insertAt(span(after.value).end, `,${startsLine(text, after.key) ? newLine : ' '}${added}`);
}

/** The edit's text is a snippet, with a tab stop at each `«placeholder»` of the tool. */
export function newToolEdit(source: YamlSource, tool: JsonObject): TextEdit {
  requireValidSyntax(source);
  const edit = placeTool(source, tool);
  return { ...edit, text: asSnippet(edit.text) };
}

function placeTool(source: YamlSource, tool: JsonObject): TextEdit {
  const { text } = source;
  const root = source.document.contents;
  if (!isMap(root)) throw new UserError(t`The agent file is empty. Begin it with "spotter: 1".`);
  const pair = root.items.find(({ key }) => String(key) === 'tools');
  const tools: Node | null | undefined = pair?.value;
  const margin = indentOf(text, root.items[0]?.key);
  const indented = (lines: string, indent: string): string => lines.trimEnd().replace(/^/gm, indent);
  const yaml = (indent: string): string => indented(stringify([tool], { lineWidth: 0 }), indent);
  const json = (indent: string): string => indented(JSON.stringify(tool, null, 2), indent);

  if (isSeq(tools) && tools.items.length > 0) {
    const last = tools.items.at(-1);
    if (!tools.flow) return insertAt(lineEnd(text, last), `\n\n${yaml(indentOf(text, tools))}`);
    return insertAt(span(last).end, `,\n${json(startsLine(text, last) ? indentOf(text, last) : `${margin}  `)}`);
  }
  if (root.flow) {
    const list = `[\n${json(`${margin}  `)}\n${margin}]`;
    return pair
      ? { ...span(tools), text: list }
      : insertAt(span(root.items.at(-1)?.value).end, `,\n${margin}"tools": ${list}`);
  }
  if (!pair) return insertAt(text.trimEnd().length, `\n\n${margin}tools:\n${yaml(`${margin}  `)}`);
  // An empty `[]` or `null` gives way to the list, and a comment after it stays on its line.
  const afterKey = text.indexOf(':', span(pair.key).end) + 1;
  const isWritten = tools && !(isScalar(tools) && tools.source === '');
  const end = isWritten ? lineEnd(text, tools) : lineEnd(text, pair.key);
  const comment = text.slice(isWritten ? span(tools).end : afterKey, end);
  return { start: afterKey, end, text: `${comment.trimEnd()}\n${yaml(`${margin}  `)}` };
}
