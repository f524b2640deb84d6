import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { ownSchema } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { notAllowed, reasons } from './statement-rules';

/*
 * A function or a DO block can do what a statement may not. The server counts the rows that a transaction writes in
 * each table, its own catalogs among them, so the counts before and after a statement show what it did.
 */

export interface Audit {
  /** Rows written to the user's tables, whether or not they were kept. */
  written: number;
  schema: number;
  classes: number;
  largeObjects: number;
  own: number;
  prepared: number;
  settings: string;
  /** Rows in a copy's log: all, and those that no trigger or cascade wrote. */
  logged: number;
  direct: number;
}

const firstUserOid = 16384;
const isLargeObjects = "relname ^@ 'pg_largeobject'";
const sum = (of: string, where: string): string => `coalesce(sum(${of}) FILTER (WHERE ${where}), 0)`;
const fixedSettings =
  `session_replication_role role search_path statement_timeout client_encoding DateStyle IntervalStyle
  extra_float_digits bytea_output standard_conforming_strings`.split(/\s+/);

const auditQuery = (log: string): string => `
  SELECT ${sum('added + changed', 'NOT is_system AND NOT is_own')} AS written,
    ${sum(`added + CASE relname WHEN 'pg_class' THEN 0 ELSE changed END`, `is_system AND relname !~ '^pg_(statistic|largeobject)'`)} AS schema,
    ${sum('changed', "is_system AND relname = 'pg_class'")} AS classes,
    ${sum('added + changed', `is_system AND ${isLargeObjects}`)} AS "largeObjects",
    ${sum(`changed + CASE relname WHEN 'log' THEN 0 ELSE added END`, 'is_own')} AS own,
    (SELECT count(*) FROM pg_catalog.pg_prepared_statement() WHERE from_sql) AS prepared,
    concat_ws(chr(10), ${fixedSettings.map((name) => `current_setting('${name}')`)}) AS settings,
    (SELECT count(*) FROM ${log}) AS logged, (SELECT count(*) FROM ${log} WHERE cause <> 'effect') AS direct
  FROM (
    SELECT relname, oid < ${firstUserOid} AS is_system,
      relnamespace IS NOT DISTINCT FROM to_regnamespace('${ownSchema}')::oid AS is_own,
      pg_stat_get_xact_tuples_inserted(oid) AS added,
      pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid) AS changed
    FROM pg_catalog.pg_class WHERE relkind = 'r' OFFSET 0) counts`;

export async function takeAudit(session: Session, isLogged: boolean): Promise<Audit> {
  const log = isLogged ? `${ownSchema}.log` : `(SELECT '' AS cause WHERE false) no_log`;
  return (await session.objects<Audit>(auditQuery(log)))[0] as Audit;
}

/** Refuses what a statement did that cannot be rewound. It gives the number of rows that the statement wrote. */
export async function reviewAudit(session: Session, before: Audit, isLogged: boolean): Promise<number> {
  const after = await takeAudit(session, isLogged);
  const grew = (count: Exclude<keyof Audit, 'settings'>): number => after[count] - before[count];
  const holds = async (query: string): Promise<boolean> => (await session.query(query)).rows.length > 0;
  if (grew('prepared') > 0) {
    // A rollback would leave it on the connection.
    await session.batch('DEALLOCATE ALL');
    throw notAllowed('PREPARE', reasons.session);
  }
  if (grew('largeObjects') > 0) throw notAllowed('lo_…()', reasons.largeObject);
  if (grew('schema') > 0 || (grew('classes') > 0 && !(await holds(hasTruncated)))) {
    if (await holds(lockedExclusively("relkind = 'm'"))) throw notAllowed('REFRESH MATERIALIZED VIEW', reasons.refresh);
    if (await holds(lockedExclusively("relpersistence = 't'"))) throw notAllowed('CREATE TEMP', reasons.temporary);
    throw new UserError(() => t`A function or DO block changed the schema, which is not allowed: ${reasons.schema()}`);
  }
  if (grew('own') > 0 || grew('logged') < 0) throw notAllowed(ownSchema, reasons.unlogged);
  const [was, now] = [before, after].map(({ settings }) => settings.split('\n'));
  const setting = fixedSettings.find((_, at) => was?.[at] !== now?.[at]);
  if (setting) throw notAllowed(setting, setting === fixedSettings[0] ? reasons.unlogged : reasons.setting);
  // A write that a function undid after an error is counted too, so the gap alone proves nothing.
  if (isLogged && grew('written') > grew('logged') && (await holds(canSilenceTriggers)))
    throw notAllowed('session_replication_role', reasons.unlogged);
  return Math.max(grew(isLogged ? 'direct' : 'written'), 0);
}

const ownLocks = 'pg_catalog.pg_locks JOIN pg_catalog.pg_class ON oid = relation WHERE pid = pg_backend_pid()';

/** TRUNCATE, which the log does hold, also updates pg_class. It alone takes both of these locks. */
const hasTruncated = `SELECT FROM ${ownLocks} AND relkind = 'r' AND mode IN ('ShareLock', 'AccessExclusiveLock')
  GROUP BY oid HAVING count(*) = 2`;

function lockedExclusively(condition: string): string {
  return `SELECT FROM ${ownLocks} AND mode IN ('ExclusiveLock', 'AccessExclusiveLock') AND ${condition}`;
}

const canSilenceTriggers = `SELECT FROM pg_catalog.pg_proc WHERE oid >= ${firstUserOid}
  AND pronamespace <> '${ownSchema}'::regnamespace AND concat(prosrc, proconfig) ~* 'session_replication_role'`;
