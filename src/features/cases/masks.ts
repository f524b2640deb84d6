/** These stand for what differs from run to run: a date or a time, a time of day, one word or number, any text. */
const [anyDate, anyTime, anyValue] = ['{{date}}', '{{time}}', '{{value}}'];
export const anyText = '{{any}}';

const day = String.raw`\d{4}-\d\d-\d\d`;
const time = String.raw`\d\d:\d\d(?::\d\d(?:\.\d+)?(?:[+-]\d\d(?![\d:]))?)?(?:Z|[+-]\d\d:\d\d)?`;
const date = String.raw`${day}(?:[ T](?:${time}|\{\{time\}\}))?|\d\d?/\d\d?/\d{4}|\d\d:\d\d(?::\d\d)?`;
const word = String.raw`-?[\p{L}\p{N}_]+(?:[-.][\p{L}\p{N}_]+)*`;
const piece = new RegExp(String.raw`\{\{(?:date|value|any|new\d+)\}\}|${date}|${word}|[^]`, 'gu');
const wholeDate = new RegExp(`^(?:${date})$`);
const wholeWord = new RegExp(`^(?:${date}|${word})$`, 'u');
const timestamp = new RegExp(`(${day}[ T])${time}`, 'g');

function piecesOf(text: string): string[] {
  return text.match(piece) ?? [];
}

function isDate(text: string): boolean {
  return wholeDate.test(text);
}

export function hasMask(text: string): boolean {
  return [anyDate, anyTime, anyValue, anyText].some((mask) => text.includes(mask));
}

/** Masks the time of day in each timestamp, unless that timestamp occurs in `given`. */
export function maskTimes(text: string, given = ''): string {
  return text.replace(timestamp, (whole, itsDay: string) => (given.includes(whole) ? whole : itsDay + anyTime));
}

/** Masks whatever the samples, which are results of one call in several runs, do not agree on. */
export function maskDifferences(text: string, samples: string[]): string {
  if (new Set(samples).size < 2) return text;
  const own = piecesOf(text);
  const others = samples.map(piecesOf);
  if (others.some((pieces) => pieces.length !== own.length)) return maskMiddle(own, others);
  const masked = own.map((each, at) => {
    const values = others.map((pieces) => pieces[at] ?? '');
    if (new Set(values).size < 2) return each;
    return values.every(isDate) ? anyDate : anyValue;
  });
  return samples.every((sample) => fits(sample, masked.join(''))) ? masked.join('') : maskMiddle(own, others);
}

/** Masks all but the beginning and the end that every sample shares. */
function maskMiddle(own: string[], others: string[][]): string {
  const most = Math.min(own.length, ...others.map(({ length }) => length));
  const isShared = (at: number): boolean => others.every((pieces) => pieces.at(at) === own.at(at));
  let [head, tail] = [0, 0];
  while (head < most && isShared(head)) head++;
  while (head + tail < most && isShared(-tail - 1)) tail++;
  return [...own.slice(0, head), anyText, ...own.slice(own.length - tail)].join('');
}

/** Whether a text matches a masked text. */
export function fits(text: string, masked: string): boolean {
  if (text === masked) return true;
  const [actual, wanted] = [piecesOf(text), piecesOf(masked)];
  const gap = wanted.indexOf(anyText);
  if (gap >= 0 && actual.length >= wanted.length - 1) actual.splice(gap, actual.length - wanted.length + 1, anyText);
  const fitsPiece = (each: string, at: number): boolean =>
    [each, maskTimes(each)].includes(wanted[at] ?? '') ||
    (wanted[at] === anyDate && isDate(each)) ||
    (wanted[at] === anyValue && wholeWord.test(each));
  return actual.length === wanted.length && actual.every(fitsPiece);
}

/** In an expected row: whatever the model gave as this argument. */
export function argumentMask(name: string): string {
  return `{{input.${name}}}`;
}
