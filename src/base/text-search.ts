/* How a person compares text: case and accents do not count, and ñ is a letter of its own, as it is in Spanish. */

const accent = '[\\u0300-\\u036f]';
const accents = new RegExp(accent, 'g');
const accentedRanges = [
  [0xc0, 0x24f],
  [0x370, 0x3ff],
  [0x400, 0x45f],
  [0x1e00, 0x1eff],
] as const;

let forms: Map<string, string> | undefined;

function plainText(text: string): string {
  return text.normalize('NFD').toLowerCase().replaceAll('n\u0303', 'ñ').replace(accents, '');
}

/** By plain letter, that letter and all its accented forms. */
function readForms(): Map<string, string> {
  const found = new Map<string, string>();
  for (const [first, last] of accentedRanges) {
    for (let code = first; code <= last; code++) {
      const letter = String.fromCharCode(code);
      const plain = plainText(letter);
      if (/\p{L}/u.test(letter)) found.set(plain, (found.get(plain) ?? plain) + letter);
    }
  }
  return found;
}

function characterPattern(character: string): string {
  forms ??= readForms();
  const plain = plainText(character);
  if (plain === 'ñ') return '(?:ñ|n\\u0303)';
  const all = forms.get(plain);
  if (all) return `[${all}]${plain === 'n' ? '(?!\\u0303)' : ''}${accent}*`;
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** The characters that a search takes for this one: its accented forms, in either case. */
export function spellingsOf(character: string): string[] {
  forms ??= readForms();
  const all = [character, ...(forms.get(plainText(character)) ?? '')];
  const cased = all.flatMap((each) => [each, each.toLowerCase(), each.toUpperCase()]);
  return [...new Set(cased)].filter((each) => [...each].length === 1);
}

/** Finds what was typed, in which no character is a wildcard. Undefined when there is nothing to look for. */
export function searchPattern(search: string): RegExp | undefined {
  return search ? new RegExp([...search.normalize('NFC')].map(characterPattern).join(''), 'iu') : undefined;
}

/** The text in pieces, of which every second one is a match. */
export function splitAtMatches(text: string, pattern: RegExp | undefined): string[] {
  return pattern ? text.split(new RegExp(`(${pattern.source})`, pattern.flags)) : [text];
}

/** Compared with `<`, these come in alphabetical order. A collator takes several times as long on a large table. */
export function sortableText(text: string): string {
  return /[\u0080-\uffff]/.test(text) ? plainText(text).replaceAll('ñ', 'n\uffff') : text.toLowerCase();
}
