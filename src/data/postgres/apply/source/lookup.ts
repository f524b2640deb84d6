import type { Cell } from '../../../../core/log/rows';
import { quoteIdentifier } from '../../../sql/tokens';
import { ownRowsOf, type Relation } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { cellOf, rowText, type Text, textOf } from '../../values';
import { keyOf } from './tables';

/** A row's transaction as `pg_xact_status` takes it. Ages count from this transaction's own id. */
const writer = '(pg_current_xact_id()::text::int8 - age(kept.xmin))::text::xid8';

/**
 * A row that can be seen although its transaction has not ended is this transaction's. The innermost savepoint holds
 * the youngest lock on an id. The lower bound keeps out frozen rows, whose ids have wrapped around.
 */
const isWrittenHere = `CASE
  WHEN age(kept.xmin) NOT BETWEEN -1000000 AND (
    SELECT min(age(transactionid)) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'transactionid') THEN false
  WHEN ${writer} >= pg_snapshot_xmax(pg_current_snapshot()) THEN true
  ELSE pg_xact_status(${writer}) = 'in progress' END`;

interface Options {
  /** Until the transaction ends. */
  lock?: 'SHARE' | 'NO KEY UPDATE';
  /** Only rows that were written since the open savepoint. */
  written?: boolean;
}

/** Reads rows as a copy's log has them, in the session's open transaction. */
export class Lookup {
  constructor(private readonly session: Session) {}

  /** For each of the rows, those that have its key. With no key, they are the rows that equal it. */
  byKey(relation: Relation, rows: Cell[][], options?: Options): Promise<Cell[][][]> {
    const keys = rows.map((cells) => keyOf(relation, cells));
    if (relation.key.length > 0) return this.byColumns(relation, relation.key, keys, options);
    // As text, since not every type has an equality.
    const join = `unnest($1::text[]) WITH ORDINALITY given(text, place)
      ON ROW(kept.*)::text = given.text::${relation.qualified}::text`;
    return this.match(relation, rows.length, join, [rows.map(rowText)], options);
  }

  /** For each list of values, the rows that have them in these columns. */
  byColumns(relation: Relation, names: string[], values: Cell[][], options?: Options): Promise<Cell[][][]> {
    const typeOf = (name: string): string | undefined => relation.columns.find((each) => each.name === name)?.type;
    const join = `ROWS FROM (${names.map((_, at) => `unnest($${at + 1}::text[])`)})
      WITH ORDINALITY given(${names.map((_, at) => `value${at}`)}, place)
      ON ${names.map((name, at) => `kept.${quoteIdentifier(name)} = given.value${at}::${typeOf(name)}`).join(' AND ')}`;
    const lists = names.map((_, at) => values.map((cells) => textOf(cells[at] ?? null)));
    return this.match(relation, values.length, join, lists, options);
  }

  /** `places` are ctids in the table, or the partition of it, that has this oid. */
  async byPlace(relation: Relation, oid: number, places: string[]): Promise<Cell[][]> {
    const query = `SELECT kept.* FROM ${ownRowsOf(relation)} kept WHERE tableoid = ${oid} AND ctid = ANY ($1::tid[])`;
    return (await this.read(query, [places])).map((row) => cellsOf(relation, row));
  }

  /** Rows written since the open savepoint. A table's last pages mostly hold all `amount`, which spares a scan. */
  async written(relation: Relation, amount: number, isWanted = (_cells: Cell[]) => true): Promise<Cell[][]> {
    const find = async (condition: string): Promise<Cell[][]> => {
      const rows = await this.read(
        `SELECT kept.* FROM ${ownRowsOf(relation)} kept WHERE ${isWrittenHere} ${condition}`,
      );
      return rows.map((row) => cellsOf(relation, row)).filter(isWanted);
    };
    const near = await find(`AND kept.ctid >= (SELECT format('(%s,0)',
      greatest(0, pg_relation_size(${relation.oid}) / current_setting('block_size')::int - ${amount + 32}))::tid)`);
    return near.length >= amount ? near : find('');
  }

  private async match(
    relation: Relation,
    amount: number,
    join: string,
    values: Text[][],
    { lock, written }: Options = {},
  ): Promise<Cell[][][]> {
    const found = Array.from({ length: amount }, (): Cell[][] => []);
    if (amount === 0) return found;
    const query = `SELECT given.place, kept.* FROM ${ownRowsOf(relation)} kept JOIN ${join}
      ${written ? `WHERE ${isWrittenHere}` : ''} ${lock ? `FOR ${lock} OF kept` : ''}`;
    for (const [place, ...row] of await this.read(query, values))
      found[Number(place) - 1]?.push(cellsOf(relation, row));
    return found;
  }

  /** The log's times are in UTC, while the user's SQL and triggers run in the database's own zone. */
  private async read(query: string, values?: Text[][]): Promise<Text[][]> {
    const [zone] = await this.session.batch("SHOW TimeZone; SET LOCAL TimeZone = 'UTC'");
    const { rows } = await this.session.query(query, values);
    await this.session.query("SELECT set_config('TimeZone', $1, true)", zone?.rows[0]);
    return rows;
  }
}

function cellsOf({ columns }: Relation, row: Text[]): Cell[] {
  return columns.map(({ typeOid }, at) => cellOf(row[at] ?? null, typeOid));
}
