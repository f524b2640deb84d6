import { keywordOf, type SqlToken } from '../../sql/tokens';
import { clockSchema } from '../catalog/catalog';
import { tokenize } from '../dialect/tokenizer';

/* CURRENT_DATE and its like cannot be overridden, so SQL that names the clock is rewritten to call functions.ts. */

/** Each keyword with its type. A function of the same name gives a result column the same name. */
export const clockKeywords: Record<string, string> = {
  CURRENT_TIMESTAMP: 'timestamptz',
  LOCALTIMESTAMP: 'timestamp',
  CURRENT_DATE: 'date',
  CURRENT_TIME: 'timetz',
  LOCALTIME: 'time',
};

const clockCall = /^(now|(transaction|statement|clock)_timestamp|timeofday)$/i;
const relativeTime = /^'(now|today|tomorrow|yesterday)'$/i;
const timeType = /^(DATE|TIMESTAMP|TIMESTAMPTZ|TIME|TIMETZ)$/;
/** After these a name is being given or declared, and is no call. */
const beforeName = /^(AS|FUNCTION|PROCEDURE|TABLE|VIEW|INTO|REFERENCES|EXISTS|COPY|TYPE)$/;
export const mayNameClock = /now|current_|localtime|_timestamp|timeofday|age\s*\(|today|tomorrow|yesterday/i;
/** Unlike a function, an operator gives no name to its result column. */
const resolve = `OPERATOR(${clockSchema}.@)`;

/** The tokens from `first` to `last` become `text`. */
interface Edit {
  first: number;
  last: number;
  text: string;
}

/** The SQL with each use of the clock reading the held time, also in the bodies of the routines that it makes. */
export function withHeldClock(sql: string): string {
  if (!mayNameClock.test(sql)) return sql;
  const tokens = tokenize(sql);
  let [result, copied] = ['', 0];
  for (let at = 0; at < tokens.length; at++) {
    const edit = keywordAt(tokens, at) ?? callAt(tokens, at) ?? literalAt(tokens, at) ?? bodyAt(tokens, at);
    const [first, last] = edit ? [tokens[edit.first], tokens[edit.last]] : [];
    if (!edit || !first || !last) continue;
    result += sql.slice(copied, first.offset) + edit.text;
    copied = last.offset + last.text.length;
    at = edit.last;
  }
  return result + sql.slice(copied);
}

const keyword = `${clockSchema}\\."?(${Object.keys(clockKeywords).join('|')})"?`;
const cast = String.raw`::time\w*\(\d\)(?: with(?:out)? time zone)?`;
const resolved = String.raw`OPERATOR\(${clockSchema}\.@\) ('\w+'(?:::text)?)`;
const reversals: [pattern: string, original: string][] = [
  [String.raw`\(${keyword}(\(\d\))\)${cast}`, '$1$2'],
  [String.raw`${keyword}(\(\d\))${cast}`, '$1$2'],
  [String.raw`${keyword}\(\)`, '$1'],
  [String.raw`${clockSchema}\.(?=(now|\w+_timestamp|timeofday|age)\s*\()`, ''],
  [String.raw`"${clockSchema}"(?=\s*\.)`, 'pg_catalog'],
  [String.raw`CAST\(${resolved} AS ([\w ]+)\)`, '$2 $1'],
  [String.raw`\(${resolved}\)`, '$1'],
];

/** Undoes `withHeldClock` in a definition that the server gives back. */
export function withRealClock(definition: string): string {
  if (!definition.includes(clockSchema)) return definition;
  // The server writes a keyword in capitals, and a function of that name in quotes.
  const capitals = definition.replace(new RegExp(`${clockSchema}\\."(\\w+)"`, 'g'), (whole, name: string) =>
    name.toUpperCase() in clockKeywords ? `${clockSchema}.${name.toUpperCase()}` : whole,
  );
  return reversals.reduce((text, [pattern, original]) => text.replace(new RegExp(pattern, 'gi'), original), capitals);
}

function wordsFrom(tokens: SqlToken[], at: number, count: number): string {
  return tokens
    .slice(Math.max(at, 0), at + count)
    .map(keywordOf)
    .join(' ');
}

function keywordAt(tokens: SqlToken[], at: number): Edit | undefined {
  const type = clockKeywords[keywordOf(tokens[at])];
  if (!type || /^(\.|AS)$/.test(keywordOf(tokens[at - 1]))) return undefined;
  const name = `${clockSchema}.${tokens[at]?.text}`;
  const [, digits] = /^\( (\d) \)$/.exec(wordsFrom(tokens, at + 1, 3)) ?? [];
  return digits
    ? { first: at, last: at + 3, text: `${name}(${digits})::${type}(${digits})` }
    : { first: at, last: at, text: `${name}()` };
}

function callAt(tokens: SqlToken[], at: number): Edit | undefined {
  const name = keywordOf(tokens[at]);
  if (keywordOf(tokens[at + 1]) !== '(') return undefined;
  const isClock =
    name === 'AGE' ? hasOneArgument(tokens, at + 1) : clockCall.test(name) && tokens[at + 2]?.text === ')';
  const before = keywordOf(tokens[at - 1]);
  if (!isClock || beforeName.test(before)) return undefined;
  if (before !== '.') return { first: at, last: at, text: `${clockSchema}.${tokens[at]?.text}` };
  // The quotes say that the call named its schema.
  const text = `"${clockSchema}".${tokens[at]?.text}`;
  return keywordOf(tokens[at - 2]) === 'PG_CATALOG' ? { first: at - 2, last: at, text } : undefined;
}

function hasOneArgument(tokens: SqlToken[], opening: number): boolean {
  for (let [at, depth] = [opening + 1, 0]; at < tokens.length; at++) {
    const symbol = keywordOf(tokens[at]);
    if (depth === 0 && (symbol === ',' || symbol === ')')) return symbol === ')' && at > opening + 1;
    depth += Number(symbol === '(') - Number(symbol === ')');
  }
  return false;
}

/** Only where the literal's type is written beside it. Elsewhere 'now' can be a word like any other. */
function literalAt(tokens: SqlToken[], at: number): Edit | undefined {
  const literal = tokens[at]?.text ?? '';
  if (!relativeTime.test(literal) || wordsFrom(tokens, at - 2, 2) === '@ )') return undefined;
  const [, asText, type = ''] = /^(:: TEXT (?:\) )?)?(?:::|AS) (\w+)/.exec(wordsFrom(tokens, at + 1, 5)) ?? [];
  const isCast = keywordOf(tokens[at + 1]) !== 'AS' || wordsFrom(tokens, at - 2, 2) === 'CAST (';
  if (timeType.test(type) && isCast) {
    const last = asText ? at + 2 : at;
    return { first: at, last, text: `(${resolve} ${literal}${asText ? '::text' : ''})` };
  }
  const first = /^WITH(OUT)? TIME ZONE$/.test(wordsFrom(tokens, at - 3, 3)) ? at - 4 : at - 1;
  if (!timeType.test(keywordOf(tokens[first]))) return undefined;
  const written = tokens.slice(first, at).map(({ text }) => text);
  return { first, last: at, text: `CAST(${resolve} ${literal} AS ${written.join(' ')})` };
}

/** The body of a DO block, or of a routine in SQL or PL/pgSQL. */
function bodyAt(tokens: SqlToken[], at: number): Edit | undefined {
  const [, tag, body = ''] = (tokens[at]?.kind === 'string' && /^(\$[^$]*\$)([\s\S]*)\1$/.exec(tokens[at].text)) || [];
  if (!tag || !/(^| )(AS|DO|PLPGSQL)$/.test(wordsFrom(tokens, at - 1, 1))) return undefined;
  let [start, end] = [at, at];
  while (start > 0 && tokens[start - 1]?.text !== ';') start--;
  while (end < tokens.length && tokens[end]?.text !== ';') end++;
  const statement = tokens.slice(start, end);
  const language = statement.findLastIndex((token) => keywordOf(token) === 'LANGUAGE');
  const isSql = language < 0 || /^['"]?(plpg)?sql\b/i.test(statement[language + 1]?.text ?? '');
  return isSql ? { first: at, last: at, text: tag + withHeldClock(body) + tag } : undefined;
}
