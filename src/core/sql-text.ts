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
    String.raw`(?<parameter>[:@$]${wordCharacter}+|\?\d*)`,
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

export function parametersOf(sql: string): SqlToken[] {
  return tokenize(sql).filter((token) => token.kind === 'parameter');
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
