import { memoByText } from '../../../base/memo';
import { keywordOf, type SqlToken } from '../../sql/tokens';

const letter = String.raw`[A-Za-z_\u0080-\uffff]`;
const name = String.raw`${letter}[\w\u0080-\uffff]*`;
// An unclosed quote runs to the end of the text, where the server reports it.
const escapedPart = String.raw`'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*(?:'|\\?$)`;
/** A string goes on in the next line's quotes, and keeps its escapes there. */
const lineBreak = String.raw`[ \t\f\v]*(?:--[^\n\r]*)?[\n\r](?:[ \t\n\f\r\v]|--[^\n\r]*[\n\r])*`;
const tokenPattern = new RegExp(
  [
    String.raw`(?<skip>^\ufeff|[ \t\n\f\r\v]+|--[^\n\r]*)`,
    String.raw`(?<comment>/\*)`,
    String.raw`(?<string>[eE]${escapedPart}(?:${lineBreak}${escapedPart})*|(?:[uU]&)?(?:'[^']*(?:'|$))+|(?<tag>\$(?:${name})?\$)[^]*?(?:\k<tag>|$))`,
    '(?<identifier>(?:[uU]&)?(?:"[^"]*(?:"|$))+)',
    String.raw`(?<parameter>[:$]${name}|\$\d+)`,
    String.raw`(?<word>${letter}[\w$\u0080-\uffff]*|0[xXoObB]\w+|\d+(?:_\d+)*(?:\.(?!\.)\d*)?(?:[eE][-+]?\d+)?)`,
    '(?<symbol>::|[^])',
  ].join('|'),
  'y',
);
const tokenKinds = ['string', 'identifier', 'parameter', 'word', 'symbol'] as const;

export function tokenize(sql: string): SqlToken[] {
  const tokens: SqlToken[] = [];
  const brackets: string[] = [];
  for (let offset = 0; offset < sql.length; ) {
    tokenPattern.lastIndex = offset;
    const { 0: matched = '', groups = {} } = tokenPattern.exec(sql) ?? {};
    const isColon = groups.parameter?.startsWith(':') && partsValues(tokens.at(-1), offset, brackets.at(-1));
    const kind = isColon ? 'symbol' : tokenKinds.find((each) => groups[each] !== undefined);
    const text = isColon ? ':' : matched;
    if (text === '(' || text === '[') brackets.push(text);
    if (text === ')' || text === ']') brackets.pop();
    if (kind) tokens.push({ kind, text, offset });
    offset = groups.comment ? endOfComment(sql, offset) : offset + text.length;
  }
  return tokens;
}

const beforeValue = /^(AND|OR|NOT|CASE|WHEN|THEN|ELSE|LIKE|ILIKE|BETWEEN|FROM|ZONE)$/;

/** In `scores[1:n]` and `json_object('a':n)` the colon follows a value, and `:n` is no parameter. */
function partsValues(before: SqlToken | undefined, offset: number, bracket: string | undefined): boolean {
  if (!before || (before.kind === 'symbol' && before.text !== ')' && before.text !== ']')) return false;
  if (bracket === '[') return !beforeValue.test(keywordOf(before));
  return before.kind === 'string' && before.offset + before.text.length === offset;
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

/** A semicolon ends nothing between a rule's brackets, or in a function's BEGIN ATOMIC. */
export function splitStatements(sql: string): SqlToken[][] {
  let current: SqlToken[] = [];
  const statements = [current];
  let [brackets, blocks] = [0, 0];
  for (const token of tokenize(sql)) {
    const word = keywordOf(token);
    if (word === ';' && brackets <= 0 && blocks === 0) {
      current = [];
      statements.push(current);
      continue;
    }
    if (keywordOf(current[0]) === 'CREATE') {
      brackets += Number(word === '(') - Number(word === ')');
      if (blocks > 0) blocks += Number(word === 'CASE') - Number(word === 'END');
      else if (word === 'ATOMIC' && keywordOf(current.at(-1)) === 'BEGIN') blocks = 1;
    }
    current.push(token);
  }
  return statements.filter((tokens) => tokens.length > 0);
}
