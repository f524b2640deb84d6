import { UserError } from '../../../../base/errors';
import { memoByObject } from '../../../../base/memo';
import { keywordOf, quoteIdentifier, replaceTokens, type SqlToken } from '../../../sql/tokens';
import { isReserved } from '../../dialect/names';
import { tokenize } from '../../dialect/tokenizer';
import { isCall, mentionAt } from '../code-facts';
import type { Definitions, Linked } from '../inspect/definitions';

/*
 * A name is looked up among WITH queries first, so one of them can stand in for a table, and not even a WHERE learns
 * what it leaves out. Unlike a temporary view it needs no write, so it works on a standby too.
 */

/** A WITH query has no schema, so it gets a name that nothing else has. */
export function standInName({ oid }: Linked): string {
  return `"spotter ${oid}"`;
}

export function withQuery(name: string, query: string): string {
  return `${name} AS NOT MATERIALIZED (${query})`;
}

/** The query, with a stand-in for each relation that it could name and for which `queryOf` has one. */
export function withStandIns(
  sql: string,
  definitions: Definitions,
  queryOf: (relation: Linked, tokens: SqlToken[]) => string | undefined,
): string {
  const tokens = tokenize(sql);
  const standInFor = memoByObject((relation: Linked) => queryOf(relation, tokens) ?? '');
  const [all, bare] = [new Set<Linked>(), new Set<Linked>()];
  const edits = new Map<SqlToken, string>();
  for (const [at, token] of tokens.entries()) {
    const mention = mentionAt(tokens, at);
    const [relation] = definitions.relationsNamed(mention, false);
    if (!relation || !standInFor(relation)) continue;
    const start = startOfName(tokens, at);
    const before = keywordOf(tokens[tokens[start - 1]?.text === '(' ? start - 2 : start - 1]);
    if (before === 'ONLY' && relation.children.length > 0)
      throw new UserError('ONLY cannot be used on that table here. Leave it out.');
    all.add(relation);
    if (mention.qualifier === undefined) bare.add(relation);
    else if (!isCall(tokens, at)) {
      const next = tokens[at + 1];
      const hasAlias =
        keywordOf(next) === 'AS' || next?.kind === 'identifier' || (next?.kind === 'word' && !isReserved(next));
      const alias = hasAlias || before === 'TABLE' ? '' : quoteIdentifier(relation.name);
      for (const qualifier of tokens.slice(start, at)) edits.set(qualifier, ' ');
      if (next?.text !== '.') edits.set(token, ` ${standInName(relation)} ${alias} `);
    }
  }
  if (all.size === 0) return sql;
  if (!isBalanced(tokens)) throw new UserError('The brackets do not match. Check each ( and ).');
  // The tables' names are taken last, so that each stand-in reads the tables themselves.
  const queries = [
    ...[...all].map((relation) => withQuery(standInName(relation), standInFor(relation))),
    ...[...bare].map((relation) => withQuery(quoteIdentifier(relation.name), `TABLE ${standInName(relation)}`)),
  ];
  const edited = tokens.filter((token) => edits.has(token));
  const query = replaceTokens(sql, edited, (token) => edits.get(token) ?? '');
  return `WITH ${queries.join(', ')} SELECT * FROM (${query}\n) covered`;
}

function startOfName(tokens: SqlToken[], at: number): number {
  return tokens[at - 1]?.text === '.' && at >= 2 ? startOfName(tokens, at - 2) : at;
}

/** Or the query could close the bracket that is put around it. */
function isBalanced(tokens: SqlToken[]): boolean {
  let depth = 0;
  for (const { text } of tokens) if (depth >= 0) depth += Number(text === '(') - Number(text === ')');
  return depth === 0;
}
