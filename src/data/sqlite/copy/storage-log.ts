import type { Cell } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { SessionConnection } from '../connection';
import { flushIndexes, type VirtualTable } from '../schema/virtual-tables';
import { type Bindable, cellOf } from '../values';

/**
 * Notes which rows of virtual tables, and of their storage, a transaction writes. A virtual table can have no trigger,
 * and one on its storage makes FTS5 flush from within a flush. So SQLite's session extension does the noting.
 */
export class StorageLog {
  /** By table. A key can be there twice. */
  readonly keys = new Map<string, Cell[][]>();
  private readonly watched = new Map<string, { table: VirtualTable; changesets: (() => Uint8Array)[] }>();

  constructor(private readonly connection: SessionConnection) {}

  watch(table: VirtualTable): void {
    if (this.watched.has(table.name)) return;
    this.watched.set(table.name, {
      table,
      changesets: table.storage.map((name) => this.connection.startSession(name)),
    });
  }

  /** Stops watching, and adds what was written to `keys`. */
  collect(): void {
    if (this.watched.size > 0) flushIndexes(this.connection);
    for (const { table, changesets } of this.watched.values()) {
      const written = changesets.map((changeset) => keysIn(changeset()));
      const keysOf = (name: string | undefined): Cell[][] => written[table.storage.indexOf(name ?? '')] ?? [];
      for (const name of table.storage) this.add(name, keysOf(name));
      this.add(table.name, keysOf(table.rowTable));
      // A box that moves within its node changes only the node.
      const nodes = keysOf(`${table.name}_node`).join();
      const inNodes = `SELECT rowid FROM main.${quoteIdentifier(table.rowTable ?? '')} WHERE nodeno IN (${nodes})`;
      if (nodes) this.add(table.name, this.connection.all(inNodes));
    }
    this.watched.clear();
  }

  private add(table: string, keys: Cell[][]): void {
    if (keys.length > 0) this.keys.set(table, keys.concat(this.keys.get(table) ?? []));
  }
}

const [update, integer, real, text, blob] = [23, 1, 2, 3, 4];

/** The primary keys in a changeset of one table. sqlite3session.c describes the format. */
function keysIn(changeset: Uint8Array): Cell[][] {
  const bytes = Buffer.from(changeset.buffer, changeset.byteOffset, changeset.length);
  if (bytes.length === 0) return [];
  let at = 1;
  const take = (length: number): Buffer => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  const varint = (): number => {
    let value = 0;
    do value = value * 128 + (bytes.readUInt8(at) & 127);
    while (bytes.readUInt8(at++) > 127);
    return value;
  };
  const value = (): Bindable => {
    const type = bytes.readUInt8(at++);
    if (type === integer) return take(8).readBigInt64BE();
    if (type === real) return take(8).readDoubleBE();
    if (type === text) return take(varint()).toString();
    return type === blob ? take(varint()) : null;
  };
  const isKey = [...take(varint())];
  at = bytes.indexOf(0, at) + 1;
  const keys: Cell[][] = [];
  while (at < bytes.length) {
    const [operation] = take(2);
    keys.push(isKey.map(value).flatMap((each, column) => (isKey[column] ? [cellOf(each)] : [])));
    if (operation === update) isKey.forEach(value);
  }
  return keys;
}
