import type { ValueKeys } from './dates';

const notations = [/^(\d+|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:\.(\d+))?$/, /^(\d+|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,(\d+))?$/];

const zerosOf = new Map(
  Object.entries({ k: 3, mil: 3, thousand: 3, millon: 6, millón: 6, millones: 6, million: 6, billion: 9 }),
);

export const scalePattern = `(?:${[...zerosOf.keys()].join('|')})`;

const spelled = new Map(
  [
    'dos tres cuatro cinco seis siete ocho nueve diez once doce',
    'two three four five six seven eight nine ten eleven twelve',
  ].flatMap((words) => words.split(' ').map((word, index) => [word, index + 2] as const)),
);

/** Digits stay text, so a 64-bit id keeps all of them. */
function keyOf(whole: string, fraction: string): string {
  const decimals = fraction.replace(/0+$/, '');
  return `number:${whole.replace(/^0+(?=\d)/, '')}${decimals && `.${decimals}`}`;
}

function rounded(whole: string, fraction: string): string[] {
  return [1, 2]
    .filter((places) => fraction.length > places)
    .map((places) => {
      const [digits = '', decimals = ''] = Number(`${whole}.${fraction}`).toFixed(places).split('.');
      return keyOf(digits, decimals);
    });
}

/** 1.234 has two readings, and 1,2,3 has none. */
export function readNumber(digits: string, scale = ''): ValueKeys {
  const zeros = zerosOf.get(scale.toLowerCase()) ?? 0;
  const readings = notations.flatMap((notation) => {
    const [, whole, fraction = ''] = notation.exec(digits) ?? [];
    if (!whole) return [];
    const padded = fraction.padEnd(zeros, '0');
    return [{ whole: whole.replace(/\D/g, '') + padded.slice(0, zeros), fraction: padded.slice(zeros) }];
  });
  // Three digits after the only separator are more often thousands than decimals.
  const exact = readings.length === 1 ? readings : [];
  return {
    keys: [...new Set(readings.map(({ whole, fraction }) => keyOf(whole, fraction)))],
    implied: exact.flatMap(({ whole, fraction }) => rounded(whole, fraction)),
  };
}

/** A result that says "dos años" is a source for an answer's "2 años". */
export function spelledNumber(word: string): string[] {
  return spelled.has(word) ? [`number:${spelled.get(word)}`] : [];
}
