import { memoByText } from '../../../base/memo';
import { keywordOf, type SqlToken } from '../../sql/tokens';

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
