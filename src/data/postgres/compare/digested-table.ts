import type { Cell } from '../../../core/log/rows';
import { ownRowsOf, type Relation } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { columnSql, ownOrder } from '../reader/row-sql';
import { cellOf, type Text } from '../values';

/** A row's bucket is so many hexadecimal digits of its name, which makes 4,096. */
const bucketDigits = 3;
const batchSize = 10_000;

export interface Side {
  session: Session;
  /** Absent when this database has no such table. */
  relation: Relation | undefined;
}

export interface RowDigest {
  /** Of its key. With no key, it is `row`. */
  name: string;
  row: string;
}

/** One side's rows as digests, which the server works out. A column that it lacks counts as NULL. */
export class DigestedTable {
  private readonly session: Session;
  private readonly relation: Relation | undefined;
  private readonly row: string;
  private readonly name: string;

  constructor(
    { session, relation }: Side,
    private readonly columns: string[],
    key: string[],
  ) {
    this.session = session;
    this.relation = relation;
    this.row = `md5(ROW(${this.valuesSql(columns)})::text)`;
    this.name = key.length > 0 ? `md5(ROW(${this.valuesSql(key)})::text)` : this.row;
  }

  /** By bucket, a text that is the same for the same rows in any order. */
  async bucketSums(): Promise<Map<Text, string>> {
    if (!this.relation) return new Map();
    const { rows } = await this.session.query(`
      SELECT left(${this.name}, ${bucketDigits}), count(*), sum(('x' || left(${this.row}, 16))::bit(64)::int8)
      FROM ${ownRowsOf(this.relation)} r GROUP BY 1`);
    return new Map(rows.map(([bucket = null, ...sums]) => [bucket, sums.join()]));
  }

  /** In the order of their names. */
  async *digestsIn(buckets: Text[]): AsyncGenerator<RowDigest, undefined> {
    if (!this.relation || buckets.length === 0) return;
    await this.session.query(
      `DECLARE digests NO SCROLL CURSOR FOR SELECT ${this.name} COLLATE "C", ${this.row} FROM ${ownRowsOf(this.relation)} r
      WHERE left(${this.name}, ${bucketDigits}) IN (SELECT unnest($1::text[])) ORDER BY 1`,
      [buckets],
    );
    for (let isLast = false; !isLast; ) {
      const { rows } = await this.session.query(`FETCH ${batchSize} FROM digests`);
      for (const [name, row] of rows) yield { name: String(name), row: String(row) };
      isLast = rows.length < batchSize;
    }
  }

  /** By the row's digest, in the table's order. */
  async rowsWith(wanted: RowDigest[]): Promise<Map<string | undefined, Cell[]>> {
    const { relation, columns } = this;
    if (!relation || wanted.length === 0) return new Map();
    const { rows } = await this.session.query(
      `SELECT ${this.row}, ${this.valuesSql(columns)} FROM (
        SELECT DISTINCT ON (${this.name}) r.* FROM ${ownRowsOf(relation)} r WHERE ${this.name} IN (SELECT unnest($1::text[]))) r
      ORDER BY ${ownOrder(relation).join()}`,
      [wanted.map(({ name }) => name)],
    );
    const types = columns.map((name) => relation.columns.find((column) => column.name === name)?.typeOid ?? 0);
    return new Map(
      rows.map(([row, ...values]) => [String(row), types.map((type, at) => cellOf(values[at] ?? null, type))]),
    );
  }

  private valuesSql(names: string[]): string {
    const has = (name: string): boolean | undefined => this.relation?.columns.some((column) => column.name === name);
    return names.map((name) => (has(name) ? columnSql(name) : 'NULL::text')).join();
  }
}
