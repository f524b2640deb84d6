import { memoByText } from '../../../base/memo';
import type { SqlToken } from '../../sql/tokens';

const letter = String.raw`[A-Za-z_\u0080-\uffff]`;
const name = String.raw`${letter}[\w\u0080-\uffff]*`;
// An unclosed quote runs to the end of the text, where the server reports it.
const tokenPattern = new RegExp(
  [
    String.raw`(?<skip>[ \t\n\f\r\v\ufeff]+|--[^\n\r]*)`,
    String.raw`(?<comment>/\*)`,
    String.raw`(?<string>[eE]'(?:[^'\\]|\\[^]|'')*(?:'|\\?$)|(?:'[^']*(?:'|$))+|(?<tag>\$(?:${name})?\$)[^]*?(?:\k<tag>|$))`,
    '(?<identifier>(?:"[^"]*(?:"|$))+)',
    String.raw`(?<parameter>[:$]${name}|\$\d+)`,
    String.raw`(?<word>[\w\u0080-\uffff][\w$\u0080-\uffff]*)`,
    '(?<symbol>::|[^])',
  ].join('|'),
  'y',
);
const tokenKinds = ['string', 'identifier', 'parameter', 'word', 'symbol'] as const;

export function tokenize(sql: string): SqlToken[] {
  const tokens: SqlToken[] = [];
  for (let offset = 0; offset < sql.length; ) {
    tokenPattern.lastIndex = offset;
    const { 0: matched = '', groups = {} } = tokenPattern.exec(sql) ?? {};
    const isSlice = matched.startsWith(':') && matched !== '::' && endsValueAt(tokens.at(-1), offset);
    const kind = isSlice ? 'symbol' : tokenKinds.find((each) => groups[each] !== undefined);
    const text = isSlice ? ':' : matched;
    if (kind) tokens.push({ kind, text, offset });
    offset = groups.comment ? endOfComment(sql, offset) : offset + text.length;
  }
  return tokens;
}

/** In `scores[1:n]` the colon follows a value at once, and `:n` is no parameter. */
function endsValueAt(token: SqlToken | undefined, offset: number): boolean {
  if (!token || token.offset + token.text.length !== offset) return false;
  return token.kind !== 'symbol' || token.text === ')' || token.text === ']';
}

/** Comments nest. */
function endOfComment(sql: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return start + index + mark.length;
  }
  return sql.length;
}

export const parametersOf = memoByText(200, (sql): readonly SqlToken[] =>
  tokenize(sql).filter((token) => token.kind === 'parameter'),
);

export function splitStatements(sql: string): SqlToken[][] {
  const statements: SqlToken[][] = [[]];
  for (const token of tokenize(sql)) {
    if (token.text === ';') statements.push([]);
    else statements.at(-1)?.push(token);
  }
  return statements.filter((tokens) => tokens.length > 0);
}
