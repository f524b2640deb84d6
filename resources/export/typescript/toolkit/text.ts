/** Values and hints, as the model reads them. */
import { distance } from 'fastest-levenshtein';
import type { Value } from '../db.ts';

/** For a text that begins on the line after its backtick: takes that line's indentation from every line. */
export function dedent(text: string): string {
  const margin = /^\n */.exec(text)?.[0] ?? '\n';
  return text.replaceAll(margin, '\n').slice(1);
}

export function valueText(value: Value): string {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString('hex')}'`;
  return Object.is(value, -0) ? '-0' : String(value);
}

/** With every digit of a 64-bit integer. */
export function valueJson(value: Value): string {
  const isBare = value === null || typeof value === 'bigint' || Number.isFinite(value);
  return isBare ? valueText(value) : JSON.stringify(valueText(value));
}

export function count(amount: number, noun: string): string {
  return [amount.toLocaleString('en-US'), amount === 1 ? noun : `${noun}s`].join(' ');
}

export function shorten(text: string, length: number): string {
  const letters = [...text.trim().split(/\s+/).join(' ')];
  return (letters.length > length ? [...letters.slice(0, length - 1), '…'] : letters).join('');
}

/** A sentence that names the candidate of which the word is a likely slip, or nothing. */
export function didYouMean(word: string, candidates: string[]): string {
  if (word.length > 200) return '';
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const typed = plain(word);
  const gap = (name: string): number => distance(typed, plain(name));
  const tolerance = Math.max(word.length < 4 ? 1 : 2, Math.floor(word.length / 3));
  const isPartOf = (name: string): boolean => plain(name).startsWith(typed) || plain(name).endsWith(typed);
  const [meant] = [
    ...candidates.filter((name) => gap(name) <= tolerance).sort((one, other) => gap(one) - gap(other)),
    ...(word.length > 1 ? candidates.filter(isPartOf) : []),
  ];
  return meant === undefined ? '' : ` Did you mean "${meant}"?`;
}

export function messageOf(error: unknown): string {
  return String((error as Partial<Error> | undefined)?.message ?? error);
}
