import { spellingsOf } from '../../../base/text-search';
import type { Column } from '../catalog/catalog';
import { quoteLiteral } from '../values';
import { isBytes, textSql } from './row-sql';

/** In these encodings a character's number is Unicode's, so a pattern can name any character. */
const unicodeEncodings = ['UTF8', 'LATIN1'];
const accents = String.raw`[\u0300-\u036f]`;
/** Texts that begin alike for so long keep the order of their keys. */
const sortedLength = 1000;

const escaped = (character: string): string => `\\U${character.codePointAt(0)?.toString(16).padStart(8, '0')}`;

/**
 * `searchPattern` as an SQL literal for the server's regular expressions. Each letter's forms are spelled out, since
 * the server ignores case only as far as its locale does, and accents only with an extension.
 */
export function patternSql(search: string, encoding: string): string {
  const inUnicode = (character: string): string => {
    const spellings = spellingsOf(character);
    const any = `[${spellings.map(escaped).join('')}]`;
    if (spellings.includes('ñ')) return String.raw`(?:${any}|[nN]\u0303)`;
    return spellings.length > 1 ? `${any}${spellings.includes('n') ? String.raw`(?!\u0303)` : ''}${accents}*` : any;
  };
  const inOther = (character: string): string =>
    character < '\u0080'
      ? `[${escaped(character.toLowerCase())}${escaped(character.toUpperCase())}]`
      : `(?:${character.toLowerCase()}|${character.toUpperCase()})`;
  const characters = [...search.normalize('NFC')];
  return quoteLiteral(characters.map(unicodeEncodings.includes(encoding) ? inUnicode : inOther).join(''));
}

/** A line feed parts the values, so that a one-line search never matches across two. */
export function matchSql(columns: Column[], pattern: string): string {
  const texts = columns.filter((column) => !isBytes(column)).map(textSql);
  return `array_to_string(ARRAY[${texts.join()}]::text[], E'\\n') ~ ${pattern}`;
}

/** `sortableText` in SQL. */
export function sortableSql(column: Column, encoding: string): string {
  const text = `left(${textSql(column)}, ${sortedLength})`;
  if (encoding !== 'UTF8') return `lower(${text})`;
  const plain = String.raw`regexp_replace(
    replace(lower(normalize(${text}, NFD) COLLATE "default"), E'n\u0303', E'n\uffff'), ${quoteLiteral(accents)}, '', 'g')`;
  return `CASE WHEN octet_length(${text}) = length(${text}) THEN lower(${text}) ELSE ${plain} COLLATE "C" END`;
}
