import type { Cell, RowChange } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { Connection } from '../connection';
import { orderOf } from '../schema/table-shape';
import { placeholder, placeholders } from '../values';
import { BlockText, rowBreak } from './block-text';
import type { RowSource } from './row-source';

const mostRows = 2048;
const blockBytes = 4e6;
/** SQLite's functions take at most 1,000 arguments. */
const mostArguments = 500;

/** The rows from one key up to another. */
interface Range {
  from?: Cell[];
  until?: Cell[];
}

/** A block whose rows change is replaced, so what was read of one stays true. */
export interface Block extends Range {
  count: number;
}

/** The index of a change, and how many of its block's rows come before it. */
export interface PlacedChange {
  change: number;
  row: number;
}

/** A table in blocks of neighbouring rows, each of which is read in one short query. */
export class Blocks {
  all: Block[] = [];
  private readonly order: string;
  private readonly encoding: Cell | undefined;

  constructor(
    private readonly connection: Connection,
    readonly source: RowSource,
  ) {
    this.order = orderOf(source.key);
    this.encoding = connection.encoding;
    const total = connection.number(`SELECT count(*) FROM ${source.quoted}`);
    const bytes = connection.number('PRAGMA page_count') * connection.number('PRAGMA page_size');
    const count = Math.max(Math.min(Math.floor((blockBytes * total) / bytes), mostRows), 16);
    for (let from: Cell[] | undefined, left = total; ; left -= count) {
      const until = left > count ? this.rowIn({ from }, count, this.keyColumns().join()) : undefined;
      this.all.push({ from, until, count: until ? count : left });
      if (!until) break;
      from = until;
    }
  }

  /** Replaces the blocks that hold these rows. */
  renew(rows: RowChange[]): void {
    const touched = this.holding(rows, 'spotter_replayed');
    this.all = this.all.map((block) => (touched.has(block) ? { ...block, count: this.count(block) } : block));
  }

  /** The blocks that hold these changes. From now on they are the ones that `changesIn` places. */
  mark(changes: RowChange[]): Set<Block> {
    return this.holding(changes, 'spotter_marked');
  }

  /** In the order of their keys. */
  changesIn(block: Block): PlacedChange[] {
    const columns = this.markColumns();
    const [where, keys] = this.range(block, columns);
    const sql = `SELECT change, ${columns.join()} FROM temp.spotter_marked WHERE ${where} ORDER BY ${columns.join()}, stays`;
    let [from, row] = [block.from, 0];
    return this.connection.all<[number, ...Cell[]]>(sql, keys).map(([change, ...until]) => {
      row += this.count({ from, until });
      from = until;
      return { change, row };
    });
  }

  textOf(block: Block): BlockText {
    const { columns, isForBytes } = this.source;
    // Testing every value's type would take half as long again.
    const values = columns.map((name, at) => (isForBytes[at] ? `iif(typeof(${name}) = 'blob', NULL, ${name})` : name));
    const joined = (parts: string[]): string => `concat_ws(char(10), ${parts.join()})`;
    const groups: string[] = [];
    while (values.length > 0) groups.push(joined(values.splice(0, mostArguments)));
    const row = groups.length > 1 ? joined(groups) : groups.join();
    const read = (each: string): BlockText =>
      new BlockText(this.gather(block, each, `group_concat(value, '${rowBreak}')`));
    const text = read(row);
    // Some value contains the row separator.
    return text.rowCount > block.count ? read(`replace(${row}, char(13), char(10))`) : text;
  }

  cellsOf(block: Block, column: number): Cell[] {
    const name = this.source.columns[column];
    const isInexact = `CASE typeof(${name}) WHEN 'blob' THEN 1 WHEN 'integer' THEN
      ${name} NOT BETWEEN ${Number.MIN_SAFE_INTEGER} AND ${Number.MAX_SAFE_INTEGER} END`;
    // JSON is several times as fast as reading row by row, which is left for the values that it cannot hold.
    const values: Cell[] = JSON.parse(
      this.gather(block, `iif(${isInexact}, char(0), ${name})`, 'json_group_array(value)'),
    );
    if (!values.includes('\0')) return values;
    return this.connection.all(...this.select(block, `${name}`)).map(([cell = null]) => cell);
  }

  /** The row at a place in the order of keys. */
  row(place: number): Cell[] | undefined {
    let skipped = place;
    for (const block of this.all) {
      if (skipped < block.count) return this.rowIn(block, skipped, '*');
      skipped -= block.count;
    }
    return undefined;
  }

  private rowIn(block: Range, skipped: number, columns: string): Cell[] | undefined {
    const [sql, keys] = this.select(block, columns);
    return this.connection.all(`${sql} LIMIT 1 OFFSET ?`, [...keys, skipped])[0];
  }

  /** The text that an aggregate makes of each row's `value`. */
  private gather(block: Block, value: string, aggregate: string): string {
    const [sql, keys] = this.select(block, `${value} AS value`);
    const bytes = this.connection.bytes(`SELECT CAST(${aggregate} AS BLOB) FROM (${sql})`, keys);
    if (this.encoding === 'UTF-8') return bytes.toString();
    return (this.encoding === 'UTF-16be' ? bytes.swap16() : bytes).toString('utf16le');
  }

  private count(range: Range): number {
    const [where, keys] = this.range(range);
    return Number(this.connection.all(`SELECT count(*) FROM ${this.source.quoted} WHERE ${where}`, keys)[0]?.[0]);
  }

  private select(block: Range, columns: string): [string, Cell[]] {
    const [where, keys] = this.range(block);
    return [`SELECT ${columns} FROM ${this.source.quoted} WHERE ${where} ORDER BY ${this.order}`, keys];
  }

  private range({ from, until }: Range, columns = this.keyColumns()): [string, Cell[]] {
    const test = (operator: string, key: Cell[] | undefined): string => {
      if (!key) return '1';
      const values = this.source.key.map(
        ({ collation }, at) => `${placeholder(key[at] ?? null)} COLLATE ${quoteIdentifier(collation)}`,
      );
      return `(${columns.join()}) ${operator} (${values.join()})`;
    };
    return [`${test('>=', from)} AND ${test('<', until)}`, [...(from ?? []), ...(until ?? [])]];
  }

  /** The keys go into a table, so that only SQLite ever compares them. */
  private holding(rows: RowChange[], table: string): Set<Block> {
    const columns = this.markColumns();
    const declared = this.source.key.map(({ collation }, at) => `${columns[at]} COLLATE ${quoteIdentifier(collation)}`);
    this.connection.exec(`
      DROP TABLE IF EXISTS temp.${table};
      CREATE TEMP TABLE ${table}(${declared.join()}, stays, change, PRIMARY KEY (${columns.join()}, stays, change)) WITHOUT ROWID;
      BEGIN`);
    for (const [change, { key, after }] of rows.entries()) {
      const values = [...key, Number(after !== undefined), change];
      this.connection.all(`INSERT INTO temp.${table} VALUES (${placeholders(values).join()})`, values);
    }
    this.connection.exec('COMMIT');
    const isHolding = (block: Block): boolean => {
      const [where, keys] = this.range(block, columns);
      return this.connection.all(`SELECT 1 FROM temp.${table} WHERE ${where} LIMIT 1`, keys).length > 0;
    };
    return new Set(rows.length > 0 ? this.all.filter(isHolding) : []);
  }

  private keyColumns(): string[] {
    return this.source.key.map(({ sql }) => sql);
  }

  private markColumns(): string[] {
    return this.source.key.map((_, at) => `k${at}`);
  }
}
