import type { Tool } from '../core/agent';
import { keywordOf, tokenize } from '../core/sql-text';

/** In a recorded result, these stand for what differs from run to run: a date or a time, one word or number, it all. */
const [anyDate, anyValue, anyText] = ['{{date}}', '{{value}}', '{{any}}'];

const date = String.raw`\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?|\d\d?/\d\d?/\d{4}|\d\d:\d\d(?::\d\d)?`;
const word = String.raw`-?[\p{L}\p{N}_]+(?:[-.][\p{L}\p{N}_]+)*`;
const piece = new RegExp(String.raw`\{\{(?:date|value)\}\}|${date}|${word}|[^]`, 'gu');
const wholeDate = new RegExp(`^(?:${date})$`);
const wholeWord = new RegExp(`^(?:${date}|${word})$`, 'u');
const dayMs = 86_400_000;

export function piecesOf(text: string): string[] {
  return text.match(piece) ?? [];
}

export function isDate(text: string): boolean {
  return wholeDate.test(text);
}

export function hasMask(text: string): boolean {
  return [anyDate, anyValue, anyText].some((mask) => text.includes(mask));
}

/** Whether a value is the day or the moment `at`: as an ISO date in UTC or local time, or as a Unix time. */
export function isPresent(text: string, at: string): boolean {
  const now = new Date(at);
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  if ([now, local].some((day) => text.includes(day.toISOString().slice(0, 10)))) return true;
  return [Number(text), Number(text) * 1000].some((ms) => Math.abs(ms - now.getTime()) < dayMs);
}

export function readsClock(tool: Tool | undefined): boolean {
  return tool?.kind === 'sql' && [...tool.sql, tool.empty?.sql ?? ''].some(sqlReadsClock);
}

export function sqlReadsClock(sql: string): boolean {
  const tokens = tokenize(sql);
  return tokens.some(
    (token, at) =>
      /^'now'$/i.test(token.text) ||
      /^CURRENT_(DATE|TIME|TIMESTAMP)$/.test(keywordOf(token)) ||
      (keywordOf(token) === 'STRFTIME' && tokens[at + 3]?.text === ')') ||
      (/^(DATE|TIME|DATETIME|JULIANDAY|UNIXEPOCH)$/.test(keywordOf(token)) && tokens[at + 2]?.text === ')'),
  );
}

export function drawsRandom(tool: Tool | undefined): boolean {
  const tokens = tool?.kind === 'sql' ? tool.sql.flatMap(tokenize) : [];
  return tokens.some((token, at) => /^RANDOM(BLOB)?$/.test(keywordOf(token)) && tokens[at + 1]?.text === '(');
}

export function maskClock(text: string, isFromClock: (value: string) => boolean): string {
  return piecesOf(text)
    .map((each) => (isFromClock(each) ? maskFor([each]) : each))
    .join('');
}

/** Masks whatever the samples, which are results of one call in several runs, do not agree on. */
export function maskDifferences(text: string, samples: string[]): string {
  if (new Set(samples).size < 2) return text;
  const own = piecesOf(text);
  const others = samples.map(piecesOf);
  if (others.some((pieces) => pieces.length !== own.length)) return anyText;
  const masked = own.map((each, at) => {
    const values = others.map((pieces) => pieces[at] ?? '');
    return new Set(values).size > 1 ? maskFor(values) : each;
  });
  return samples.every((sample) => fits(sample, masked.join(''))) ? masked.join('') : anyText;
}

function maskFor(values: string[]): string {
  return values.every(isDate) ? anyDate : anyValue;
}

/** Whether a result is the recorded one, apart from what that masks. */
export function fits(text: string, recorded: string): boolean {
  if (text === recorded || recorded === anyText) return true;
  const [actual, wanted] = [piecesOf(text), piecesOf(recorded)];
  const fitsPiece = (each: string, at: number): boolean =>
    each === wanted[at] ||
    (wanted[at] === anyDate && isDate(each)) ||
    (wanted[at] === anyValue && wholeWord.test(each));
  return actual.length === wanted.length && actual.every(fitsPiece);
}
