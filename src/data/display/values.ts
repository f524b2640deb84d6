import { diffWordsWithSpace } from 'diff';
import type { DiffPart } from '../../base/text-diff';
import type { Cell } from '../../core/log/rows';
import { cellText } from '../cells';

/** A value as it is drawn. */
export interface ValueView {
  /** Null stands for NULL, which is not the text "null". Of a long value, the parts that matter. */
  text: string | null;
  /** The same text, with what differs from the other version marked. */
  parts?: DiffPart[];
  /** Present when `text` leaves something out. */
  whole?: string;
  /** It is text, and without quotes it could be taken for something else. */
  isAmbiguous?: true;
  /** Present when the other version reads alike, and is of another type. */
  type?: string;
}

const shortLength = 60;
const contextLength = 30;
const maxRunLength = 300;
export const maxWholeLength = 20_000;

// An accent that stands apart from its letter looks just like one that does not.
const invisible = /[\p{C}\p{Zl}\p{Zp}]|[\u0300-\u036f]|[^\S ]/gu;
const ambiguous = new RegExp(
  String.raw`^(null|true|false|[-+.\de]*|x'.*'| .*|.* )$|["→]|, |  |${invisible.source}`,
  'iu',
);

export function valueView(cell: Cell, isWhole = false): ValueView {
  return viewOf(cell, [{ text: isWhole ? valueText(cell) : shortened(valueText(cell), maxRunLength - 40, 40) }]);
}

/** Two versions of a value, each with every part that differs and a little around it. */
export function differingViews(first: Cell, second: Cell, isWhole = false): [ValueView, ValueView] {
  const [one, other] = [valueText(first), valueText(second)];
  if (first !== null && second !== null && typeOf(first) !== typeOf(second) && readAlike(one, other)) {
    const typed = (cell: Cell): ValueView => ({ ...valueView(cell, isWhole), type: typeOf(cell) });
    return [typed(first), typed(second)];
  }
  if (isWhole || first === null || second === null || Math.max(one.length, other.length) <= shortLength)
    return [valueView(first, isWhole), valueView(second, isWhole)];
  const runs = diffRuns(one, other);
  const side = (left: 'added' | 'removed'): DiffPart[] =>
    runs.flatMap((run, at): DiffPart[] => {
      if (run[left] || !run.value) return [];
      if (run.added || run.removed)
        return [{ text: shortened(run.value, maxRunLength / 2, maxRunLength / 2), changed: true }];
      return [{ text: shortened(run.value, at === 0 ? 0 : contextLength, at === runs.length - 1 ? 0 : contextLength) }];
    });
  return [viewOf(first, side('added')), viewOf(second, side('removed'))];
}

/** For plain text, where a value must stay on one line and be quoted if it could be misread. */
export function literalOf({ text, isAmbiguous, type }: ValueView): string {
  if (type) return `${literalOf({ text, isAmbiguous })} (${type})`;
  if (text === null || !isAmbiguous) return text ?? 'NULL';
  return JSON.stringify(text).replace(invisible, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** Two texts in full, each with what the other lacks marked. */
export function markedTexts(one: string, other: string): [DiffPart[], DiffPart[]] {
  const runs = diffRuns(one, other);
  const side = (left: 'added' | 'removed'): DiffPart[] =>
    runs
      .filter((run) => !run[left] && run.value)
      .map(({ value, added, removed }) => ({ text: value, ...((added || removed) && { changed: true }) }));
  return [side('added'), side('removed')];
}

export function typeOf(cell: Cell): 'NULL' | 'INTEGER' | 'REAL' | 'TEXT' | 'BLOB' | 'BOOLEAN' | 'JSON' {
  if (cell === null) return 'NULL';
  if (typeof cell === 'boolean') return 'BOOLEAN';
  if (typeof cell === 'number') return Number.isInteger(cell) ? 'INTEGER' : 'REAL';
  if (typeof cell === 'string' || 'text' in cell) return 'TEXT';
  if ('blob' in cell) return 'BLOB';
  if ('json' in cell) return 'JSON';
  return 'real' in cell ? 'REAL' : 'INTEGER';
}

function readAlike(one: string, other: string): boolean {
  const plain = (text: string): string => text.trim().replace(/^(-?\d+)\.0$/, '$1');
  return plain(one) === plain(other);
}

/** A whole REAL gets ".0", to tell it from an INTEGER. */
export function valueText(cell: Cell): string {
  const text = cellText(cell);
  return typeof cell === 'object' && cell !== null && 'real' in cell && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

function viewOf(cell: Cell, parts: DiffPart[]): ValueView {
  if (cell === null) return { text: null };
  const [text, whole] = [parts.map((part) => part.text).join(''), valueText(cell)];
  return {
    text,
    ...(parts.some(({ changed }) => changed) && { parts }),
    ...(text !== whole && { whole: shortened(whole, maxWholeLength, 0) }),
    ...(couldBeMisread(cell, text) && { isAmbiguous: true }),
  };
}

function couldBeMisread(cell: Cell, text: string): boolean {
  // JSON has its own quotes, but can be written over several lines.
  if (typeOf(cell) === 'JSON') return text.search(invisible) >= 0;
  return typeof cell === 'string' && ambiguous.test(text) && !/^\d{4}-\d\d-\d\d$/.test(text);
}

function diffRuns(one: string, other: string): { value: string; added?: boolean; removed?: boolean }[] {
  const shortest = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < shortest && one[start] === other[start]) start++;
  while (end < shortest - start && one.at(-1 - end) === other.at(-1 - end)) end++;
  // Back to the ends of the words, which read better whole.
  start -= /[\p{L}\p{N}\p{Cs}]{0,20}$/u.exec(one.slice(Math.max(start - 20, 0), start))?.[0].length ?? 0;
  end -= /^[\p{L}\p{N}\p{Cs}]{0,20}/u.exec(one.slice(one.length - end, one.length - end + 20))?.[0].length ?? 0;
  const [old, now] = [one.slice(start, one.length - end), other.slice(start, other.length - end)];
  const words =
    old.length + now.length <= 10 * maxWholeLength ? diffWordsWithSpace(old, now, { maxEditLength: 60 }) : undefined;
  const middle = words ?? [
    { value: old, removed: true },
    { value: now, added: true },
  ];
  return [{ value: one.slice(0, start) }, ...middle, { value: one.slice(one.length - end) }];
}

function shortened(text: string, head: number, tail: number): string {
  if (text.length <= head + tail + 10) return text;
  // Half of a surrogate pair is no character.
  return `${text.slice(0, head)}…${text.slice(text.length - tail)}`.replace(/\p{Cs}/gu, '');
}
