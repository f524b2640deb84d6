import { type ChangeObject, diffArrays, diffWordsWithSpace } from 'diff';

export interface DiffPart {
  text: string;
  /** These words are not in the other text's version of the line. */
  changed?: true;
}

export type DiffLine =
  | { kind: 'same' | 'removed' | 'added'; parts: DiffPart[] }
  /** Lines that are left out: those far from any change, and the end of a diff that is too long to read. */
  | { kind: 'skipped'; lines: number };

const contextLines = 2;
const maxLines = 400;
/** The search costs the square of this, so texts that differ by more are shown as one replaced by the other. */
const maxEditLength = 500;
const maxMarkedLength = 5000;
const maxMarkedLines = 20;

/** The lines that differ, with a few around them, and within a changed line the words. Empty for equal texts. */
export function diffTexts(before: string, after: string): DiffLine[] {
  if (before === after) return [];
  const [old, now] = [linesOf(before), linesOf(after)];
  const runs = diffArrays(old, now, { maxEditLength }) ?? replacement(old, now);
  const lines = runs.flatMap((run, at): DiffLine[] => {
    if (run.removed) return changedLines('removed', run.value, runs[at + 1]?.added ? runs[at + 1]?.value : []);
    if (run.added) return changedLines('added', run.value, runs[at - 1]?.removed ? runs[at - 1]?.value : []);
    return contextOf(run.value, at === 0 ? 0 : contextLines, at === runs.length - 1 ? 0 : contextLines);
  });
  if (lines.length <= maxLines) return lines;
  const rest = lines.slice(maxLines).reduce((sum, line) => sum + (line.kind === 'skipped' ? line.lines : 1), 0);
  return [...lines.slice(0, maxLines), { kind: 'skipped', lines: rest }];
}

/** A line as `diff -u` writes it. */
export function diffLineText(line: DiffLine): string {
  if (line.kind === 'skipped') return '  …';
  return `${{ same: ' ', removed: '-', added: '+' }[line.kind]} ${line.parts.map(({ text }) => text).join('')}`;
}

/** The diff as plain text. Empty for equal texts. */
export function textDiff(before: string, after: string): string {
  return diffTexts(before, after).map(diffLineText).join('\n');
}

/** Two texts whole, to be set side by side, each with the words that the other lacks marked. */
export function markDifferences(before: string, after: string): [DiffPart[], DiffPart[]] {
  return [
    markWords('removed', before, after) ?? [{ text: before }],
    markWords('added', after, before) ?? [{ text: after }],
  ];
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.split('\n');
}

function replacement(old: string[], now: string[]): ChangeObject<string[]>[] {
  return [
    { value: old, count: old.length, added: false, removed: true },
    { value: now, count: now.length, added: true, removed: false },
  ];
}

function contextOf(lines: string[], head: number, tail: number): DiffLine[] {
  const same = (text: string): DiffLine => ({ kind: 'same', parts: [{ text }] });
  const skipped = lines.length - head - tail;
  if (skipped < 2) return lines.map(same);
  return [
    ...lines.slice(0, head).map(same),
    { kind: 'skipped', lines: skipped },
    ...lines.slice(head + skipped).map(same),
  ];
}

function changedLines(kind: 'removed' | 'added', lines: string[], others: string[] = []): DiffLine[] {
  return lines.map((text, at) => {
    const other = at < maxMarkedLines ? others[at] : undefined;
    return { kind, parts: (other !== undefined && markWords(kind, text, other)) || [{ text }] };
  });
}

/** Undefined when the lines have too little in common for marks to help. */
function markWords(kind: 'removed' | 'added', text: string, other: string): DiffPart[] | undefined {
  if (text.length + other.length > maxMarkedLength) return undefined;
  const [before, after] = kind === 'removed' ? [text, other] : [other, text];
  const words = diffWordsWithSpace(before, after, { maxEditLength: 100 });
  const shared = words?.filter(({ added, removed }) => !added && !removed).map(({ value }) => value.trim());
  if (!words || !shared || shared.join('').length * 3 < Math.min(text.length, other.length)) return undefined;
  return words
    .filter((word) => !word[kind === 'removed' ? 'added' : 'removed'])
    .map((word) => (word[kind] ? { text: word.value, changed: true } : { text: word.value }));
}
