import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { TableInfo } from '../../../core/ports/table-info';
import { quoteIdentifier } from '../../sql/tokens';
import type { OpenState } from '../branch/states';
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
  const [found] = await session.objects<{ names: string[]; encoding: string; rows: number; role: string }>(
    `SELECT current_user AS role, current_setting('server_encoding') AS encoding,
      ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        AND has_schema_privilege(c.relnamespace, 'USAGE') AND has_column_privilege(c.oid, attnum, 'SELECT')) AS names,
      greatest(c.reltuples, (SELECT sum(reltuples) FROM pg_class WHERE relispartition AND pg_partition_root(oid) = c.oid)) AS rows
    FROM pg_class c WHERE c.oid = $1`,
    [String(whole.oid)],
  );
  const { names = [], encoding = '', rows = 0, role = '' } = found ?? {};
  const columns = whole.columns.filter(({ name }) => names.includes(name));
  if (columns.length === 0 && whole.columns.length > 0) throw new UserError(lacksGrant(role, whole));
  const key = whole.key.every((name) => names.includes(name)) ? whole.key : [];
  return { relation: { ...whole, columns, key }, encoding, isLarge: rows >= manyRows };
}

/** The tables, with the reason beside each one that this role cannot read. */
export async function readableTables({ session, catalog, isLive }: OpenState): Promise<TableInfo[]> {
  const found = await catalog();
  if (!isLive) return found.tables;
  const refused = await session.objects<{ oid: number; role: string }>(
    `SELECT oid::int8, current_user AS role FROM pg_class WHERE oid = ANY ($1::oid[])
      AND NOT (has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(oid, 'SELECT'))`,
    [found.relations.map(({ oid }) => String(oid))],
  );
  const reasons = new Map(
    refused.flatMap(({ oid, role }) => {
      const relation = found.withOid(oid);
      return relation ? [[relation.name, lacksGrant(role, relation)] as const] : [];
    }),
  );
  return found.tables.map((table) => {
    const reason = reasons.get(table.name);
    return reason && !table.unusable ? { ...table, unusable: { cannot: 'read', reason } } : table;
  });
}

function lacksGrant(role: string, { name, qualified }: Relation): string {
  const grant = `GRANT SELECT ON ${qualified} TO ${quoteIdentifier(role)}`;
  return t`The role ${role} may not read ${name}. It needs USAGE on the schema, and: ${grant}`;
}
