import { sameJson } from '../../../base/json';
import { memoByText } from '../../../base/memo';
import { countedInEnglish } from '../../../base/text';
import type { Cell, RowChange, TableChanges } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { Connection, SqlConnection } from '../connection';
import { editSchema, insertSchemaEntry, readSchema, sequenceTable } from '../schema/schema';
import { matching, orderOf, readShape, selectRows, type TableShape } from '../schema/table-shape';
import { readVirtualTables, reopenIndexes } from '../schema/virtual-tables';
import { placeholders } from '../values';
import { inBatches, keyLists } from './row-sets';

/**
 * Writes row changes exactly as recorded. They already hold what triggers and foreign-key actions did, so neither may
 * run again. After a failure the connection is of no further use.
 */
export function replay(connection: Connection, all: TableChanges[]): void {
  if (all.length === 0) return;
  // The rows of a virtual table come with those of its storage.
  const virtual = readVirtualTables(connection);
  const changes = all.filter(({ table }) => !virtual.some(({ name }) => name === table));
  const shapeOf = memoByText(changes.length, (table) => readShape(connection, table));
  const write = (list: TableChanges[]): void => {
    for (const each of list) writeChanges(connection, shapeOf(each.table), each);
  };
  connection.exec('PRAGMA foreign_keys = OFF; PRAGMA ignore_check_constraints = ON; BEGIN');
  withoutTriggers(
    connection,
    changes.map(({ table }) => table),
    () => keepingSequences(connection, () => write(changes.filter(({ table }) => table !== sequenceTable))),
  );
  write(changes.filter(({ table }) => table === sequenceTable));
  connection.exec('COMMIT; PRAGMA ignore_check_constraints = OFF');
  if (virtual.some(({ storage }) => changes.some(({ table }) => storage.includes(table)))) reopenIndexes(connection);
}

/** Rows that swap unique values block each other's updates, so then all go before any of them comes back. */
function writeChanges(connection: Connection, shape: TableShape | undefined, changes: TableChanges): void {
  const { table, columns, rows } = changes;
  if (!shape) throw new Error(`there is no table ${table}`);
  if (columns.join('\0') !== shape.columns.map(({ name }) => name).join('\0')) {
    throw new Error(`the table ${shape.name} has other columns`);
  }
  const isUpdated = updateRows(
    connection,
    shape,
    rows.filter(({ before, after }) => before && after),
  );
  const rest = isUpdated ? rows.filter(({ before, after }) => !before || !after) : rows;
  deleteRows(
    connection,
    shape,
    rest.filter(({ before }) => before).map(({ key }) => key),
  );
  insertRows(connection, shape, rest);
}

/** Sets only the columns that differ, which spares the other indexes. False if some row could not be updated. */
function updateRows(connection: Connection, shape: TableShape, rows: RowChange[]): boolean {
  const changed = shape.columns
    .map((column, at) => ({ ...column, at }))
    .filter(
      ({ generated, at }) => !generated && rows.some(({ before, after }) => !sameJson(before?.[at], after?.[at])),
    );
  if (changed.length === 0) return false;
  const names = [...changed, ...shape.key.terms].map((_, at) => `spotter_term${at}`);
  const settings = changed.map(({ name }, at) => `${quoteIdentifier(name)} = ${names[at]}`);
  const test = matching(
    shape.key,
    names.slice(changed.length).map((name) => `+${name}`),
  );
  let updated = 0;
  for (const { sql, values } of inBatches(
    rows.map(({ key, after }) => changed.map(({ at }) => after?.[at] ?? null).concat(key)),
  )) {
    connection.all(
      `WITH spotter_given(${names}) AS (${sql}) UPDATE OR IGNORE ${shape.quoted} SET ${settings} FROM spotter_given WHERE ${test}`,
      values,
    );
    updated += connection.lastChanged();
  }
  return updated === rows.length;
}

function deleteRows(connection: Connection, shape: TableShape, keys: Cell[][]): void {
  const { terms } = shape.key;
  // For a key of several columns, IN would read the whole table.
  const tests =
    terms.length === 1
      ? keyLists(keys).map(({ sql, values }) => ({ sql: `${orderOf(terms)} IN (${sql})`, values }))
      : keys.map((key) => ({ sql: matching(shape.key, placeholders(key)), values: key }));
  let missing = keys.length;
  for (const { sql, values } of tests) {
    connection.all(`DELETE FROM ${shape.quoted} WHERE ${sql}`, values);
    missing -= connection.lastChanged();
  }
  if (missing !== 0) throw new Error(`the table ${shape.name} lacks ${countedInEnglish(missing, 'row')}`);
}

function insertRows(connection: Connection, shape: TableShape, rows: RowChange[]): void {
  const hasHiddenRowid = shape.hasRowid && shape.rowidColumn === undefined;
  const names = [
    ...(hasHiddenRowid ? shape.key.terms.map(({ sql }) => sql) : []),
    ...shape.columns.filter(({ generated }) => !generated).map(({ name }) => quoteIdentifier(name)),
  ].join();
  const isStored = (_: Cell, at: number): boolean => !shape.columns[at]?.generated;
  function* stored(): Generator<Cell[]> {
    for (const { key, after } of rows) if (after) yield [...(hasHiddenRowid ? key : []), ...after.filter(isStored)];
  }
  // OR FAIL overrides the table's own ON CONFLICT clauses, which would hide a mismatch.
  for (const { sql, values } of inBatches(stored()))
    connection.all(`INSERT OR FAIL INTO ${shape.quoted}(${names}) ${sql}`, values);
}

/**
 * Neither sql.js nor node:sqlite can switch triggers off, and dropping them would change the order in which they fire.
 * So their rows are deleted from the schema table, and inserted again afterwards with the same rowids.
 */
export function withoutTriggers<T>(connection: SqlConnection, tableNames: string[], write: () => T): T {
  const tables = new Set(tableNames.map((table) => table.toLowerCase()));
  const triggers = readSchema(connection).filter(
    ({ type, table }) => type === 'trigger' && tables.has(table.toLowerCase()),
  );
  editSchema(connection, triggers, ({ rowid }) =>
    connection.all('DELETE FROM main.sqlite_schema WHERE rowid = ?', [rowid]),
  );
  const result = write();
  editSchema(connection, triggers, (trigger) => insertSchemaEntry(connection, trigger));
  return result;
}

/** Inserting a row moves its table's AUTOINCREMENT counter, which only the recorded changes may do. */
function keepingSequences(connection: Connection, write: () => void): void {
  const shape = readShape(connection, sequenceTable);
  const rows = shape ? selectRows(connection, shape).map(({ key, values }) => ({ key, after: values })) : [];
  write();
  if (!shape) return;
  connection.exec(`DELETE FROM ${shape.quoted}`);
  insertRows(connection, shape, rows);
}
