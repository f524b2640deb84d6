import type { TableChanges } from '../../../core/log/rows';
import type { RowQuery } from '../../../core/ports/table-reader';
import { ownRowsOf, type Relation } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { rowText } from '../values';
import type { Readable } from './readable';
import { columnSql, hasOwnOrder, isTable, isText, ownOrder } from './row-sql';
import { matchSql, patternSql, sortableSql } from './search-sql';

interface OrderTerm {
  sql: string;
  direction: string;
}

/** Where a change stands among the listed rows. */
export interface PlacedChange {
  change: number;
  place: number;
  /** It is listed in place of a row that the selection has. The others were deleted, or match by their old values. */
  isInTable: boolean;
}

/** The rows of one table that a search lists, in order, as SQL. */
export class Selection {
  readonly relation: Relation;
  readonly encoding: string;
  readonly pattern: string | undefined;
  private readonly match: string;
  private readonly order: OrderTerm[];

  constructor(readable: Readable, { search, sort }: Pick<RowQuery, 'search' | 'sort'>, isLive: boolean) {
    const { relation, encoding } = readable;
    this.relation = relation;
    this.encoding = encoding;
    this.pattern = search ? patternSql(search, encoding) : undefined;
    this.match = this.pattern ? matchSql(relation.columns, this.pattern) : 'true';
    const sorted = sort ? sortTerms(readable, sort, isLive) : [];
    // Ordering rows that have no key would read them all for each page, so on the user's server they come as stored.
    const hasOrder = relation.key.length > 0 || (isTable(relation) && !isLive);
    const ties = hasOrder ? ownOrder(relation) : sorted.map(() => 'row_number() OVER ()');
    this.order = [...sorted, ...ties.map((sql) => ({ sql, direction: '' }))];
  }

  /** A query for some of the rows. */
  slice(offset: number, limit: number): string {
    const columns = this.relation.columns.map(({ name }) => columnSql(name));
    const order = this.order.map(({ sql, direction }) => `${sql} ${direction}`).join();
    return `SELECT ${columns.join()} ${this.from} ${order && `ORDER BY ${order}`} LIMIT ${limit} OFFSET ${offset}`;
  }

  /** It stops counting at `most`. */
  async count(session: Session, most: number | undefined): Promise<number> {
    const { rows } = await session.query(`SELECT count(*) FROM (SELECT ${this.from} LIMIT ${most ?? 'ALL'}) listed`);
    return Number(rows[0]?.[0]);
  }

  /** The changes that the search lists, in order. They are sorted in among the table's rows, so that only the server compares. */
  async place(session: Session, { rows }: TableChanges, changesOnly: boolean): Promise<PlacedChange[]> {
    const terms = this.order.map(({ sql }, at) => `${sql} AS term${at}`).join();
    const order = this.order.map(({ direction }, at) => `term${at} ${direction}`).join();
    const given = (text: string): string => `unnest(ARRAY[${text}::${this.relation.qualified}]) r`;
    const found = await session.query(
      `SELECT change, rows_before, is_in_table FROM (
        SELECT change, is_in_table, count(*) FILTER (WHERE change IS NULL)
          OVER (ORDER BY ${order}, change ROWS UNBOUNDED PRECEDING) AS rows_before
        FROM (
          SELECT ${terms}, NULL::int8 AS change, true AS is_in_table ${this.from} AND ${!changesOnly}
          UNION ALL
          SELECT ${terms}, g.number - 1, g.after IS NOT NULL AND ${this.match} AND ${!changesOnly}
          FROM unnest($1::text[], $2::text[]) WITH ORDINALITY g(before, after, number), ${given('coalesce(g.after, g.before)')}
          WHERE ${this.match} OR g.before IS NOT NULL AND EXISTS (SELECT FROM ${given('g.before')} WHERE ${this.match})
        ) listed) counted
      WHERE change IS NOT NULL LIMIT ${rows.length}`,
      [
        rows.map(({ before }) => (before ? rowText(before) : null)),
        rows.map(({ after }) => (after ? rowText(after) : null)),
      ],
    );
    let [added, next] = [0, 0];
    return found.rows.map(([change, rowsBefore, inTable]) => {
      // Equal rows of a table with no key have the same rows before them.
      const place = Math.max(Number(rowsBefore) + added, next);
      next = place + 1;
      if (inTable !== 't') added++;
      return { change: Number(change), place, isInTable: inTable === 't' };
    });
  }

  private get from(): string {
    return `FROM ${ownRowsOf(this.relation)} r WHERE ${this.match}`;
  }
}

function sortTerms(
  { relation, encoding, isLarge }: Readable,
  { column: name, descending }: NonNullable<RowQuery['sort']>,
  isLive: boolean,
): OrderTerm[] {
  const column = relation.columns.find((each) => each.name === name);
  if (!column) return [];
  const isPlain = hasOwnOrder(column) || (isLive && isLarge && isText(column));
  // An ordinary index has its NULLs at the other end, and would not be used.
  const nulls = column.notNull ? '' : descending ? 'NULLS LAST' : 'NULLS FIRST';
  return [
    {
      sql: isPlain ? columnSql(name) : sortableSql(column, encoding),
      direction: `${descending ? 'DESC' : 'ASC'} ${nulls}`,
    },
  ];
}
