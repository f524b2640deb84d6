import { sameJson } from '../../../base/json';
import type { Cell, RowChange } from '../../../core/log/rows';
import type { Conflict } from '../../../core/ports/engine';
import { quoteIdentifier } from '../../sql/tokens';
import { findRow, type KeyedRow, matching, selectRows, type TableShape, type UniqueKey } from '../schema/table-shape';
import { identityOf, placeholder, placeholders } from '../values';
import type { LiveConnection } from './live-connection';

/** Enough to narrow a scan, and few enough for SQLite's limit on the depth of an expression. */
const probedColumns = 32;

/** A table of the user's file. Its rows are known by primary key, or by their whole content where they have none. */
export class LiveTable {
  readonly columns: string[];
  /** The rowid is no column, so another program may have taken or renumbered it. */
  readonly hasHiddenRowid: boolean;
  private readonly quotedColumns: string[];
  private readonly primaryKey: UniqueKey | undefined;

  constructor(
    private readonly live: LiveConnection,
    readonly shape: TableShape,
  ) {
    this.columns = shape.columns.map(({ name }) => name);
    this.quotedColumns = this.columns.map(quoteIdentifier);
    const alias = shape.rowidColumn;
    this.hasHiddenRowid = shape.hasRowid && alias === undefined;
    this.primaryKey =
      alias === undefined
        ? shape.primaryIndex
        : { terms: [{ sql: quoteIdentifier(alias), isColumn: true, collation: 'BINARY' }] };
  }

  /** Equal for rows with the same stored values. */
  contentOf(values: Cell[]): string {
    return identityOf(this.stored(values));
  }

  /** SQLite lets a primary key hold NULL, and such a row is as good as keyless. */
  hasKey(values: Cell[]): boolean {
    return this.primaryKey !== undefined && !this.cellsOf(this.primaryKey, values).includes(null);
  }

  /** The row that has the same primary key as `values`. */
  findByKey(values: Cell[]): KeyedRow | undefined {
    return this.primaryKey && this.findHolder(this.primaryKey, values);
  }

  /** A row that holds one of the unique values in `values`. Indexes on expressions are not searched. */
  findByUniqueValue(values: Cell[]): KeyedRow | undefined {
    return this.shape.otherKeys
      .filter(({ terms }) => terms.every(({ isColumn }) => isColumn))
      .map((key) => this.findHolder(key, values))
      .find((row) => row !== undefined);
  }

  /** The rows that equal any of these, by content, in one pass over the table. */
  findByContent(wanted: Cell[][]): Map<string, KeyedRow[]> {
    const found = new Map(wanted.map((values): [string, KeyedRow[]] => [this.contentOf(values), []]));
    if (wanted.length === 0) return found;
    const columns = this.stored(this.columns).slice(0, probedColumns);
    const terms = columns.map((_, at) => `term${at}`).join();
    this.live.exec(`CREATE TEMP TABLE spotter_probe(${terms}, UNIQUE (${terms}))`);
    for (const values of wanted) {
      const cells = this.stored(values).slice(0, probedColumns);
      this.live.all(`INSERT OR IGNORE INTO temp.spotter_probe VALUES (${placeholders(cells).join()})`, cells);
    }
    const tests = columns.map((name, at) => `probe.term${at} IS +candidate.${quoteIdentifier(name)}`).join(' AND ');
    const isProbed = `AS candidate WHERE EXISTS (SELECT 1 FROM temp.spotter_probe AS probe WHERE ${tests})`;
    for (const row of selectRows(this.live, this.shape, isProbed)) found.get(this.contentOf(row.values))?.push(row);
    this.live.exec('DROP TABLE temp.spotter_probe');
    return found;
  }

  isFree(key: Cell[]): boolean {
    return findRow(this.live, this.shape, this.shape.key, key) === undefined;
  }

  delete(key: Cell[]): void {
    this.live.all(`DELETE FROM ${this.shape.quoted} WHERE ${matching(this.shape.key, placeholders(key))}`, key);
  }

  /** Sets only the columns that differ. OR ABORT overrides an ON CONFLICT REPLACE, which would delete another's row. */
  update({ key, values: before }: KeyedRow, after: Cell[]): void {
    const changed = this.stored(
      this.columns.map((name, at) => ({ name, old: before[at] ?? null, cell: after[at] ?? null })),
    ).filter(({ old, cell }) => !sameJson(old, cell));
    if (changed.length === 0) return;
    const assignments = changed.map(({ name, cell }) => `${quoteIdentifier(name)} = ${placeholder(cell)}`).join();
    this.live.all(
      `UPDATE OR ABORT ${this.shape.quoted} SET ${assignments} WHERE ${matching(this.shape.key, placeholders(key))}`,
      [...changed.map(({ cell }) => cell), ...key],
    );
  }

  /** With no `key`, SQLite picks the hidden rowid. */
  insert(values: Cell[], key?: Cell[]): void {
    const rowid = this.hasHiddenRowid && key ? key : [];
    const names = [...rowid.map(() => this.shape.key.terms[0]?.sql), ...this.stored(this.columns).map(quoteIdentifier)];
    const cells = [...rowid, ...this.stored(values)];
    this.live.all(
      `INSERT OR ABORT INTO ${this.shape.quoted}(${names.join()}) VALUES (${placeholders(cells).join()})`,
      cells,
    );
  }

  conflict(reason: string, { before, after }: Omit<RowChange, 'key'>, now?: Cell[]): Conflict {
    const { shape, columns } = this;
    return {
      table: shape.name,
      reason,
      columns,
      ...(before && { found: before }),
      ...(after && { wanted: after }),
      ...(now && { now }),
    };
  }

  private stored<T>(perColumn: T[]): T[] {
    return perColumn.filter((_, at) => !this.shape.columns[at]?.generated);
  }

  private cellsOf(key: UniqueKey, values: Cell[]): Cell[] {
    return key.terms.map(({ sql }) => values[this.quotedColumns.indexOf(sql)] ?? null);
  }

  private findHolder(key: UniqueKey, values: Cell[]): KeyedRow | undefined {
    return findRow(this.live, this.shape, key, this.cellsOf(key, values));
  }
}
