import { isObject, type Json, parseExactJson } from '../../../base/json';
import { escapeControls } from '../../../base/plain-text';
import { summarize } from '../../../base/text';
import type { Cell, Rows } from '../../../core/log/rows';
import { cellJson } from '../../../data/cells';

/** A row of the Variables view. */
export interface Value {
  name: string;
  text: string;
  /** For a long list, which the editor asks for in pages. */
  length?: number;
  children?(start: number, count: number): Value[] | Promise<Value[]>;
  set?(text: string): Promise<void>;
  /** The table that it stands for, on which a data breakpoint can be set. */
  table?: string;
}

export type JsonPath = (string | number)[];

const previewLength = 120;

/** `set` makes it, and all within it, editable. */
export function jsonValue(
  name: string,
  json: Json | undefined,
  set?: (path: JsonPath, text: string) => Promise<void>,
): Value {
  const text = escapeControls(JSON.stringify(json) ?? 'undefined');
  const value: Value = { name: escapeControls(name), text, set: set && ((typed) => set([], typed)) };
  const entries = entriesOf(json);
  if (entries.length === 0) return value;
  const child = ([key, item]: [string | number, Json]): Value =>
    jsonValue(String(key), item, set && ((path, typed) => set([key, ...path], typed)));
  return {
    ...value,
    // What can be edited starts from its whole text.
    text: set ? text : summarize(text, previewLength),
    length: Array.isArray(json) ? json.length : undefined,
    children: (start, count) => entries.slice(start, start + count).map(child),
  };
}

function entriesOf(json: Json | undefined): [string | number, Json][] {
  return Array.isArray(json) ? [...json.entries()] : Object.entries(isObject(json) ? json : {});
}

export function cellLiteral(cell: Cell): string {
  return cell === null ? 'NULL' : escapeControls(cellJson(cell));
}

export function rowValue(name: string, columns: string[], row: Cell[]): Value {
  const cells = columns.map((column, index) => ({
    name: escapeControls(column),
    text: cellLiteral(row[index] ?? null),
  }));
  return { name, text: summarize(cells.map(({ text }) => text).join(', '), previewLength), children: () => cells };
}

export function rowValues({ columns, rows }: Pick<Rows, 'columns' | 'rows'>, first = 0): Value[] {
  return rows.map((row, index) => rowValue(String(first + index), columns, row));
}

/** What was typed: JSON, or else text, with or without single quotes. `undefined` takes an argument away. */
export function typedValue(text: string): Json | undefined {
  if (text.trim() === 'undefined') return undefined;
  const json = parseExactJson(text);
  return json === undefined ? (/^'(.*)'$/s.exec(text.trim())?.[1] ?? text) : json;
}

export function withValue(json: Json | undefined, [key, ...rest]: JsonPath, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const changed = new Map<string | number, Json | undefined>(entriesOf(json));
  changed.set(key, withValue(changed.get(key), rest, value));
  const kept = [...changed].filter((entry): entry is [string | number, Json] => entry[1] !== undefined);
  return Array.isArray(json) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}
