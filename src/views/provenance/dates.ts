const months = [
  'enero january ene jan',
  'febrero february feb',
  'marzo march mar',
  'abril april abr apr',
  'mayo may',
  'junio june jun',
  'julio july jul',
  'agosto august ago aug',
  'septiembre setiembre september sept sep',
  'octubre october oct',
  'noviembre november nov',
  'diciembre december dic dec',
].map((names) => names.split(' '));

const month = `(?:${months.flat().join('|')})`;
const day = String.raw`\d{1,2}(?:st|nd|rd|th|\.?[º°])?`;
const year = String.raw`\.?,? (?:del? |of )?\d{4}`;
const end = String.raw`(?![\p{L}\p{N}]|[-.,/]\d)`;

/** Every form has a bounded length, so trying them at each word keeps the scan linear. */
export const datePattern = [
  String.raw`\d{4}[-/]\d{1,2}[-/]\d{1,2}(?!\d)`,
  String.raw`\d{1,2}[-/.]\d{1,2}[-/.]\d{4}${end}`,
  String.raw`\d{1,2}/\d{1,2}/\d\d${end}`,
  String.raw`\d{4}-(?:0[1-9]|1[0-2])${end}`,
  `${day} (?:de |of )?${month}(?:${year})?${end}`,
  `${month}${year}${end}`,
  String.raw`${month}\.? ${day}(?:${year})?${end}`,
].join('|');

/** PostgreSQL writes it after the seconds. It is no number of its own. */
const utcOffset = String.raw`[+-]\d\d(?::\d\d)?(?![:\d])`;

export const timePattern = String.raw`T?\d{1,2}:\d\d(?::\d\d(?:\.\d{1,9})?(?:${utcOffset})?)?(?:Z| ?[ap]\.? ?m(?!\p{L}))?(?!\d)`;

/**
 * Values match when they share a key. `keys` has one for each way to read the value, and `implied` those of the
 * less exact values that it is also a source for, such as a date's year.
 */
export interface ValueKeys {
  keys: string[];
  implied: string[];
}

type Parts = [year?: number, month?: number, day?: number];

function partsOf(text: string): Parts[] {
  const numbers = text.match(/\d+/g) ?? [];
  const words: string[] = text.toLowerCase().match(/[a-z]+/g) ?? [];
  const named = months.findIndex((names) => names.some((name) => words.includes(name))) + 1;
  if (named) {
    const [fullYear, itsDay] = [numbers.find(({ length }) => length === 4), numbers.find(({ length }) => length < 3)];
    return [[fullYear ? Number(fullYear) : undefined, named, itsDay ? Number(itsDay) : undefined]];
  }
  const [first, second, third = 0] = numbers.map(Number);
  if (numbers[0]?.length === 4) return [[first, second, third || undefined]];
  const fullYear = third < 100 ? 2000 + third : third;
  // 03/04/2026 is in April or in March, depending on who wrote it.
  return [
    [fullYear, second, first],
    [fullYear, first, second],
  ];
}

export function readDate(text: string): ValueKeys {
  const key = (...parts: Parts): string => `date:${parts.join('-')}`;
  const readings = partsOf(text);
  return {
    keys: readings.map((parts) => key(...parts)),
    implied: readings.flatMap(([itsYear, itsMonth, itsDay]) => [
      ...(itsYear ? [`number:${itsYear}`, key(itsYear, itsMonth, undefined)] : []),
      ...(itsDay ? [key(undefined, itsMonth, itsDay)] : []),
    ]),
  };
}

export function readTime(text: string): ValueKeys {
  const [hour = 0, minute] = (text.match(/\d+/g) ?? []).map(Number);
  const half = /[ap]/i.exec(text)?.[0].toLowerCase();
  return { keys: [`time:${half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour}:${minute}`], implied: [] };
}
