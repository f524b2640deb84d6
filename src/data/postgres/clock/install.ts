import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { lockKeys } from '../advisory-locks';
import { isUserSchema, ownSchema } from '../catalog/catalog';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { clockFunctions } from './functions';
import { withHeldClock } from './rewrite';

/** Made last, so that an installation which was cut short is taken up again. It goes when a script is run on a clone. */
const mark = `${ownSchema}.has_clock`;

/** A part of the schema that can name the clock. `head`, `sql` and `tail` together define it again. */
interface Definition {
  name: string;
  head: string;
  sql: string;
  tail: string;
}

const ofTable = (oid: string): string => `JOIN pg_class c ON c.oid = ${oid}`;

const definitionsQuery = `
  SELECT pg_describe_object(class, object, 0) AS name, head, sql, tail FROM (
    SELECT 'pg_attrdef'::regclass, d.oid, relnamespace,
      format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT ', adrelid::regclass, attname), pg_get_expr(adbin, adrelid), ''
    FROM pg_attrdef d ${ofTable('adrelid')} JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE attgenerated = ''
    UNION ALL SELECT 'pg_type'::regclass, oid, typnamespace,
      format('ALTER DOMAIN %s SET DEFAULT ', oid::regtype), pg_get_expr(typdefaultbin, 0), ''
    FROM pg_type WHERE typtype = 'd' AND typdefaultbin IS NOT NULL
    UNION ALL SELECT 'pg_constraint'::regclass, oid, connamespace,
      format('ALTER %1$s DROP CONSTRAINT %2$I; ALTER %1$s ADD CONSTRAINT %2$I ',
        CASE conrelid WHEN 0 THEN 'DOMAIN ' || contypid::regtype ELSE 'TABLE ' || conrelid::regclass END, conname),
      pg_get_constraintdef(oid), ''
    FROM pg_constraint WHERE contype = 'c' AND coninhcount = 0
    UNION ALL SELECT 'pg_proc'::regclass, p.oid, pronamespace, '', pg_get_functiondef(p.oid), ''
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE lanname IN ('sql', 'plpgsql') AND prokind IN ('f', 'p') AND pronamespace <> 'pg_catalog'::regnamespace
    UNION ALL SELECT 'pg_class'::regclass, oid, relnamespace,
      format('CREATE OR REPLACE VIEW %s %s AS ', oid::regclass, 'WITH (' || array_to_string(reloptions, ',') || ')'),
      pg_get_viewdef(oid), ''
    FROM pg_class WHERE relkind = 'v' AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
    UNION ALL SELECT 'pg_rewrite'::regclass, r.oid, relnamespace, 'CREATE OR REPLACE', substr(pg_get_ruledef(r.oid), 7), ''
    FROM pg_rewrite r ${ofTable('ev_class')} WHERE ev_type <> '1' AND ev_enabled <> 'D'
    UNION ALL SELECT 'pg_trigger'::regclass, g.oid, relnamespace,
      format('DROP TRIGGER %I ON %s; ', tgname, tgrelid::regclass), pg_get_triggerdef(g.oid), ''
    FROM pg_trigger g ${ofTable('tgrelid')} WHERE tgqual IS NOT NULL AND tgparentid = 0 AND tgenabled <> 'D'
    UNION ALL SELECT 'pg_policy'::regclass, p.oid, relnamespace,
      format('ALTER POLICY %I ON %s %s (', polname, polrelid::regclass, clause), pg_get_expr(rule, polrelid), ')'
    FROM pg_policy p ${ofTable('polrelid')}, LATERAL (VALUES ('USING', polqual), ('WITH CHECK', polwithcheck)) given(clause, rule)
    WHERE rule IS NOT NULL
  ) parts(class, object, schema, head, sql, tail) JOIN pg_namespace n ON n.oid = schema
  WHERE ${isUserSchema} AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (class, object, 'e'))`;

/** Makes the schema read the held time. It acts once on each database, and needs a session with no transaction open. */
export async function installClock(session: Session): Promise<void> {
  if (await hasClock(session)) return;
  await session.batch(`SELECT pg_advisory_lock(${lockKeys.clock})`);
  try {
    if (await hasClock(session)) return;
    await rewriteSchema(session);
    await session.batch(`CREATE TABLE ${mark} ()`);
  } finally {
    if (session.isOpen) await session.batch(`SELECT pg_advisory_unlock(${lockKeys.clock})`);
  }
}

/** For a database that nothing else uses yet. What is rewritten already stays as it is. */
export async function rewriteSchema(session: Session): Promise<void> {
  await session.batch(clockFunctions);
  // One transaction for each, so that no reader of two tables is caught between their locks.
  for (const definition of await session.objects<Definition>(definitionsQuery)) await redefine(session, definition);
}

export async function hasClock(session: Session): Promise<boolean> {
  return (await session.query('SELECT to_regclass($1)', [mark])).rows[0]?.[0] !== null;
}

async function redefine(session: Session, { name, head, sql, tail }: Definition): Promise<void> {
  const rewritten = withHeldClock(sql);
  if (rewritten === sql) return;
  await session.batch(`SET LOCAL check_function_bodies = off; ${head}${rewritten}${tail}`).catch((error: unknown) => {
    if (!isServerError(error)) throw error;
    throw new UserError(
      () => t`The clock cannot be stopped in ${name} (${error.message}). Change or drop it in the case's data.`,
    );
  });
}
