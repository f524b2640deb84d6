import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { TableInfo } from '../../../core/ports/table-info';
import { quoteIdentifier } from '../../sql/tokens';
import type { Session } from '../connection/session';
import { whyUnusable } from './unusable';

/** Spotter's own tables and functions, in a copy. */
export const ownSchema = '_spotter';
/** The functions of a held clock. They are apart, since the user's schema depends on them and a path can name them. */
export const clockSchema = '_spotter_clock';

export interface Column {
  name: string;
  /** As SQL writes it. */
  type: string;
  /** For a domain, that of the type beneath it. */
  typeOid: number;
  notNull: boolean;
  isGenerated: boolean;
  /** The expression of a generated column that is not stored. */
  virtual: string | null;
  /** The labels of an enum, or of an array of one. */
  labels: string[] | null;
}

export interface Relation {
  oid: number;
  /** As in `TableInfo` and `TableChanges`. */
  name: string;
  /** Quoted, with its schema. */
  qualified: string;
  isOnSearchPath: boolean;
  /** The role may select at least one of its columns. */
  isGranted: boolean;
  kind: 'table' | 'partitioned' | 'view' | 'materialized' | 'foreign';
  /** For a partition: the table at the top, to which its rows are credited. */
  root: number | null;
  columns: Column[];
  /** The primary key, or else a unique index of columns that cannot be null. Empty when there is neither. */
  key: string[];
  foreignKeys: { columns: string[]; table: number; references: string[] }[];
}

/** A condition on `n`, a row of pg_namespace. */
export const isUserSchema = `n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', '${ownSchema}', '${clockSchema}')`;

const namesAt = (table: string, numbers: string): string => `ARRAY(
  SELECT attname FROM unnest(${numbers}) WITH ORDINALITY wanted(number, place)
  JOIN pg_attribute ON attrelid = ${table} AND attnum = number ORDER BY place)`;

const relationsQuery = `
  WITH RECURSIVE domains(oid, base, depth) AS (
    SELECT oid, typbasetype, 1 FROM pg_type WHERE typtype = 'd'
    UNION ALL SELECT d.oid, t.typbasetype, depth + 1 FROM domains d JOIN pg_type t ON t.oid = d.base AND t.typtype = 'd')
  SELECT c.oid::int8, n.nspname AS schema, c.relname AS table, pg_table_is_visible(c.oid) AS "isOnSearchPath",
    has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') AS "isGranted",
    CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned' WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized'
      ELSE 'foreign' END AS kind,
    CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid::int8 END AS root,
    ARRAY(
      SELECT json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'notNull', attnotnull,
        'isGenerated', attgenerated <> '',
        'virtual', CASE attgenerated WHEN 'v' THEN (
          SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END,
        'labels', CASE WHEN atttypid >= 16384 THEN (
          SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_type t, pg_enum
          WHERE t.oid = atttypid AND enumtypid IN (t.oid, typelem, typbasetype)) END,
        'typeOid', coalesce((SELECT base FROM domains WHERE oid = atttypid ORDER BY depth DESC LIMIT 1), atttypid)::int8)
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
    coalesce((
      SELECT ${namesAt('c.oid', '(indkey::int2[])[:indnkeyatts - 1]')} FROM pg_index
      WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND NOT EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (indkey) AND NOT attnotnull)
      ORDER BY indisprimary DESC, indnkeyatts, 1 LIMIT 1), '{}') AS key,
    ARRAY(
      SELECT json_build_object('columns', ${namesAt('conrelid', 'conkey')}, 'table', confrelid::int8,
        'references', ${namesAt('confrelid', 'confkey')})
      FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0 ORDER BY conkey) AS "foreignKeys"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ${isUserSchema}
  ORDER BY 4 DESC, 2, 3`;

/** The user's tables and views in one database. */
export class Catalog {
  private readonly byName: Map<string, Relation>;
  private readonly byOid: Map<number, Relation>;

  private constructor(readonly relations: Relation[]) {
    this.byName = new Map(relations.map((relation) => [relation.name, relation]));
    this.byOid = new Map(relations.map((relation) => [relation.oid, relation]));
  }

  static async read(session: Session): Promise<Catalog> {
    type Found = Omit<Relation, 'name' | 'qualified'> & { schema: string; table: string };
    const plain = (part: string): string => (/[."]/.test(part) ? quoteIdentifier(part) : part);
    return new Catalog(
      (await session.objects<Found>(relationsQuery)).map(({ schema, table, ...relation }) => ({
        ...relation,
        name: (relation.isOnSearchPath ? [table] : [schema, table]).map(plain).join('.'),
        qualified: [schema, table].map(quoteIdentifier).join('.'),
      })),
    );
  }

  withOid(oid: number): Relation | undefined {
    return this.byOid.get(oid);
  }

  find(name: string): Relation | undefined {
    return this.byName.get(name);
  }

  require(name: string): Relation {
    const relation = this.find(name);
    if (!relation) throw new UserError(() => t`The database has no table ${name}.`);
    return relation;
  }

  /** Partitions are left out, since their table has their rows. */
  get tables(): TableInfo[] {
    return this.relations.filter(({ root }) => root === null).map((relation) => this.infoOf(relation));
  }

  private infoOf(relation: Relation): TableInfo {
    const { name, qualified, isOnSearchPath, kind, columns, key, foreignKeys } = relation;
    const unusable = whyUnusable(relation);
    return {
      name,
      ...((!isOnSearchPath || name.includes('"')) && { sqlName: qualified }),
      kind: kind === 'view' || kind === 'materialized' ? 'view' : 'table',
      columns: columns.map(({ name, type, labels, notNull }) => ({
        name,
        type,
        ...(labels && { values: labels }),
        primaryKey: key.includes(name),
        notNull,
      })),
      foreignKeys: foreignKeys.map((each) => ({ ...each, table: this.withOid(each.table)?.name ?? '' })),
      ...(unusable && { unusable }),
    };
  }
}

/** The table as the target of a statement. Tables that inherit from it have rows, and changes, of their own. */
export function ownRowsOf({ kind, qualified }: Relation): string {
  return kind === 'table' ? `ONLY ${qualified}` : qualified;
}

/** The quoted names of the columns that an INSERT can give. */
export function storedColumns({ columns }: Relation): string[] {
  return columns.flatMap(({ name, isGenerated }) => (isGenerated ? [] : quoteIdentifier(name)));
}
