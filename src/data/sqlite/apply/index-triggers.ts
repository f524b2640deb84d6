import { keywordOf, quoteIdentifier, type SqlToken, textOf } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { targetOf } from '../copy/statement-rules';
import { tokenize } from '../dialect/tokenizer';
import { readSchema } from '../schema/schema';

const verbs = new Set(['INSERT', 'REPLACE', 'UPDATE', 'DELETE', 'SELECT', 'WITH', 'VALUES']);

/**
 * Row changes never hold what a trigger did to a virtual table, so a search index would go stale while triggers are
 * turned off. This gives each such trigger a temporary copy, with only the statements that write to virtual tables.
 */
export function keepingIndexesCurrent<T>(sql: SqlConnection, tables: string[], write: () => T): T {
  createTempCopies(sql, tables);
  const result = write();
  for (const [name] of sql.all<[string]>("SELECT name FROM temp.sqlite_schema WHERE type = 'trigger'"))
    sql.exec(`DROP TRIGGER temp.${quoteIdentifier(name)}`);
  return result;
}

function createTempCopies(sql: SqlConnection, tables: string[]): void {
  const schema = readSchema(sql);
  const written = new Set(tables.map((table) => table.toLowerCase()));
  const virtual = new Set(
    schema.filter(({ type, rootPage }) => type === 'table' && rootPage === 0).map(({ name }) => name.toLowerCase()),
  );
  if (virtual.size === 0) return;
  for (const { type, table, sql: text } of schema) {
    if (type !== 'trigger' || text === null || !written.has(table.toLowerCase())) continue;
    const tokens = tokenize(text);
    const begin = tokens.findIndex((token, at) => keywordOf(token) === 'BEGIN' && verbs.has(keywordOf(tokens[at + 1])));
    const kept = splitBody(tokens.slice(begin + 1)).filter((statement) =>
      virtual.has(targetOf(statement)?.toLowerCase() ?? ''),
    );
    if (kept.length === 0) continue;
    const body = kept.map((statement) => `${textOf(text, statement)};`).join(' ');
    sql.exec(`CREATE TEMP ${textOf(text, tokens.slice(1, begin))} BEGIN ${body} END`);
  }
}

function splitBody(tokens: SqlToken[]): SqlToken[][] {
  const statements: SqlToken[][] = [[]];
  for (const token of tokens) {
    if (token.text === ';') statements.push([]);
    else statements.at(-1)?.push(token);
  }
  return statements;
}
