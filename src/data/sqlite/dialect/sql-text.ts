import { memoByText } from '../../../base/memo';

export interface SqlToken {
  kind: 'word' | 'string' | 'identifier' | 'parameter' | 'symbol';
  text: string;
  offset: number;
}

const wordCharacter = String.raw`[\w$\u0080-\uffff]`;
// An unclosed quote or comment runs to the end of the text, as it does for SQLite.
const tokenPattern = new RegExp(
  [
    String.raw`(?<skip>[ \t\n\f\r\ufeff]+|--[^\n]*|/\*[^]*?(?:\*/|$))`,
    "(?<string>(?:'[^']*(?:'|$))+)",
    '(?<identifier>(?:"[^"]*(?:"|$))+|(?:`[^`]*(?:`|$))+|\\[[^\\]]*(?:\\]|$))',
    String.raw`(?<parameter>[:@#$]${wordCharacter}+|\?\d*)`,
    `(?<word>${wordCharacter}+)`,
    '(?<symbol>[^])',
  ].join('|'),
  'gy',
);
const tokenKinds = ['string', 'identifier', 'parameter', 'word', 'symbol'] as const;

/** Splits SQL the way SQLite does, leaving out white space and comments. */
export function tokenize(sql: string): SqlToken[] {
  const tokens: SqlToken[] = [];
  for (const match of sql.matchAll(tokenPattern)) {
    const kind = tokenKinds.find((name) => match.groups?.[name] !== undefined);
    if (kind) tokens.push({ kind, text: match[0], offset: match.index });
  }
  return tokens;
}

export const parametersOf = memoByText(200, (sql): readonly SqlToken[] =>
  tokenize(sql).filter((token) => token.kind === 'parameter'),
);

/** SQL names ignore case. */
export function sameName(name: string | undefined, other: string | undefined): boolean {
  return name !== undefined && name.toLowerCase() === other?.toLowerCase();
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A keyword or bare name in upper case, or a symbol. Quoted text has no such form. */
export function keywordOf(token: SqlToken | undefined): string {
  return token?.kind === 'word' || token?.kind === 'symbol' ? token.text.toUpperCase() : '';
}

/** The name that a token spells, without its quotes. */
export function nameOf({ kind, text }: SqlToken): string {
  if (kind !== 'identifier' && kind !== 'string') return text;
  const quote = text.charAt(0);
  return quote === '[' ? text.slice(1, -1) : text.slice(1, -1).replaceAll(quote + quote, quote);
}

/** The text from the first of these tokens to the last. */
export function textOf(sql: string, tokens: SqlToken[]): string {
  const [first, last] = [tokens[0], tokens.at(-1)];
  return first && last ? sql.slice(first.offset, last.offset + last.text.length) : '';
}

/** The text with some of its tokens, given in order, rewritten. */
export function replaceTokens(sql: string, tokens: readonly SqlToken[], replace: (token: SqlToken) => string): string {
  let [result, copied] = ['', 0];
  for (const token of tokens) {
    result += sql.slice(copied, token.offset) + replace(token);
    copied = token.offset + token.text.length;
  }
  return result + sql.slice(copied);
}

/** The tokens of each statement, without its closing semicolon. */
export function splitStatements(sql: string): SqlToken[][] {
  const statements: SqlToken[][] = [];
  let current: SqlToken[] = [];
  for (const token of tokenize(sql)) {
    if (token.text !== ';' || isInsideTrigger(current)) current.push(token);
    else if (current.length > 0) {
      statements.push(current);
      current = [];
    }
  }
  return current.length > 0 ? [...statements, current] : statements;
}

function isInsideTrigger(tokens: SqlToken[]): boolean {
  const opening = tokens.slice(0, 6).map(keywordOf).join(' ');
  const closed = keywordOf(tokens.at(-1)) === 'END' && keywordOf(tokens.at(-2)) === ';';
  return /^(EXPLAIN (QUERY PLAN )?)?CREATE (TEMP |TEMPORARY )?TRIGGER\b/.test(opening) && !closed;
}
