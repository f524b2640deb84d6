import { t } from '../../../../base/l10n';
import type { Inspection } from '../../../../core/ports/engine';
import { isUserSchema } from '../../catalog/catalog';
import type { Session } from '../../connection/session';

interface Role {
  name: string;
  isSuperuser: boolean;
  canWrite: boolean;
  schemas: string | null;
}

const roleQuery = `
  SELECT current_user AS name, (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) AS "isSuperuser",
    NOT pg_is_in_recovery() AND bool_or(CASE relkind WHEN 'S' THEN has_sequence_privilege(c.oid, 'USAGE, UPDATE')
      ELSE has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE') END) AS "canWrite",
    string_agg(DISTINCT quote_ident(nspname), ', ') AS schemas
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'f', 'S') AND ${isUserSchema}`;

/** Spotter guards the model's SQL, but only the server's own grants are a guarantee. */
export async function roleWarnings(session: Session): Promise<NonNullable<Inspection['warnings']>> {
  const [role] = await session.objects<Role>(roleQuery);
  if (!role?.isSuperuser && !role?.canWrite) return [];
  const schemas = role.schemas ?? 'public';
  const risk = role.isSuperuser
    ? t`The model's own SQL runs as ${role.name}, a superuser.`
    : t`The model's own SQL runs as ${role.name}, a role that can write.`;
  const sql = [
    "CREATE ROLE spotter_reader LOGIN PASSWORD '…';",
    `GRANT USAGE ON SCHEMA ${schemas} TO spotter_reader;`,
    ...['TABLES', 'SEQUENCES'].map((kind) => `GRANT SELECT ON ALL ${kind} IN SCHEMA ${schemas} TO spotter_reader;`),
  ].join(' ');
  const remedy = t`Spotter lets it only read, but only a role with SELECT alone guarantees that. To make one: ${sql}`;
  return [{ message: `${risk} ${remedy}`, onlyFor: 'query' }];
}
