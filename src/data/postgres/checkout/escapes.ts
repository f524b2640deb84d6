/* What code can do to its clone that the log of rows would miss. */
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { type Catalog, clockSchema, ownSchema } from '../catalog/catalog';
import type { Session } from '../connection/session';

/** Lets a session of Spotter's own write in replica mode. */
export const allowMoves = `SET spotter.may_move = on`;

const guard = `${ownSchema}.refuse_replica`;
const tablesAtOnce = 100;

/** The clone's owner may turn triggers off for its session, and only a trigger of this kind still fires then. */
export async function refuseReplicaWrites(session: Session, { relations }: Catalog): Promise<void> {
  await session.batch(`CREATE OR REPLACE FUNCTION ${guard}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF current_setting('spotter.may_move', true) = 'on' THEN RETURN NULL; END IF;
    RAISE 'Spotter cannot record a write to % while session_replication_role is replica. Leave that setting as it is.', TG_RELID::regclass;
  END $$`);
  const tables = relations.filter(({ kind }) => kind === 'table' || kind === 'partitioned');
  const triggers = tables.map(
    ({ qualified }) => `
      CREATE OR REPLACE TRIGGER "!spotter_replica" BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON ${qualified} EXECUTE FUNCTION ${guard}();
      ALTER TABLE ONLY ${qualified} ENABLE REPLICA TRIGGER "!spotter_replica"`,
  );
  while (triggers.length > 0) await session.batch(triggers.splice(0, tablesAtOnce).join(';'));
}

const isLasting = (namespace: string): string =>
  `${namespace} IN (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '${ownSchema}', '${clockSchema}'))`;
const ofRelation = (catalog: string, column: string): string =>
  `${catalog} o JOIN pg_class c ON c.oid = o.${column} AND ${isLasting('c.relnamespace')}`;
const relationKind = `CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'S' THEN 'sequence'
  WHEN 'i' THEN 'index' WHEN 'I' THEN 'index' WHEN 'c' THEN 'type' ELSE 'table' END`;
const relation = `${relationKind} || ' ' || c.relname`;

/**
 * Rows of the system's catalogs, each with the object that it is part of and what it says of that. `xmin` stands where
 * a change matters even if it has been taken back, since rows may have changed unseen meanwhile.
 */
const parts: [from: string, name: string, content: string][] = [
  [
    ofRelation('pg_class', 'oid'),
    relation,
    `c.relnamespace, c.relpersistence, c.relrowsecurity, c.relforcerowsecurity, c.relispartition,
    CASE c.relkind WHEN 'm' THEN c.xmin::text END`,
  ],
  [
    `${ofRelation('pg_attribute', 'attrelid')} AND o.attnum > 0`,
    relation,
    `o.attname, o.atttypid, CASE c.relkind WHEN 'r' THEN o.xmin::text END`,
  ],
  [ofRelation('pg_attrdef', 'adrelid'), relation, 'o.adnum, pg_get_expr(o.adbin, o.adrelid)'],
  [ofRelation('pg_constraint', 'conrelid'), relation, 'o.conname, pg_get_constraintdef(o.oid)'],
  [ofRelation('pg_rewrite', 'ev_class'), relation, 'pg_get_ruledef(o.oid), o.ev_enabled'],
  [ofRelation('pg_inherits', 'inhrelid'), relation, 'o.inhparent, o.xmin'],
  [ofRelation('pg_policy', 'polrelid'), relation, 'o.polname, o.xmin'],
  [ofRelation('pg_sequence', 'seqrelid'), relation, 'o.*'],
  [
    `${ofRelation('pg_trigger', 'tgrelid')} AND NOT o.tgisinternal`,
    `'triggers of ' || c.relname`,
    `pg_get_triggerdef(o.oid), o.tgenabled, CASE WHEN o.tgname ~ '^.spotter_' THEN o.xmin::text END`,
  ],
  [
    `pg_proc o WHERE ${isLasting('o.pronamespace')}`,
    `'function ' || o.proname`,
    'o.proargtypes, o.prorettype, o.prosrc, o.proconfig, pg_get_function_sqlbody(o.oid)',
  ],
  [`pg_type o WHERE o.typtype IN ('d', 'e', 'r') AND ${isLasting('o.typnamespace')}`, `'type ' || o.typname`, 'o.oid'],
  ['pg_enum o JOIN pg_type y ON y.oid = o.enumtypid', `'type ' || y.typname`, 'o.enumlabel'],
  [`pg_namespace o WHERE ${isLasting('o.oid')}`, `'schema ' || o.nspname`, 'o.oid'],
  ['pg_extension o', `'extension ' || o.extname`, 'o.extversion'],
  ['pg_largeobject_metadata o', `'large object ' || o.oid`, 'o.oid'],
  [
    'pg_db_role_setting o JOIN pg_database d ON d.oid = o.setdatabase AND d.datname = current_database()',
    `'database settings'`,
    'o.setconfig',
  ],
];

/** Quick, and changes whenever one of those rows is written. */
const stampQuery = `SELECT ${parts.map(([from]) => `(SELECT count(*) || ':' || coalesce(sum(o.xmin::text::int8), 0) FROM ${from})`)}`;

const objectsQuery = `SELECT name, md5(string_agg(content, '' ORDER BY content)) FROM (
  ${parts.map(([from, name, content]) => `SELECT ${name} AS name, ROW(${content})::text AS content FROM ${from}`).join(' UNION ALL ')}
  ) parts GROUP BY name`;

const mostNamed = 5;

/** A clone's objects as they were before any code could reach it. Temporary ones are left out. */
export class Baseline {
  private constructor(
    private stamp: string,
    private readonly objects: Map<string, string>,
  ) {}

  static async read(session: Session): Promise<Baseline> {
    return new Baseline(await readStamp(session), await readObjects(session));
  }

  /** Throws a UserError that names what differs. A statement that left its object as it was is no change. */
  async requireSame(session: Session): Promise<void> {
    const stamp = await readStamp(session);
    if (stamp === this.stamp) return;
    const now = await readObjects(session);
    const changed = [...new Set([...now.keys(), ...this.objects.keys()])].filter(
      (name) => now.get(name) !== this.objects.get(name),
    );
    if (changed.length > 0) throw refusalOf(changed);
    this.stamp = stamp;
  }
}

function refusalOf(changed: string[]): UserError {
  // A new table brings its index and its sequence along.
  const isMinor = (name: string): number => Number(/^(index|sequence|triggers) /.test(name));
  const sorted = changed.toSorted((a, b) => isMinor(a) - isMinor(b) || a.localeCompare(b));
  const names = [...sorted.slice(0, mostNamed), ...(sorted.length > mostNamed ? ['…'] : [])].join(', ');
  return new UserError(
    () =>
      t`The code changed more than rows in its copy of the database (${names}), and on PostgreSQL Spotter can record and rewind only rows. Make that change outside Spotter. For code that creates its own tables, run it once by itself or name a script under database.setup, then start a new conversation.`,
  );
}

async function readStamp(session: Session): Promise<string> {
  return (await session.query(stampQuery)).rows.join();
}

async function readObjects(session: Session): Promise<Map<string, string>> {
  return new Map((await session.query(objectsQuery)).rows.map(([name, digest]) => [String(name), String(digest)]));
}
