import { isMap, isNode } from 'yaml';
import type { TextEdit } from '../../../agent-file/editing/edits';
import type { YamlSource } from '../../../agent-file/yaml/yaml-source';
import type { Path } from '../../../base/problems';

/* Edits of a cases file that leave its comments and its layout as they are. */

function textFor(value: string): string {
  return /^\p{L}[\p{L}\p{N}_./-]*$/u.test(value) && !/^(true|false|null)$/i.test(value) ? value : JSON.stringify(value);
}

/** Puts a text in place of the value at a path, or of its key. */
export function replacement(source: YamlSource, path: Path, part: 'key' | 'node', text: string): TextEdit {
  const [start = 0, end = 0] = source.find(path)[part]?.range ?? [];
  return { start, end, text: textFor(text) };
}

/** Renames keys of the map at a path, and removes those whose new name is null. A removal rewrites it on one line. */
export function renameKeys(source: YamlSource, path: Path, names: Map<string, string | null>): TextEdit[] {
  const { node } = source.find(path);
  if (!isMap(node) || !node.range) return [];
  const keys = node.items.map(({ key }) => String(key));
  if (!keys.some((key) => names.get(key) === null))
    return keys.flatMap((key) =>
      names.has(key) ? replacement(source, [...path, key], 'key', names.get(key) ?? '') : [],
    );
  const pairs = node.items.flatMap(({ key, value }) => {
    const name = names.has(String(key)) ? names.get(String(key)) : String(key);
    return name ? `${textFor(name)}: ${JSON.stringify(isNode(value) ? value.toJSON() : null)}` : [];
  });
  const [start, end] = node.range;
  return [{ start, end: start + source.text.slice(start, end).trimEnd().length, text: `{ ${pairs.join(', ')} }` }];
}

/** An anchor's value is reached through each of its aliases, and edited once. */
export function withEdits(text: string, edits: TextEdit[]): string {
  return [...new Map(edits.map((edit) => [edit.start, edit])).values()]
    .sort((one, other) => other.start - one.start)
    .reduce((rest, edit) => rest.slice(0, edit.start) + edit.text + rest.slice(edit.end), text);
}
