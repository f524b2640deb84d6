import { nameOf, quoteIdentifier, type SqlToken } from '../../sql/tokens';

const longestName = 63;

/** The name that the server reads in a token: folded unless it is quoted, and cut to length. Else it is empty. */
export function identifierOf(token: SqlToken | undefined): string {
  if (token?.kind !== 'word' && token?.kind !== 'identifier') return '';
  const name = token.kind === 'word' ? token.text.replace(/[A-Z]+/g, (part) => part.toLowerCase()) : unquoted(token);
  if (Buffer.byteLength(name) <= longestName) return name;
  return Buffer.from(name)
    .toString('utf8', 0, longestName)
    .replace(/\ufffd$/, '');
}

function unquoted(token: SqlToken): string {
  if (token.text.startsWith('"')) return nameOf(token);
  return nameOf({ ...token, text: token.text.slice(2) }).replace(
    /\\(?:([\da-f]{4})|\+(0[\da-f]{5}|10[\da-f]{4})|\\)/gi,
    (_, short?: string, long?: string) => String.fromCodePoint(Number.parseInt(short ?? long ?? '5c', 16)),
  );
}

/** What stands between a string's quotes. Escapes are left as they are. */
export function contentOf({ text }: SqlToken): string {
  const tag = /^\$[^$]*\$/.exec(text)?.[0];
  return tag ? text.slice(tag.length, -tag.length) : text.slice(text.indexOf("'") + 1, -1).replaceAll("''", "'");
}

/** The words that cannot name a table or a column without quotes. */
const reserved = new Set(
  `all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate collation column
  concurrently constraint create cross current_catalog current_date current_role current_schema current_time
  current_timestamp current_user default deferrable desc distinct do else end except false fetch for foreign freeze from
  full grant group having ilike in initially inner intersect into is isnull join lateral leading left like limit localtime
  localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references returning right
  select session_user similar some symmetric system_user table tablesample then to trailing true union unique user using
  variadic verbose when where window with`.split(/\s+/),
);

export function isReserved(token: SqlToken | undefined): boolean {
  return token?.kind === 'word' && reserved.has(identifierOf(token));
}

/** Quoted only where it has to be. A bare name is read in lower case. */
export function writeName(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) && !reserved.has(name) ? name : quoteIdentifier(name);
}
