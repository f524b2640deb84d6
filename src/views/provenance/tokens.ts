import { datePattern, readDate, readTime, timePattern, type ValueKeys } from './dates';
import { readNumber, scalePattern, spelledNumber } from './numbers';

export interface Token extends ValueKeys {
  kind: 'id' | 'number' | 'date' | 'word';
  start: number;
  end: number;
  text: string;
  /** What stands between it and the token before. */
  gap: string;
  opensSentence: boolean;
}

type TokenPart = Omit<Token, 'end' | 'gap' | 'opensSentence'>;

const letters = String.raw`[\p{L}\p{N}][\p{L}\p{N}\p{M}]{0,199}`;
const scanner = new RegExp(
  [
    String.raw`(https?://[^\s<>"'\x60|*()[\]]{0,2000}[\p{L}\p{N}]\p{M}?)`,
    `(${datePattern})`,
    `(${timePattern})`,
    String.raw`(\d{1,3}(?: \d{3}){1,6}(?:[.,]\d{1,9})?(?![\p{L}\p{N}]|[-/:]\d))`,
    String.raw`(\d{1,9}(?:[.,]\d{1,9})?) ?(${scalePattern})(?![\p{L}\p{N}])`,
    String.raw`${letters}(?:(?:[-_.@+]|\\_|(?<=\d)[,/](?=\d))${letters}){0,30}`,
  ].join('|'),
  'giu',
);
const withUnit = /^(\d[\d.,]*)(?:(?:-\p{Ll}+)+|h|hs|min|ms|s|kg|g|km|cm|mm|m|x|st|nd|rd|th|º|ª|[KMG]B|EUR|USD)$/u;
const fileName = /\.(?:pdf|docx?|xlsx?|pptx?|csv|txt|json|xml|png|jpe?g|zip)$/i;
const titles = /^(?:sr|sra|srta|dr|dra|mr|mrs|ms)$/i;
const sentenceBreak = /[.!?:¿¡|\n…•→—–\-("“«>\p{Extended_Pictographic}]/u;

/** Without case or accents. */
export function withoutCaseOrAccents(text: string): string {
  return text.toLowerCase().normalize('NFD').replace(/\p{M}/gu, '');
}

export function isCapitalized({ kind, text }: Token): boolean {
  return kind === 'word' && /^\p{Lu}/u.test(text);
}

/** The words within a file name or an address, which an answer may well use on their own. */
export function wordsIn({ text }: Pick<Token, 'text'>): string[] {
  return withoutCaseOrAccents(text).match(/[\p{L}\p{N}]+/gu) ?? [];
}

function idPart(text: string, start: number): TokenPart {
  const key = (id: string): string =>
    `id:${withoutCaseOrAccents(id)
      .replaceAll('\\', '')
      .replace(/(?<=\p{L})[-_]|[-_](?=\p{L})/gu, '')}`;
  const parts = wordsIn({ text }).flatMap((part) => {
    if (/^(?:19|20)\d\d$/.test(part)) return [`number:${part}`];
    return /\d/.test(part) ? [] : [`word:${part}`];
  });
  return { kind: 'id', start, text, keys: [key(text)], implied: [key(text.replace(fileName, '')), ...parts] };
}

function split(text: string, start: number, separator: string): TokenPart[] {
  let at = start;
  return text.split(separator).flatMap((part) => {
    at += part.length + 1;
    return partsOfWord(part, at - part.length - 1);
  });
}

function partsOfWord(text: string, start: number): TokenPart[] {
  if (!/[\d@]/.test(text) && !fileName.test(text)) {
    const words = wordsIn({ text });
    const implied = words.length > 1 ? words.map((word) => `word:${word}`) : spelledNumber(words.join(''));
    return [{ kind: 'word', start, text, keys: [`word:${words.join('')}`], implied }];
  }
  const digits = withUnit.exec(text)?.[1] ?? text;
  const number = readNumber(digits);
  if (number.keys.length > 0) return [{ kind: 'number', start, text: digits, ...number }];
  if (text.includes(',')) return split(text, start, ',');
  const isRange = /^(?:\d{1,4}-\d{1,4}|(\p{L}+)\d+-\1\d+)$/u.test(text);
  return isRange ? split(text, start, '-') : [idPart(text, start)];
}

function partsOfMatch(match: RegExpExecArray): TokenPart[] {
  const { 0: text, 1: url, 2: date, 3: time, 4: grouped, 5: scaled, 6: scale, index } = match;
  if (url) return [idPart(text, index)];
  if (date || time) return [{ kind: 'date', start: index, text, ...(date ? readDate(text) : readTime(text)) }];
  if (!grouped && !scaled) return partsOfWord(text, index);
  const { keys, implied } = readNumber(scaled ?? text, scale);
  // In a result, "12 500" may as well be two columns.
  const apart = (scaled ?? text).split(' ').flatMap((part) => readNumber(part).keys);
  return [{ kind: 'number', start: index, text, keys, implied: [...implied, ...apart] }];
}

/** Answers and results are read by this one scan, so that both give a value the same key. */
export function tokensOf(original: string): Token[] {
  const text = original.replace(/[\u00a0\u2009\u202f]/g, ' ').replace(/[\u2010\u2011]/g, '-');
  const tokens: Token[] = [];
  for (const match of text.matchAll(scanner)) {
    for (const { kind, start, text: own, keys, implied } of partsOfMatch(match)) {
      const previous = tokens.at(-1);
      const gap = text.slice(previous?.end ?? 0, start);
      const opensSentence = !previous || (sentenceBreak.test(gap) && !(gap === '. ' && titles.test(previous.text)));
      tokens.push({ kind, start, end: start + own.length, text: own, keys, implied, gap, opensSentence });
    }
  }
  return tokens;
}

export const maxPhraseLength = 8;

/** A whole short cell, such as "Fuerza full body". */
export function phraseKey(tokens: Token[]): string {
  return `phrase:${tokens.map(({ keys }) => keys[0]).join(' ')}`;
}

/** Two words side by side: "Ana Torres" and "Luis Romero" are no source for "Ana Romero". */
export function pairKey(first: Token, second: Token): string {
  return `pair:${first.keys[0]} ${second.keys[0]}`;
}

/** A word that is known to be a name, wherever it stands in a sentence. */
export function properNounKey({ keys }: Token): string {
  return `proper:${keys[0]}`;
}
