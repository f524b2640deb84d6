import type { Inspection, StatementFacts } from '../../../core/ports/engine';
import { keywordOf, replaceTokens } from '../../sql/tokens';
import type { OpenState } from '../branch/states';
import { parametersOf, tokenize } from '../dialect/tokenizer';

/** Prepares the statements, and runs none. */
export async function inspect({ session, catalog }: OpenState, statementLists: string[][]): Promise<Inspection> {
  const { tables } = await catalog();
  const facts: StatementFacts[][] = [];
  for (const statements of statementLists) {
    const list: StatementFacts[] = [];
    for (const sql of statements) {
      const tokens = tokenize(sql);
      const writes = tokens.some((token) => /^(INSERT|UPDATE|DELETE|MERGE)$/.test(keywordOf(token)));
      const unbound = replaceTokens(sql, parametersOf(sql), () => 'NULL');
      const columns = writes
        ? tables.flatMap((table) => table.columns.map(({ name }) => name))
        : (await session.query(`SELECT * FROM (${unbound}) q LIMIT 0`)).fields.map(({ name }) => name);
      list.push({ columns, writes, reached: tables.map(({ name }) => name), written: [] });
    }
    facts.push(list);
  }
  return { tables, schema: [], facts };
}
