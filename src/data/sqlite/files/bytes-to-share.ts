import { own } from '../../../base/json';
import { hiddenMark, wholeWordPattern } from '../../../base/secrets';
import type { Reach } from '../../../core/ports/engine';
import { quoteIdentifier } from '../../sql/tokens';
import { Connection } from '../connection';
import { withoutTriggers } from '../copy/replay';
import { planStatement } from '../copy/statement-plan';
import { isInternal, readSchema } from '../schema/schema';
import { readVirtualTables, reopenIndexes, type VirtualTable, withTablesBehind } from '../schema/virtual-tables';
import { zeroFreeSpace } from './free-space';

/** A database's bytes with no trace of deleted rows, nor of what lies outside `reach`. */
export function bytesToShare(data: Connection, reach: Reach | undefined): Uint8Array {
  const bytes = compacted(data);
  const indexes = readVirtualTables(data).filter(({ module }) => module.startsWith('fts'));
  if (!reach && indexes.length === 0) return bytes;
  const copy = new Connection(data.build, bytes);
  try {
    if (reach) removeUnreached(copy, reach);
    // A search index keeps the words of deleted rows until its parts are merged, and those of secrets until it is rebuilt.
    for (const index of indexes)
      command(copy, index, own(reach?.hidden ?? {}, index.name)?.length ? 'rebuild' : 'optimize');
    return compacted(copy);
  } finally {
    copy.close();
  }
}

function removeUnreached(copy: Connection, reach: Reach): void {
  const reached = reach.statements && reachedTables(copy, reach.statements);
  const stored = readSchema(copy).flatMap(({ type, name, rootPage }) => (type === 'table' && rootPage ? name : []));
  const virtual = readVirtualTables(copy);
  const emptied = virtual
    .filter((table) => table.storage.every((name) => reached?.has(name) === false) && empty(copy, table))
    .flatMap(({ storage }) => storage);
  // SQLite's statistics can hold samples of any index.
  const unreached = stored.filter((name) =>
    isInternal(name) ? name === 'sqlite_stat4' : reached?.has(name) === false && !emptied.includes(name),
  );
  copy.exec('PRAGMA foreign_keys = OFF; PRAGMA ignore_check_constraints = ON');
  withoutTriggers(copy, stored, () => {
    for (const name of unreached) copy.exec(`DELETE FROM main.${quoteIdentifier(name)}`);
    reopenIndexes(copy);
    const withText = virtual.filter(({ name, rowTable }) => rowTable && reached?.has(name) !== false);
    replaceSecrets(copy, reach, [...stored, ...withText.map(({ name }) => name)]);
  });
}

/** FTS5 and R-tree cannot open a table whose storage is bare, so they are asked to empty it. */
function empty(copy: Connection, table: VirtualTable): boolean {
  if (/^fts[34]/.test(table.module)) return false;
  if (!table.rowTable) return command(copy, table, 'delete-all');
  return attempt(copy, `DELETE FROM main.${quoteIdentifier(table.name)}`);
}

function command(copy: Connection, { name }: VirtualTable, word: string): boolean {
  return attempt(copy, `INSERT INTO main.${quoteIdentifier(name)}(${quoteIdentifier(name)}) VALUES ('${word}')`);
}

/** False for a table with a module or a tokenizer that only the user's program has. */
function attempt(copy: Connection, sql: string): boolean {
  try {
    copy.exec(sql);
    return true;
  } catch {
    return false;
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
  return withTablesBehind(connection, reached);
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
