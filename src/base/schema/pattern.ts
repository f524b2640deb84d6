/** Reads the patterns of Python, Go, Java and .NET, as far as JavaScript can say the same. */
import { own } from '../json';

const posixClasses: Record<string, string> = {
  ...{ alpha: 'A-Za-z', digit: '0-9', alnum: '0-9A-Za-z', upper: 'A-Z', lower: 'a-z', xdigit: '0-9A-Fa-f' },
  ...{ space: '\\t-\\r ', blank: '\\t ', punct: '!-/:-@\\[-`{-~', word: '0-9A-Za-z_' },
  ...{ graph: '!-~', print: ' -~', cntrl: '\\x00-\\x1f\\x7f', ascii: '\\x00-\\x7f' },
};
const letterEscapes: Record<string, string> = { A: '^', Z: '$', z: '$', a: '\\x07', e: '\\x1b' };

const escaped = String.raw`\\(?:[pPxu]\{[^}]*\}|[pP]\w|x\w\w|u\w{4}|U\w{8}|0[0-7]{0,2}|k<\w+>|c\w|.)`;
const member = String.raw`\[:\^?\w+:\]|${escaped}|[^\]\\]`;
const tokens = new RegExp(
  [
    String.raw`\\Q.*?(?:\\E|$)`,
    escaped,
    String.raw`\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]`,
    String.raw`\(\?(?:#[^)]*\)|P=\w+\)|P?<\w+>|'\w+'|<?[=!]|>|[a-zA-Z-]*[:)])`,
    String.raw`(?:[*+?]|\{(?:\d+,?\d*|,\d+)\})[?+]?`,
    '.',
  ].join('|'),
  'gsu',
);

export function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, 'u'));
  } catch {
    return false;
  }
}

/** For the `u` flag. One that is valid already stays as it is, and one that is wrong anywhere stays wrong. */
export function toJavaScriptPattern(pattern: string): string {
  if (isPattern(pattern)) return pattern;
  // The flags of each open group. Node.js 20 has none within a pattern, so they are written out.
  const groups = [''];
  let isComment = false;
  return pattern.replace(tokens, (token) => {
    const flags = groups.at(-1) ?? '';
    if (isComment || (flags.includes('x') && /^[\s#]/.test(token))) {
      isComment = (isComment || token === '#') && !token.includes('\n');
      return '';
    }
    const [, on, off = '', end] = /^\(\?([aimsuxLU]*)(?:-([imsxU]+))?([:)])$/.exec(token) ?? [];
    if (end) {
      if (end === ')') groups.pop();
      groups.push([...(flags + on)].filter((flag) => !off.includes(flag)).join(''));
      return end === ')' ? '' : '(?:';
    }
    if (token === ')') groups.pop();
    else if (token.startsWith('(') && !token.endsWith(')')) groups.push(flags);
    return convertToken(token, flags);
  });
}

function convertToken(token: string, flags: string): string {
  const cased = (atom: string): string => (flags.includes('i') ? inAnyCase(atom) : atom);
  if (token.startsWith('\\Q')) return [...token.slice(2).replace(/\\E$/, '')].map(literal).map(cased).join('');
  if (token.startsWith('(?#')) return '';
  // Atomic groups and possessive counts become ordinary ones, which refuse nothing that those accept.
  if (token.startsWith('('))
    return token
      .replace(/^\(\?(?:P<|')(\w+)./, '(?<$1>')
      .replace(/^\(\?P=(\w+)\)/, '\\k<$1>')
      .replace('(?>', '(?:');
  if (/^([*+?]|\{.)/.test(token)) return token.replace('{,', '{0,').replace(/(?<=.)\+$/, '');
  if (token === '.') return flags.includes('s') ? '[\\s\\S]' : token;
  if (token === '^') return flags.includes('m') ? '(?<![^\\n])' : token;
  if (token === '$') return flags.includes('m') ? '(?![^\\n])' : token;
  if (/^([)|[\\]|\\[1-9bBk].*)$/.test(token)) return token;
  if (token.startsWith('[')) return cased(convertClass(token));
  const posix = posixClassIn(token);
  if (posix) return cased(`[${posix}]`);
  return cased(token.startsWith('\\') ? convertEscape(token) : literal(token));
}

function convertClass(token: string): string {
  // Java's intersections and .NET's subtractions would be misread, so they are made wrong.
  if (/&&|[^[\\]-\[[^:\]]/.test(token.replace(/^\[\^?.-\[/, ''))) return '(?';
  const [, start = '', body = ''] = /^(\[\^?)(.*)\]$/s.exec(token) ?? [];
  const members = body.match(new RegExp(`^\\]|${member}`, 'gsu')) ?? [];
  const isSet = (each = ''): boolean => /^(\[:|\\[dswp])/i.test(each);
  const converted = members.map((each, at) => {
    if (each === '-') return isSet(members[at - 1]) || isSet(members[at + 1]) ? '\\-' : each;
    if (each === '\\-') return each;
    return posixClassIn(each) ?? (each.startsWith('\\') ? convertEscape(each) : isSet(each) ? '\\_' : literal(each));
  });
  return `${start}${converted.join('')}]`;
}

/** The members of `[:alpha:]`, of `[:^alpha:]`, or of Java's `\p{Alpha}`. */
function posixClassIn(token: string): string | undefined {
  const name = /^(?:\[:\^?|\\[pP]\{)(\w+)/.exec(token)?.[1];
  const members = own(posixClasses, name?.toLowerCase() ?? '');
  if (!members || !/^(\[:\^|\\P)/.test(token)) return members;
  const others = charactersBelow(0x80).match(new RegExp(`[^${members}]`, 'g')) ?? [];
  return `${others.map((each) => `\\x${each.charCodeAt(0).toString(16).padStart(2, '0')}`).join('')}\\x80-\\u{10ffff}`;
}

function convertEscape(token: string): string {
  const [letter = '', ...rest] = token.slice(1);
  const argument = rest.join('').replace(/^\{|\}$/g, '');
  if (letter === 'U' || token.startsWith('\\x{')) return `\\u{${argument}}`;
  if (letter === '0') return `\\u{${Number.parseInt(`0${argument}`, 8).toString(16)}}`;
  if (letter === 'p' || letter === 'P') {
    const name = argument.replace(/^Is/, '');
    return [name, `Script=${name}`].map((each) => `\\${letter}{${each}}`).find(isPattern) ?? token;
  }
  return /[a-z\d]/i.test(letter) ? (own(letterEscapes, letter) ?? token) : literal(letter);
}

function literal(character: string): string {
  return character.replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
}

let casedLetters: string | undefined;

/** What matches one character, made to match as it would with the `i` flag. */
function inAnyCase(atom: string): string {
  if (!isPattern(atom)) return atom;
  casedLetters ??= charactersBelow(0xd800).replace(/\P{Changes_When_Casemapped}/gu, '');
  const [exact = '', loose = ''] = ['gu', 'giu'].map((flags) => casedLetters?.match(new RegExp(atom, flags))?.join(''));
  const [gained, lost] = [without(loose, exact), without(exact, loose)];
  if (lost) return `(?:(?![${lost}])${atom})`;
  if (!gained) return atom;
  return atom.length === 1 ? `[${atom}${gained}]` : `(?:${atom}|[${gained}])`;
}

function without(letters: string, others: string): string {
  return [...letters].filter((letter) => !others.includes(letter)).join('');
}

function charactersBelow(end: number): string {
  return Array.from({ length: end }, (_, code) => String.fromCharCode(code)).join('');
}
