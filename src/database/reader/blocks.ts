import type { Cell, RowChange } from '../../core/rows';
import { quoteIdentifier } from '../../core/sql-text';
import type { Connection } from '../connection';
import { placeholder } from '../values';
import type { RowSource } from './row-source';

const mostRows = 2048;
const blockBytes = 4e6;
/** SQLite's functions take at most 1,000 arguments. */
const mostArguments = 500;

/** The rows from one key up to another. A block whose rows change is replaced, so what was read of one stays true. */
export interface Block {
  from?: Cell[];
  until?: Cell[];
  count: number;
}

/** A table in blocks of neighbouring rows, each of which is read in one short query. */
export class Blocks {
  all: Block[] = [];
  private readonly order: string;

  constructor(
    private readonly connection: Connection,
    readonly source: RowSource,
  ) {
    this.order = source.key.map(({ sql, collation }) => `${sql} COLLATE ${quoteIdentifier(collation)}`).join();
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
    this.all = this.all.map((block) => {
      if (!touched.has(block)) return block;
      const [where, keys] = this.range(block);
      const [row] = this.connection.all<[number]>(`SELECT count(*) FROM ${this.source.quoted} WHERE ${where}`, keys);
      return { ...block, count: row?.[0] ?? 0 };
    });
  }

  /** The blocks that hold these changes. From now on they are the ones that `slotsOf` places. */
  mark(changes: RowChange[]): Set<Block> {
    return this.holding(changes, 'spotter_marked');
  }

  /** For each row of a block, the deleted ones included: the index of its change, or null. */
  slotsOf(block: Block): (number | null)[] {
    const [marked, own] = [this.markColumns(), this.keyColumns()];
    const [where, keys] = this.range(block);
    // Without the plus, the column's affinity would keep the index from being used.
    const isSame = marked.map((column, at) => `m.${column} = +t.${own[at]}`).join(' AND ');
    const live = `SELECT ${own.map((column) => `t.${column}`).join()},
      (SELECT change FROM temp.spotter_marked m WHERE ${isSame} AND NOT deleted) FROM ${this.source.quoted} t WHERE ${where}`;
    const deleted = `SELECT ${marked.join()}, change FROM temp.spotter_marked WHERE deleted AND ${this.range(block, marked)[0]}`;
    const order = this.source.key.map(({ collation }, at) => `${at + 1} COLLATE ${quoteIdentifier(collation)}`);
    return this.json(
      `WITH spotter_slots(${marked.join()}, change) AS (${live} UNION ALL ${deleted} ORDER BY ${order.join()})
      SELECT json_group_array(change) FROM spotter_slots`,
      [...keys, ...keys],
    );
  }

  /** Each row's texts and numbers, a line for each. A search is one line, and so never matches across two values. */
  textsOf(block: Block): string[] {
    const values = this.source.columns.map((column) => `iif(typeof(${column}) = 'blob', NULL, ${column})`);
    const joined = (parts: string[]): string => `concat_ws(char(10), ${parts.join()})`;
    const groups: string[] = [];
    while (values.length > 0) groups.push(joined(values.splice(0, mostArguments)));
    return this.valuesOf(block, groups.length > 1 ? joined(groups) : groups.join());
  }

  cellsOf(block: Block, column: number): Cell[] {
    const name = this.source.columns[column];
    const isInexact = `CASE typeof(${name}) WHEN 'blob' THEN 1 WHEN 'integer' THEN
      ${name} NOT BETWEEN ${Number.MIN_SAFE_INTEGER} AND ${Number.MAX_SAFE_INTEGER} END`;
    // JSON is several times as fast as reading row by row, which is left for the values that it cannot hold.
    const values = this.valuesOf<Cell>(block, `iif(${isInexact}, char(0), ${name})`);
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

  private rowIn(block: Omit<Block, 'count'>, skipped: number, columns: string): Cell[] | undefined {
    const [sql, keys] = this.select(block, columns);
    return this.connection.all(`${sql} LIMIT 1 OFFSET ?`, [...keys, skipped])[0];
  }

  private valuesOf<T>(block: Block, expression: string): T[] {
    const [sql, keys] = this.select(block, `${expression} AS value`);
    return this.json(`SELECT json_group_array(value) FROM (${sql})`, keys);
  }

  private json<T>(sql: string, values: Cell[]): T[] {
    const [row] = this.connection.all<[string | { text: string }]>(sql, values);
    const [json = '[]'] = row ?? [];
    return JSON.parse(typeof json === 'string' ? json : Buffer.from(json.text, 'base64').toString());
  }

  private select(block: Omit<Block, 'count'>, columns: string): [string, Cell[]] {
    const [where, keys] = this.range(block);
    return [`SELECT ${columns} FROM ${this.source.quoted} WHERE ${where} ORDER BY ${this.order}`, keys];
  }

  private range({ from, until }: Omit<Block, 'count'>, columns = this.keyColumns()): [string, Cell[]] {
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
      CREATE TEMP TABLE ${table}(${declared.join()}, change, deleted, PRIMARY KEY (${columns.join()}, change)) WITHOUT ROWID;
      BEGIN`);
    for (const [change, { key, after }] of rows.entries()) {
      const values = [...key, change, Number(!after)];
      this.connection.all(
        `INSERT INTO temp.${table} VALUES (${values.map((cell) => placeholder(cell)).join()})`,
        values,
      );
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
