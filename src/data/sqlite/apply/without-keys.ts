import { keywordOf, textOf } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { tokenize } from '../dialect/tokenizer';
import { editSchema, readSchema } from '../schema/schema';

/** Matches in a CREATE TABLE whose tokens are joined by spaces. */
const foreignKey =
  /(?<=^| )(FOREIGN KEY \([^)]*\) )?REFERENCES \S+( \([^)]*\))?( ON \w+ (SET \w+|NO ACTION|\w+)| MATCH \S+)*( (NOT )?DEFERRABLE( INITIALLY \w+)?)?/g;

/**
 * A step is tried with foreign keys in force, and its approved rows, which already hold what cascades did, are written
 * without. The pragma cannot change within a transaction, so the keys are taken out of the schema table meanwhile.
 */
export function withoutForeignKeys<T>(connection: SqlConnection, write: () => T): T {
  const tables = readSchema(connection).filter(
    ({ type, rootPage, sql }) => type === 'table' && rootPage && /references/i.test(sql ?? ''),
  );
  const define = (change: (sql: string) => string): void =>
    editSchema(connection, tables, ({ rowid, sql }) =>
      connection.all('UPDATE main.sqlite_schema SET sql = ? WHERE rowid = ?', [change(sql ?? ''), rowid]),
    );
  define(withoutKeyClauses);
  const result = write();
  define((sql) => sql);
  return result;
}

/** Each key becomes `CHECK (1)`, which is valid wherever a key is. */
function withoutKeyClauses(sql: string): string {
  const tokens = tokenize(sql);
  const words = tokens.map((token) => keywordOf(token) || '_').join(' ');
  let [result, copied] = ['', 0];
  for (const { 0: clause, index } of words.matchAll(foreignKey)) {
    const first = words.slice(0, index).split(' ').length - 1;
    const start = tokens[first]?.offset ?? 0;
    result += `${sql.slice(copied, start)} CHECK (1) `;
    copied = start + textOf(sql, tokens.slice(first, first + clause.split(' ').length)).length;
  }
  return result + sql.slice(copied);
}
