import { isMap, isNode, isSeq } from 'yaml';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { type CaseEntry, changeKinds } from '../case';
import { yamlText } from '../yaml-text';

/** A case as an item of a list. */
export function caseYaml(entry: CaseEntry): string {
  return yamlText(
    [entry],
    [...['calls', 'anyOrder', ...changeKinds].map((key) => `${key}[]`), 'context', 'approve', 'never', 'answer'],
  );
}

export function emptyCasesText(agent: string): string {
  return `${yamlText({ spotter: 1, agent })}cases:\n`;
}

/** Adds a case to the text of a cases file. No other character changes, so comments and layout stay. */
export function withCase(file: string, text: string, entry: CaseEntry): string {
  const source = new YamlSource(file, text);
  const added = inserted(source, entry);
  const before = source.document.toJS();
  const after = new YamlSource(file, added).document;
  if (after.errors.length === 0 && sameJson(after.toJS(), { ...before, cases: [...(before.cases ?? []), entry] }))
    return added;
  throw new UserError(
    t`The case cannot be added to ${file} as it is laid out. Write "cases:" as a list of "- " items, then save again.`,
  );
}

function inserted({ text, document }: YamlSource, entry: CaseEntry): string {
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const splice = (start: number, end: number, piece: string): string =>
    text.slice(0, start) + piece.replaceAll('\n', newline) + text.slice(end);
  const lineEnd = (offset: number): number => offset + text.slice(offset).search(/\r?\n|$/);
  const columnOf = (offset: number): number => offset - (text.lastIndexOf('\n', offset - 1) + 1);
  const block = (column: number): string =>
    caseYaml(entry)
      .slice(0, -1)
      .replace(/(^|\n)(?=[^\n])/g, `$1${' '.repeat(column)}`);

  const root = document.contents;
  const pair = isMap(root) ? root.items.find(({ key }) => String(key) === 'cases') : undefined;
  if (!pair) {
    const end = text.trimEnd().length;
    return splice(end, end, `\ncases:\n${block(2)}`);
  }
  const list = pair.value;
  const [start = 0, end = 0] = list?.range ?? [];
  const last = isSeq(list) ? list.items.at(-1) : undefined;
  if (isSeq(list) && list.flow && (last || (isMap(root) && root.flow))) {
    const at = (isNode(last) && last.range?.[1]) || start + 1;
    return splice(at, at, `${last ? ', ' : ''}${JSON.stringify(entry)}`);
  }
  if (!isNode(last) || !last.range) {
    // `cases:` with nothing or with `[]`, and perhaps a comment after it.
    const keyEnd = text.indexOf(':', pair.key.range[1]) + 1;
    const from = end > start ? end : keyEnd;
    const comment = text.slice(from, lineEnd(from));
    return splice(keyEnd, lineEnd(from), `${comment}\n${block(columnOf(pair.key.range[0]) + 2)}`);
  }
  // The last case goes on for as long as lines are indented under its dash, its comments included.
  let at = lineEnd(last.range[0]);
  const ownLine = new RegExp(`(?:[ \\t\\r]*\\n)+ {${columnOf(start) + 1},}[^ \\r\\n][^\\r\\n]*`, 'y');
  for (ownLine.lastIndex = at; ownLine.test(text); ) at = ownLine.lastIndex;
  return splice(at, at, `\n\n${block(columnOf(start))}`);
}

/** Encodes text with the old file's byte-order mark and encoding. With no mark, it is UTF-8. */
export function encodedLike(old: Buffer, text: string): Buffer {
  const mark = old.toString('hex', 0, 2);
  if (mark !== 'fffe' && mark !== 'feff') return Buffer.from(mark === 'efbb' ? `\ufeff${text}` : text);
  const bytes = Buffer.from(`\ufeff${text}`, 'utf16le');
  return mark === 'fffe' ? bytes : bytes.swap16();
}
