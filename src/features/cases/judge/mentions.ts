import { memoByText } from '../../../base/memo';
import { readNumber } from '../../../views/provenance/numbers';

interface Token {
  /** The token's text and, for a number, its value. Two tokens match if they share a reading. */
  readings: string[];
  /** The token follows a letter, as the "paid" of "unpaid" and the "001" of "R001" do. */
  isInsideWord: boolean;
}

/** Scripts that put spaces between words. */
const letter = /[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}]/u;
const sign = String.raw`(?<![\p{L}\p{N})-])-\p{Sc}?`;
const scanner = new RegExp(String.raw`(${sign})?(\d+(?:[.,]\d+)*)|[^]`, 'gu');

/** Normalizes capitals, spacing and the shapes of quotes and dashes. */
function plain(text: string): string {
  return text
    .replace(/(?<=\d)[\u00a0\u2009\u202f'’](?=\d{3}(?!\d))/g, '')
    .replace(/[‘’‚‛ʼ´′]/g, "'")
    .replace(/[“”„‟«»″]/g, '"')
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .normalize('NFKC')
    .replace(/\s+/g, ' ')
    .toLowerCase();
}

/** 007 is a code, not a number. A single separator before three digits is a thousands separator. */
function valuesOf(digits: string): string[] {
  const { keys } = readNumber(digits);
  if (/^0\d+$/.test(digits)) return [];
  return keys.length > 1 ? readNumber(digits.replace(/\D/, '')).keys : keys;
}

function tokensOf(text: string): Token[] {
  return [...text.matchAll(scanner)].flatMap(({ 0: whole, 1: minus, 2: digits, index }): Token[] => {
    const followsLetter = letter.test(text[index - 1] ?? '');
    if (!digits) return [{ readings: [whole], isInsideWord: followsLetter && letter.test(whole) }];
    const values = valuesOf(digits);
    // Digits that are not a number in any notation may be a list: 1,2,3.
    if (values.length === 0 && digits.includes(',')) return digits.split(/(,)/).flatMap(tokensOf);
    return [{ readings: [digits, ...values].map((each) => (minus ? `-${each}` : each)), isInsideWord: followsLetter }];
  });
}

/**
 * Whether a reply contains a phrase. The match must begin at the start of a word, and numbers match by value in any
 * notation. The phrase's last word may be a prefix, unless `end` is 'whole'.
 */
export function mentions(reply: string, phrase: string, end?: 'whole'): boolean {
  const wanted = tokensOf(plain(phrase));
  const standsAt = (tokens: Token[], start: number): boolean =>
    !tokens[start]?.isInsideWord &&
    wanted.every(({ readings }, at) => tokens[start + at]?.readings.some((each) => readings.includes(each))) &&
    !(end && tokens[start + wanted.length]?.isInsideWord);
  return readingsOf(reply).some((tokens) => tokens.some((_, start) => standsAt(tokens, start)));
}

const readingsOf = memoByText(4, (reply): Token[][] => {
  const text = plain(reply);
  const withoutMarkdown = text
    .replace(/\\(?=\p{P})/gu, '')
    .replace(/[*`]|(?<![\p{L}\p{N}])_+|_+(?![\p{L}\p{N}])/gu, '');
  const withThousandsJoined = withoutMarkdown.replace(/(?<=\d) (?=\d{3}(?!\d))/g, '');
  return [...new Set([text, withoutMarkdown, withThousandsJoined])].map(tokensOf);
});
