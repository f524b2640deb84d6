import { hiddenMark, wholeWordPattern } from '../../../base/secrets';
import type { Reach } from '../../../core/ports/engine';
import { nameOf, quoteIdentifier, sameName } from '../../sql/tokens';
import { Connection } from '../connection';
import { withoutTriggers } from '../copy/replay';
import { planStatement } from '../copy/statement-plan';
import { tokenize } from '../dialect/tokenizer';
import { isInternal, readSchema, readStorageTables } from '../schema/schema';
import { zeroFreeSpace } from './free-space';

/** A database's bytes with no trace of deleted rows, nor of what lies outside `reach`. */
export function bytesToShare(data: Connection, reach: Reach | undefined): Uint8Array {
  const bytes = compacted(data);
  const indexes = readSchema(data).filter(({ sql }) => /^CREATE VIRTUAL TABLE .* USING fts[345]\b/is.test(sql ?? ''));
  if (!reach && indexes.length === 0) return bytes;
  const copy = new Connection(data.build, bytes);
  try {
    if (reach) removeUnreached(copy, reach);
    for (const { name } of indexes) dropDeletedWords(copy, quoteIdentifier(name));
    return compacted(copy);
  } finally {
    copy.close();
  }
}

function removeUnreached(copy: Connection, reach: Reach): void {
  const reached = reach.statements && reachedTables(copy, reach.statements);
  const stored = readSchema(copy).flatMap(({ type, name, rootPage }) => (type === 'table' && rootPage ? name : []));
  // SQLite's statistics can hold samples of any index.
  const unreached = stored.filter((name) =>
    isInternal(name) ? name === 'sqlite_stat4' : reached?.has(name) === false,
  );
  copy.exec('PRAGMA foreign_keys = OFF; PRAGMA ignore_check_constraints = ON');
  withoutTriggers(copy, stored, () => {
    for (const name of unreached) copy.exec(`DELETE FROM main.${quoteIdentifier(name)}`);
    replaceSecrets(copy, reach, stored);
  });
}

/** A search index keeps the words of deleted rows until its parts are merged. */
function dropDeletedWords(copy: Connection, index: string): void {
  try {
    copy.exec(`INSERT INTO main.${index}(${index}) VALUES ('optimize')`);
  } catch {
    // It has a tokenizer that only the user's program knows.
  }
}

/** Unlike a plain VACUUM, this keeps every rowid. */
function compacted(data: Connection): Uint8Array {
  const target = new Connection(data.build);
  try {
    data.all('VACUUM INTO ?', [target.file]);
    return target.export();
  } catch {
    // VACUUM builds every index again, and one may need a collation or a function that only the user's program has.
    return zeroFreeSpace(
      data.export(),
      readSchema(data).flatMap(({ rootPage }) => rootPage || []),
    );
  } finally {
    target.close();
  }
}

function reachedTables(connection: Connection, statements: string[]): Set<string> | undefined {
  connection.exec('PRAGMA foreign_keys = ON');
  let reached: string[];
  try {
    reached = statements.flatMap((sql) => planStatement(connection, sql).reached);
  } catch {
    // It uses a table that an earlier statement makes, which could be filled from any other.
    return undefined;
  }
  const schema = readSchema(connection);
  const storage = [...readStorageTables(connection)];
  // A virtual table reads its own storage, and any table that its definition names.
  const behindVirtual = schema
    .filter(({ name, rootPage }) => rootPage === 0 && reached.includes(name))
    .flatMap(({ name, sql }) => [
      ...storage.filter((each) => each.startsWith(`${name}_`)),
      ...tokenize(sql ?? '').flatMap((token) => schema.find((each) => sameName(each.name, nameOf(token)))?.name ?? []),
    ]);
  return new Set([...reached, ...behindVirtual]);
}

/** Distinct values get distinct replacements, so that a unique column stays unique. */
function replaceSecrets(connection: Connection, { hidden, known }: Reach, tables: string[]): void {
  for (const [table, columns] of Object.entries(hidden).filter(([name]) => tables.includes(name))) {
    const present = connection.all<[string, string]>("SELECT name, type FROM pragma_table_info(?, 'main')", [table]);
    for (const [name, type] of present.filter(([each]) => columns.includes(each))) {
      const [quoted, column] = [`main.${quoteIdentifier(table)}`, quoteIdentifier(name)];
      // A STRICT table takes only its own type.
      const prefix = /int|real/i.test(type) ? '' : `'${hiddenMark} ' || `;
      const kept = connection
        .all<[string]>(`SELECT DISTINCT CAST(${column} AS TEXT) AS text FROM ${quoted} WHERE instr(?, text)`, [known])
        .flatMap(([text]) => (text === '' || wholeWordPattern(text).test(known) ? text : []));
      connection.all(
        `
        UPDATE OR ABORT ${quoted} SET ${column} = CAST(${prefix}-spotter_number AS ${/blob/i.test(type) ? 'BLOB' : 'TEXT'})
        FROM (SELECT ${column} AS spotter_value, row_number() OVER () AS spotter_number FROM ${quoted} GROUP BY 1)
        WHERE ${column} = spotter_value AND CAST(spotter_value AS TEXT) NOT IN (SELECT value FROM json_each(?))`,
        [JSON.stringify(kept)],
      );
    }
  }
}
