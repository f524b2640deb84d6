import type { Cell } from '../../../../core/log/rows';
import { Catalog, type Relation } from '../../catalog/catalog';
import type { Session } from '../../connection/session';

/** A table, with what only apply needs to know of it. */
export interface Table extends Relation {
  /** By column: the sequence that fills it, named as in a journal. */
  sequences: Record<string, string>;
  /** The columns of each unique index that has no condition or expression. */
  uniques: string[][];
  /** The columns whose default is the role's name. */
  roleColumns: string[];
  /** The columns that a BEFORE UPDATE trigger assigns to or is given the name of, such as `updated_at`. */
  stamped: string[];
  /** What the session's role may do with it. */
  may: Record<'SELECT' | 'INSERT' | 'UPDATE' | 'DELETE' | 'lock', boolean>;
}

/** Bits of `pg_trigger.tgtype`. */
const beforeUpdateOfRow = 1 | 2 | 16;

const factsQuery = `
  WITH feeds AS (
    SELECT refobjid AS relation, refobjsubid AS number, objid AS sequence FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND deptype = 'i'
    UNION SELECT adrelid, adnum, refobjid FROM pg_attrdef JOIN pg_depend
      ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid AND refclassid = 'pg_class'::regclass)
  SELECT c.oid::int8, coalesce(fed.sequences, '{}') AS sequences,
    ARRAY(
      SELECT to_json(ARRAY(SELECT attname FROM pg_attribute
        WHERE attrelid = c.oid AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1]) ORDER BY attnum))
      FROM pg_index WHERE indrelid = c.oid AND indisunique AND indpred IS NULL AND indexprs IS NULL) AS uniques,
    ARRAY(
      SELECT attname FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = c.oid
        AND pg_get_expr(adbin, adrelid) ~* '^[("]*(current_user|session_user|current_role|user)[")(]*(::[a-z ]+)?$') AS "roleColumns",
    ARRAY(
      SELECT attname FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid JOIN pg_attribute ON attrelid = tgrelid
      WHERE tgrelid = c.oid AND tgtype & ${beforeUpdateOfRow} = ${beforeUpdateOfRow} AND (
        strpos(lower(regexp_replace(prosrc, '[[:space:]:"]', '', 'g')), 'new.' || lower(attname) || '=') > 0
        OR strpos(pg_get_triggerdef(pg_trigger.oid), quote_literal(attname)) > 0)) AS stamped,
    json_build_object('SELECT', has_table_privilege(c.oid, 'SELECT'), 'DELETE', has_table_privilege(c.oid, 'DELETE'),
      'INSERT', has_any_column_privilege(c.oid, 'INSERT'), 'UPDATE', has_any_column_privilege(c.oid, 'UPDATE'),
      'lock', has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE')) AS may
  FROM pg_class c LEFT JOIN (
    SELECT relation, json_object_agg(attname, format('%I.%I', nspname, s.relname)) AS sequences
    FROM feeds JOIN pg_class s ON s.oid = sequence AND s.relkind = 'S' JOIN pg_namespace n ON n.oid = s.relnamespace
      JOIN pg_attribute ON attrelid = relation AND attnum = number
    GROUP BY 1) fed ON relation = c.oid
  WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relnamespace <> 'pg_catalog'::regnamespace`;

/** The source's tables as they are now. */
export class Tables {
  private constructor(
    readonly catalog: Catalog,
    private readonly byName: Map<string, Table>,
  ) {}

  static async read(session: Session): Promise<Tables> {
    const catalog = await Catalog.read(session);
    const facts = await session.objects<Omit<Table, keyof Relation> & { oid: number }>(factsQuery);
    const tables = facts.flatMap((each) => {
      const relation = catalog.withOid(each.oid);
      return relation ? [[relation.name, { ...relation, ...each }] as const] : [];
    });
    return new Tables(catalog, new Map(tables));
  }

  find(name: string): Table | undefined {
    return this.byName.get(name);
  }

  /** For a table that the first checks have found. */
  get(name: string): Table {
    const table = this.find(name);
    if (!table) throw new Error(`${name} is not a table.`);
    return table;
  }

  withOid(oid: number): Table | undefined {
    return this.find(this.catalog.withOid(oid)?.name ?? '');
  }

  /** The sequences whose values a column holds: its own, and those of the keys that it points at. */
  sequencesIn(table: Table, column: string, seen: Table[] = []): string[] {
    const inherited = table.foreignKeys.flatMap(({ columns, references, table: oid }) => {
      const [parent, key] = [this.withOid(oid), references[columns.indexOf(column)]];
      return parent && key && !seen.includes(parent) ? this.sequencesIn(parent, key, [...seen, table]) : [];
    });
    return [...(Object.hasOwn(table.sequences, column) ? [String(table.sequences[column])] : []), ...inherited];
  }
}

export function columnNames({ columns }: Relation): string[] {
  return columns.map(({ name }) => name);
}

export function isRoleColumn({ columns, roleColumns }: Table, at: number): boolean {
  return roleColumns.includes(columns[at]?.name ?? '');
}

export function pick(relation: Relation, names: string[], cells: Cell[]): Cell[] {
  return names.map((name) => cells[relation.columns.findIndex((column) => column.name === name)] ?? null);
}

/** What a row is found by: its key, or all of it. */
export function keyOf(relation: Relation, cells: Cell[]): Cell[] {
  return relation.key.length > 0 ? pick(relation, relation.key, cells) : cells;
}

export function identityOf(value: unknown): string {
  return JSON.stringify(value ?? null);
}

export function isSame(one: Cell | Cell[] | undefined, other: Cell | Cell[] | undefined): boolean {
  return one === other || identityOf(one) === identityOf(other);
}
