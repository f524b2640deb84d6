import type { Relation } from '../catalog/catalog';
import type { Session } from '../connection/session';

/** From so many rows on, sorting a table on the user's server is left to the column's own order, which an index can serve. */
const manyRows = 100_000;

/** A table as far as this role may read it. */
export interface Readable {
  relation: Relation;
  encoding: string;
  isLarge: boolean;
}

export async function readableOf(session: Session, whole: Relation): Promise<Readable> {
  const [found] = await session.objects<{ names: string[]; encoding: string; rows: number }>(
    `SELECT current_setting('server_encoding') AS encoding,
      ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(c.oid, attnum, 'SELECT')) AS names,
      greatest(c.reltuples, (SELECT sum(reltuples) FROM pg_class WHERE relispartition AND pg_partition_root(oid) = c.oid)) AS rows
    FROM pg_class c WHERE c.oid = $1`,
    [String(whole.oid)],
  );
  const { names = [], encoding = '', rows = 0 } = found ?? {};
  const columns = whole.columns.filter(({ name }) => names.includes(name));
  const key = whole.key.every((name) => names.includes(name)) ? whole.key : [];
  return { relation: { ...whole, columns, key }, encoding, isLarge: rows >= manyRows };
}
