import { memoByText } from '../../../base/memo';
import { readNumber } from '../../../views/provenance/numbers';

interface Token {
  /** As it is written, and for a number its value. It equals a token with which it shares either. */
  readings: string[];
  /** It goes on from a letter, as the "paid" of "unpaid" and the "001" of "R001" do. */
  isInsideWord: boolean;
}

/** Scripts that put spaces between words. */
const letter = /[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}]/u;
const sign = String.raw`(?<![\p{L}\p{N})-])-\p{Sc}?`;
const scanner = new RegExp(String.raw`(${sign})?(\d+(?:[.,]\d+)*)|[^]`, 'gu');

/** As a reader takes it: capitals, spacing and the shapes of quotes and dashes do not count. */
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

/** 007 is a code, and no number. Three digits after the only separator are thousands. */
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
    // What is no number in any notation can be a list: 1,2,3.
    if (values.length === 0 && digits.includes(',')) return digits.split(/(,)/).flatMap(tokensOf);
    return [{ readings: [digits, ...values].map((each) => (minus ? `-${each}` : each)), isInsideWord: followsLetter }];
  });
}

/**
 * Whether a reply says a phrase. That begins where a word does, and its numbers are whole ones in any notation. Its
 * last word can be a stem, unless it must be `whole`.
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
