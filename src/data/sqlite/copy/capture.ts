import type { Cell, RowChange, TableChanges } from '../../../core/log/rows';
import { isChange, keyIdentity } from '../../merge-changes';
import type { SessionConnection, SqlConnection } from '../connection';
import { isInternal, sequenceTable } from '../schema/schema';
import {
  type KeyedRow,
  matching,
  readAnyShape,
  readShape,
  selectRows,
  type TableShape,
  type UniqueKey,
} from '../schema/table-shape';
import type { VirtualTable } from '../schema/virtual-tables';
import { findRows, rowsWith, selectMany } from './row-sets';
import { StorageLog } from './storage-log';

/** A temporary table that gathers the values that written rows had for one unique key. */
interface KeyLog {
  name: string;
  table: string;
  key: UniqueKey;
  isRowKey: boolean;
}

/** A table as the job left it. */
export interface WrittenTable {
  shape: TableShape;
  /** Its name before the job. */
  formerName: string;
  touchedKeys: Cell[][];
  /** The values that written rows took in other unique keys, at any moment of the job. */
  uniqueValues: { key: UniqueKey; values: Cell[][] }[];
  rows: Iterable<KeyedRow>;
}

/**
 * Notes which rows a transaction writes. All that it creates is temporary and inside that transaction, so the
 * rollback takes it away.
 */
export class Capture {
  private readonly logs: KeyLog[] = [];
  private readonly tables = new Set<string>();
  private readonly formerNames = new Map<string, string>();
  private readonly storage: StorageLog;
  private readonly triggers = new Map<string, string[]>();

  constructor(private readonly connection: SessionConnection) {
    this.storage = new StorageLog(connection);
  }

  /** False when the table's rows cannot be followed. */
  watch(table: string): boolean {
    if (this.triggers.has(table)) return true;
    const shape = readShape(this.connection, table);
    if (!shape || (isInternal(table) && table !== sequenceTable)) return false;
    this.tables.add(table);
    this.triggers.set(table, table === sequenceTable ? [] : this.createTriggers(shape));
    return true;
  }

  /** The same for a virtual table. sql.js, in which FTS3 and FTS4 run, has no sessions. */
  watchVirtual(table: VirtualTable): boolean {
    if (table.isFollowed) this.storage.watch(table);
    return table.isFollowed;
  }

  /** The triggers name columns and indexes, so they are dropped before a change of schema. Their logs stay. */
  unwatchAll(): void {
    this.storage.collect();
    for (const name of [...this.triggers.values()].flat()) this.connection.exec(`DROP TRIGGER IF EXISTS temp.${name}`);
    this.triggers.clear();
  }

  followRename(from: string, to: string): void {
    this.formerNames.set(to, this.formerNames.get(from) ?? from);
    this.formerNames.delete(from);
    if (this.tables.delete(from)) this.tables.add(to);
    for (const log of this.logs) if (log.table === from) log.table = to;
  }

  /** To be called before the transaction ends. */
  readWritten(): WrittenTable[] {
    this.storage.collect();
    const virtual = [...this.storage.keys].flatMap(([formerName, keys]) => {
      const [shape, touchedKeys] = [readAnyShape(this.connection, formerName), distinct([keys])];
      if (!shape) return [];
      return { shape, formerName, touchedKeys, uniqueValues: [], rows: findRows(this.connection, shape, touchedKeys) };
    });
    return [...this.readOrdinary(), ...virtual];
  }

  private readOrdinary(): WrittenTable[] {
    return [...this.tables].flatMap((table) => {
      const shape = readShape(this.connection, table);
      if (!shape) return [];
      const logs = this.logs.filter((log) => log.table === table);
      const read = ({ name, key }: KeyLog): Cell[][] =>
        selectMany(this.connection, logColumns(key), { sql: `FROM temp.${name}`, values: [] });
      const touchedKeys = distinct(logs.filter((log) => log.isRowKey && isSameKey(log.key, shape.key)).map(read));
      if (touchedKeys.length === 0 && table !== sequenceTable) return [];
      const uniqueValues = logs.filter((log) => !log.isRowKey).map((log) => ({ key: log.key, values: read(log) }));
      const formerName = this.formerNames.get(table) ?? table;
      return [{ shape, formerName, touchedKeys, uniqueValues, rows: readTouched(this.connection, shape, touchedKeys) }];
    });
  }

  private createTriggers(shape: TableShape): string[] {
    const keyOf = (row: 'OLD' | 'NEW', key: UniqueKey): string[] => key.terms.map(({ sql }) => `${row}.${sql}`);
    const rowLog = this.createLog(shape, shape.key);
    const noteRow = (row: 'OLD' | 'NEW'): string => `INSERT INTO ${rowLog} VALUES (${keyOf(row, shape.key).join()});`;
    const noteUniqueValues = shape.otherKeys.map((key) => {
      const log = this.createLog(shape, key);
      if (!key.where && key.terms.every(({ isColumn }) => isColumn)) {
        return `INSERT INTO ${log} VALUES (${keyOf('NEW', key).join()});`;
      }
      // Evaluated on the stored row, where each column has its affinity and collation.
      const thisRow = matching({ ...shape.key, where: key.where }, keyOf('NEW', shape.key));
      return `INSERT INTO ${log} SELECT ${key.terms.map(({ sql }) => sql).join()} FROM ${shape.quoted} WHERE ${thisRow};`;
    });
    const noteNew = noteRow('NEW') + noteUniqueValues.join('');
    const [oldKey, newKey] = [keyOf('OLD', shape.key), keyOf('NEW', shape.key)];
    // Only rowids are sure to be the same when they are equal.
    const noteOld = shape.hasRowid
      ? `INSERT INTO ${rowLog} SELECT ${oldKey} WHERE ${oldKey} <> ${newKey};`
      : noteRow('OLD');
    const bodies = { INSERT: noteNew, UPDATE: noteOld + noteNew, DELETE: noteRow('OLD') };
    // Temporary triggers fire ahead of the user's, so RAISE(IGNORE) in one of those cannot skip them.
    return Object.entries(bodies).map(([event, body]) => {
      const name = `${rowLog}_${event}`;
      this.connection.exec(`CREATE TEMP TRIGGER ${name} AFTER ${event} ON ${shape.quoted} BEGIN ${body} END`);
      return name;
    });
  }

  private createLog(shape: TableShape, key: UniqueKey): string {
    const name = `spotter_capture_${this.logs.length}`;
    this.connection.exec(`CREATE TEMP TABLE ${name}(${logColumns(key)})`);
    this.logs.push({ name, table: shape.name, key, isRowKey: key === shape.key });
    return name;
  }
}

/** The net changes, found by reading the same rows from `original`: the data as it was before the job. */
export function compareWith(original: SqlConnection, written: WrittenTable[]): TableChanges[] {
  return written.flatMap((table) => {
    const rows = pairRows(readOriginalRows(original, table), table.rows);
    const columns = table.shape.columns.map(({ name }) => name);
    return rows.length > 0 ? [{ table: table.shape.name, columns, rows }] : [];
  });
}

/** What makes the first rows into the second. A key can match one that is spelt otherwise, and each keeps its spelling. */
export function pairRows(olds: Iterable<KeyedRow>, news: Iterable<KeyedRow>): RowChange[] {
  const changes = new Map<string | number, RowChange>();
  for (const { key, values } of olds) changes.set(keyIdentity(key), { key, before: values });
  for (const { key, values: after } of news) {
    const identity = keyIdentity(key);
    const change = changes.get(identity);
    if (change) change.after = after;
    else changes.set(identity, { key, after });
  }
  return [...changes.values()].filter(isChange);
}

function readOriginalRows(original: SqlConnection, table: WrittenTable): Iterable<KeyedRow> {
  const { shape: newShape, formerName, touchedKeys, uniqueValues } = table;
  // A table that was built under another name and renamed is compared with the one that it replaces.
  const shape = readAnyShape(original, formerName) ?? readShape(original, newShape.name);
  if (!shape || !isSameKey(shape.key, newShape.key)) return [];
  // REPLACE deletes without firing a trigger. But an untouched row that held a unique value which a written row then
  // took can only have been deleted, so looking those values up here finds exactly the rows that were displaced.
  const keyTerms = shape.key.terms.map(({ sql }) => sql);
  const displaced = uniqueValues
    .filter(({ key }) => shape.otherKeys.some((other) => isSameKey(other, key)))
    .flatMap(({ key, values }) => rowsWith(shape, key, values))
    .map((from) => selectMany(original, keyTerms, from));
  const rows = readTouched(original, shape, displaced.length > 0 ? distinct([touchedKeys, ...displaced]) : touchedKeys);
  if (JSON.stringify(shape.columns) === JSON.stringify(newShape.columns)) return rows;
  const positions = matchColumns(shape, newShape);
  return Array.from(rows, ({ key, values }) => ({
    key,
    values: positions.map((position) => values[position] ?? null),
  }));
}

/** For each column after an ALTER TABLE, its position before, or -1. A new name in an old one's place is a rename. */
function matchColumns(before: TableShape, after: TableShape): number[] {
  const oldNames = before.columns.map(({ name }) => name);
  const newNames = after.columns.map(({ name }) => name);
  return newNames.map((name, at) => {
    if (oldNames.includes(name)) return oldNames.indexOf(name);
    return at < oldNames.length && !newNames.includes(oldNames[at] as string) ? at : -1;
  });
}

function readTouched(connection: SqlConnection, shape: TableShape, keys: Cell[][]): Iterable<KeyedRow> {
  return shape.name === sequenceTable ? selectRows(connection, shape) : findRows(connection, shape, keys);
}

function logColumns({ terms }: UniqueKey): string[] {
  return terms.map((_, at) => `term${at}`);
}

function distinct(lists: Cell[][][]): Cell[][] {
  const seen = new Set<string | number>();
  return ([] as Cell[][]).concat(...lists).filter((key) => seen.size < seen.add(keyIdentity(key)).size);
}

function isSameKey(one: UniqueKey, other: UniqueKey): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
