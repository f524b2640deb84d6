import { keywordOf, quoteIdentifier, textOf } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { targetOf } from '../copy/statement-rules';
import { splitStatements, tokenize } from '../dialect/tokenizer';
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
    const statements = textOf(text, tokens.slice(begin + 1));
    const kept = splitStatements(statements).filter((each) => virtual.has(targetOf(each)?.toLowerCase() ?? ''));
    if (kept.length === 0) continue;
    const body = kept.map((each) => `${textOf(statements, each)};`).join(' ');
    sql.exec(`CREATE TEMP ${textOf(text, tokens.slice(1, begin))} BEGIN ${body} END`);
  }
}
