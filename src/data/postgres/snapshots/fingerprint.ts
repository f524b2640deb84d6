import { createHash } from 'node:crypto';
import { isUserSchema } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { isLockTimeout, reading } from './source/reading';

/** Tables are read, smallest first, up to this much in all. The rest are judged by the server's counts of writes. */
export const smallBytes = 20 * 2 ** 20;

export interface Fingerprint {
  /** The schema's digest, a dot, and the data's. */
  text: string;
  /** Of the tables' rows, without indexes. */
  bytes: number;
}

interface Stored {
  name: string;
  isSequence: boolean;
  isReadable: boolean;
  bytes: number;
  counters: string;
}

const schemas = `SELECT n.oid FROM pg_namespace n WHERE ${isUserSchema}`;
const ofRelations = 'IN (SELECT oid FROM relations)';

/** A row of a catalog gets a new `xmin` whenever it changes. */
const definitions = Object.entries({
  pg_attribute: `attrelid ${ofRelations} AND attnum > 0`,
  pg_attrdef: `adrelid ${ofRelations}`,
  pg_trigger: `tgrelid ${ofRelations}`,
  pg_rewrite: `ev_class ${ofRelations}`,
  pg_policy: `polrelid ${ofRelations}`,
  pg_sequence: `seqrelid ${ofRelations}`,
  pg_inherits: `inhrelid ${ofRelations}`,
  pg_constraint: `connamespace IN (${schemas})`,
  pg_proc: `pronamespace IN (${schemas})`,
  pg_type: `typnamespace IN (${schemas})`,
  pg_namespace: `oid IN (${schemas})`,
  pg_description: 'objoid >= 16384',
  pg_enum: 'true',
  pg_extension: 'true',
}).map(([catalog, filter]) => `(SELECT sum(hashtextextended(xmin::text, 0)) FROM ${catalog} WHERE ${filter})`);

/** pg_class goes by its values, since TRUNCATE and REFRESH rewrite its rows too. */
const schemaQuery = `
  WITH relations AS (
    SELECT oid, relname, relnamespace, relkind, relrowsecurity, relforcerowsecurity, reloptions
    FROM pg_class WHERE relnamespace IN (${schemas}))
  SELECT (SELECT sum(hashtextextended(relations::text, 0)) FROM relations), ${definitions.join()},
    current_setting('search_path'), current_setting('TimeZone'),
    (SELECT oid FROM pg_database WHERE datname = current_database())`;

/** A standby counts no writes, so there any commit on the server has to count as a change. */
const storedQuery = `
  SELECT format('%I.%I', n.nspname, c.relname) AS name, c.relkind = 'S' AS "isSequence",
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AND c.relispopulated
      AND NOT row_security_active(c.oid) AS "isReadable",
    CASE c.relkind WHEN 'S' THEN 0 ELSE coalesce(pg_table_size(c.oid), 0) END AS bytes,
    concat_ws(' ', c.relfilenode, pg_stat_get_tuples_inserted(c.oid), pg_stat_get_tuples_updated(c.oid),
      pg_stat_get_tuples_deleted(c.oid),
      CASE WHEN pg_is_in_recovery() OR NOT current_setting('track_counts')::boolean THEN pg_current_snapshot() END) AS counters
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'm', 'S') AND ${isUserSchema} ORDER BY bytes, c.oid`;

export function readFingerprint(session: Session): Promise<Fingerprint> {
  return reading(session, async () => {
    const schema = (await session.query(schemaQuery)).rows;
    const [reads, counted]: [string[], string[]] = [[], []];
    let bytes = 0;
    for (const each of await session.objects<Stored>(storedQuery)) {
      bytes += each.bytes;
      if (each.isReadable && bytes <= smallBytes) reads.push(readingOf(each));
      else counted.push(`${each.name} ${each.counters}`);
    }
    const results = reads.length > 0 ? await session.batch(reads.join(';')) : [];
    // Sorted, since a vacuum changes the order by size.
    const data = [...results.map(({ rows }, at) => `${reads[at]} ${rows}`), ...counted].sort();
    return { text: `${digestOf(schema).slice(0, 16)}.${digestOf(data).slice(0, 32)}`, bytes };
  });
}

/** Undefined while a table is locked against reading, as it is during a migration. */
export async function fingerprintIfFree(session: Session): Promise<string | undefined> {
  try {
    return (await readFingerprint(session)).text;
  } catch (error) {
    if (isLockTimeout(error)) return undefined;
    throw error;
  }
}

/** Each version of a row has a place and a transaction of its own, so no value needs to be read. */
function readingOf({ name, isSequence }: Stored): string {
  return isSequence
    ? `SELECT last_value, is_called FROM ${name}`
    : `SELECT count(*), sum(hashtidextended(ctid, xmin::text::int8)) FROM ONLY ${name}`;
}

export function schemaPartOf(fingerprint: string): string | undefined {
  return fingerprint.split('.')[0];
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}
