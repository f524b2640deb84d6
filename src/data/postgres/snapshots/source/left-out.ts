import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { quoteIdentifier } from '../../../sql/tokens';
import { isUserSchema } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { quoteLiteral } from '../../values';

/*
 * A copy lacks whatever could reach the outside, and all that is built on it. A relation or function among those gets
 * a stand-in that fails by name, so the rest can be restored and a trigger is never dropped unnoticed.
 */

export interface LeftOut {
  /** The oids of its catalog and of its row there, as pg_restore lists them. */
  key: string;
  /** The entry in whose place its stand-in is made: its own, or its extension's. */
  entry: string;
  /** SQL that may fail, since a type in it can be left out too. */
  standIn?: string;
  /** For a table or sequence: the pattern that keeps pg_dump from reading it. */
  pattern?: string;
}

interface Found {
  key: string;
  extension: string | null;
  cause: string;
  schema: string | null;
  name: string | null;
  relationKind: string | null;
  columns: string;
  routine: string | null;
  signature: string;
}

/** What is left out is followed through pg_depend, but for the parts of a table that a stand-in can serve. */
const query = `
  WITH RECURSIVE gone(class, id, cause) AS (
    SELECT tableoid, oid, 'the extension ' || extname COLLATE "C" FROM pg_extension WHERE extname = ANY ($1)
    UNION SELECT 'pg_class'::regclass, ftrelid, 'the foreign table ' || ftrelid::regclass FROM pg_foreign_table
    UNION SELECT p.tableoid, p.oid, format('the function %s, in the language %s', p.oid::regproc, lanname)
      FROM pg_proc p JOIN pg_language l ON l.oid = prolang JOIN pg_namespace n ON n.oid = pronamespace
      WHERE NOT lanpltrusted AND prokind <> 'a' AND ${isUserSchema}
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype IN ('e', 'i'))
    UNION SELECT CASE WHEN r.oid IS NULL THEN classid ELSE 'pg_class'::regclass END, coalesce(ev_class, objid), cause
      FROM gone JOIN pg_depend ON refclassid = class AND refobjid = id
      LEFT JOIN pg_rewrite r ON classid = r.tableoid AND objid = r.oid AND rulename = '_RETURN')
  SELECT DISTINCT ON (class, id) class || ' ' || id AS key, cause, n.nspname AS schema,
    coalesce(relname, proname) AS name, relkind AS "relationKind",
    (SELECT refclassid || ' ' || refobjid FROM pg_depend WHERE classid = class AND objid = id AND deptype = 'e') AS extension,
    (SELECT coalesce(string_agg(format('NULL::%s AS %I', CASE WHEN ('pg_type'::regclass::oid, atttypid) IN (SELECT class, id FROM gone)
        THEN 'text' ELSE format_type(atttypid, atttypmod) END, attname), ', ' ORDER BY attnum), '')
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
    CASE prokind WHEN 'f' THEN 'FUNCTION' WHEN 'p' THEN 'PROCEDURE' END AS routine,
    format('(%s) %s', pg_get_function_arguments(p.oid), 'RETURNS ' || pg_get_function_result(p.oid) ||
      CASE provolatile WHEN 'i' THEN ' IMMUTABLE' ELSE '' END) AS signature
  FROM gone LEFT JOIN pg_class c ON class = c.tableoid AND id = c.oid LEFT JOIN pg_proc p ON class = p.tableoid AND id = p.oid
    LEFT JOIN pg_namespace n ON n.oid = coalesce(relnamespace, pronamespace)
  WHERE class NOT IN ('pg_trigger'::regclass, 'pg_attrdef'::regclass, 'pg_rewrite'::regclass)
    AND NOT EXISTS (SELECT FROM pg_constraint k WHERE class = k.tableoid AND id = k.oid AND contype <> 'f')
    AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = c.oid AND indisunique)
  ORDER BY class, id, cause`;

/** The session's search path must be empty, so that every type is written with its schema. */
export async function leftOutOf(session: Session, extensions: string[]): Promise<LeftOut[]> {
  const found = await session.objects<Found>(query, [extensions]);
  const table = found.find(({ relationKind, extension }) => !extension && /[rp]/.test(relationKind ?? ''));
  if (table) {
    const needed = table.cause.replace(/^the (?:extension|foreign table|function) |, in the language .*/g, '');
    throw new UserError(
      () =>
        t`The table ${table.schema ?? ''}.${table.name ?? ''} is built on ${needed}, which copies leave out since it could reach the outside. Name a database without that table, or keep to tools that only read.`,
    );
  }
  return found.map((each) => {
    const { key, extension, schema, name, relationKind } = each;
    if (schema === null || name === null) return { key, entry: key };
    const qualified = [schema, name].map(quoteIdentifier).join('.');
    const pattern = /[rpS]/.test(relationKind ?? '') ? qualified : undefined;
    return { key, entry: extension ?? key, pattern, standIn: standInFor(each, quoteIdentifier(schema), qualified) };
  });
}

function standInFor(found: Found, schema: string, qualified: string): string | undefined {
  const message = quoteLiteral(
    `${found.schema}.${found.name} cannot be used here: Spotter's copy of the database leaves out ${found.cause}, which could reach the outside`,
  );
  const failing = (text: string): string =>
    `LANGUAGE plpgsql AS ${quoteLiteral(`BEGIN RAISE feature_not_supported USING MESSAGE = ${text}; END`)}`;
  const inSchema = `CREATE SCHEMA IF NOT EXISTS ${schema};`;
  if (found.routine) return `${inSchema} CREATE ${found.routine} ${qualified}${found.signature} ${failing(message)}`;
  if (!/[rpvmf]/.test(found.relationKind ?? '')) return undefined;
  return `${inSchema} CREATE OR REPLACE FUNCTION ${schema}.spotter_left_out(text) RETURNS boolean ${failing('$1')};
    CREATE VIEW ${qualified} AS SELECT ${found.columns} WHERE ${schema}.spotter_left_out(${message})`;
}
