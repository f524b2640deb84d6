import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { soleStatement } from '../../sql/sole-statement';
import { keywordOf, nameOf, type SqlToken, textOf } from '../../sql/tokens';
import { splitStatements } from '../dialect/tokenizer';

export interface ParsedStatement {
  /** Without the comments and semicolons around it. */
  sql: string;
  /** In upper case, past any WITH clause. */
  verb: string;
  /** The table or view that it writes. */
  target?: string;
}

const ownTransaction = (): string => t`a tool's statements already run as one transaction. Remove it.`;
const oneDatabase = (): string => t`a tool works on one database. Put the tables that it needs in that file.`;
const refusedVerbs = new Map([
  ...['BEGIN', 'COMMIT', 'END', 'ROLLBACK', 'SAVEPOINT', 'RELEASE'].map((verb) => [verb, ownTransaction] as const),
  ['ATTACH', oneDatabase],
  ['DETACH', oneDatabase],
  [
    'PRAGMA',
    () => t`a setting would outlast the call. To read one, use its function: SELECT * FROM pragma_table_info('name').`,
  ],
  ['VACUUM', () => t`it renumbers rows and cannot be undone. Run it on the file with another program.`],
]);
const refusedFunctions = new Map([
  ['total_changes', () => t`it counts the writes of other calls and branches too. Use changes().`],
  ['fts3_tokenizer', () => t`its effect would outlast the call. Use a built-in tokenizer.`],
  ['pragma_optimize', () => t`it writes from inside a query. Use ANALYZE.`],
]);
const mainVerbs = new Set(['SELECT', 'VALUES', 'INSERT', 'REPLACE', 'UPDATE', 'DELETE']);

/** Refuses what would outlive a job. It goes by the text alone, since preparing a PRAGMA is enough to apply it. */
export function parseStatement(text: string): ParsedStatement {
  if (text.includes('\0')) {
    throw new UserError(
      () => t`The SQL holds a NUL character, after which SQLite reads nothing. Remove it, or use char(0).`,
    );
  }
  const tokens = soleStatement(splitStatements(text));
  const firstVerb = tokens.map(keywordOf).find((word) => !['EXPLAIN', 'QUERY', 'PLAN'].includes(word)) ?? '';
  if (refusedVerbs.has(firstVerb))
    throw new UserError(() => t`${firstVerb} is not allowed: ${refusedVerbs.get(firstVerb)?.() ?? ''}`);
  for (const [at, token] of tokens.entries()) {
    const name = nameOf(token).toLowerCase();
    const isCall = tokens[at + 1]?.text === '(' || (name === 'pragma_optimize' && token.kind !== 'string');
    if (isCall && refusedFunctions.has(name))
      throw new UserError(() => t`${name} is not allowed: ${refusedFunctions.get(name)?.() ?? ''}`);
  }
  const body = withoutWith(tokens);
  return { sql: textOf(text, tokens), verb: keywordOf(body[0]), target: targetOf(body) };
}

export function withoutWith(tokens: SqlToken[]): SqlToken[] {
  if (keywordOf(tokens[0]) !== 'WITH') return tokens;
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (token.text === '(') depth++;
    if (token.text === ')' && --depth === 0 && mainVerbs.has(keywordOf(tokens[at + 1]))) return tokens.slice(at + 1);
  }
  return tokens;
}

/** The table or view that an INSERT, UPDATE or DELETE names. */
export function targetOf(tokens: SqlToken[]): string | undefined {
  const verb = keywordOf(tokens[0]);
  if (!['INSERT', 'REPLACE', 'UPDATE', 'DELETE'].includes(verb)) return undefined;
  // verb [OR action] [INTO | FROM] [schema .] name
  const at = 1 + (keywordOf(tokens[1]) === 'OR' ? 2 : 0) + (verb === 'UPDATE' ? 0 : 1);
  const name = tokens[tokens[at + 1]?.text === '.' ? at + 2 : at];
  return name && nameOf(name);
}
