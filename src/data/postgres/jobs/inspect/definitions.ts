import { keywordOf, type SqlToken } from '../../../sql/tokens';
import { clockSchema, ownSchema } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { contentOf, identifierOf } from '../../dialect/names';
import { tokenize } from '../../dialect/tokenizer';
import { isCall, type Mention, mentionAt } from '../code-facts';

/** The relations and functions that a stored expression uses. */
export interface Uses {
  relations: number[];
  routines: number[];
}

/** A table, view or sequence, of the user's or the server's, with all that it leads to. */
export interface Linked {
  oid: number;
  schema: string;
  name: string;
  /** As in pg_class. */
  kind: string;
  isVisible: boolean;
  /** A view's query. */
  query: Uses;
  policies: Uses;
  /** Triggers, rules, defaults and checks. */
  onWrite: Uses;
  children: number[];
  parents: number[];
  /** The tables at the other end of a foreign key, and those among them that a cascade writes. */
  neighbours: number[];
  cascades: number[];
}

export interface Routine {
  oid: number;
  schema: string;
  name: string;
  language: string;
  isBuiltIn: boolean;
  isVolatile: boolean;
  takesRow: boolean;
  body: string;
  /** The operators, and the types by a cast or a check, through which it runs without being named. */
  aliases: string[];
  /** An aggregate's own functions, and those in the defaults of arguments. */
  parts: number[];
}

/** Stored expressions are searched as text: pg_depend omits built-in functions, and deparsing waits for locks. */
const usesIn = (trees: string, routines = "'{}'"): string => `(
  SELECT json_build_object('relations', coalesce(array_agg(DISTINCT use[2]::int8) FILTER (WHERE use[1] = 'relid'), '{}'),
    'routines', array_agg(DISTINCT use[2]::int8) FILTER (WHERE use[1] <> 'relid') || ${routines}::int8[])
  FROM (${trees}) trees(tree), regexp_matches(tree, ':(relid|funcid|opfuncid|aggfnoid|winfnoid) (\\d+)', 'g') use)`;

const relationsQuery = `
  WITH keys AS MATERIALIZED (
    SELECT own, array_agg(other::int8) AS neighbours, array_agg(other::int8) FILTER (WHERE cascades) AS cascades
    FROM pg_constraint, LATERAL (VALUES (conrelid, confrelid, false),
      (confrelid, conrelid, confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))) ends(own, other, cascades)
    WHERE contype = 'f' GROUP BY own)
  SELECT c.oid::int8, nspname AS schema, relname AS name, relkind AS kind, pg_table_is_visible(c.oid) AS "isVisible",
    ${usesIn("SELECT ev_action::text FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1' AND c.oid >= 16384")} AS query,
    ${usesIn('SELECT concat(polqual, polwithcheck) FROM pg_policy WHERE polrelid = c.oid')} AS policies,
    ${usesIn(
      `SELECT concat(ev_qual, ev_action) FROM pg_rewrite WHERE ev_class = c.oid AND ev_type <> '1'
      UNION ALL SELECT adbin::text FROM pg_attrdef WHERE adrelid = c.oid
      UNION ALL SELECT conbin::text FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c'`,
      'ARRAY(SELECT tgfoid::int8 FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)',
    )} AS "onWrite",
    ARRAY(SELECT inhrelid::int8 FROM pg_inherits WHERE inhparent = c.oid) AS children,
    ARRAY(SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = c.oid) AS parents,
    coalesce(neighbours, '{}') AS neighbours, coalesce(cascades, '{}') AS cascades
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN keys ON own = c.oid
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 't') AND relpersistence <> 't'`;

/** Of the server's own functions, only those that can do more than compute a value. */
const routinesQuery = `
  WITH aliases AS MATERIALIZED (
    SELECT routine, array_agg(name) AS names FROM (
      SELECT oprcode::oid, oprname FROM pg_operator WHERE oid >= 16384
      UNION ALL SELECT castfunc, typname FROM pg_cast c JOIN pg_type t ON t.oid IN (castsource, casttarget)
        WHERE c.oid >= 16384 AND (t.oid >= 16384 OR t.oid = casttarget)
      UNION ALL SELECT use[1]::oid, typname FROM pg_constraint JOIN pg_type t ON t.oid = contypid,
        regexp_matches(conbin::text, ':funcid (\\d+)', 'g') use) found(routine, name)
    GROUP BY routine)
  SELECT p.oid::int8, nspname AS schema, proname AS name, lanname AS language, provolatile = 'v' AS "isVolatile",
    p.oid < 16384 AS "isBuiltIn", EXISTS (SELECT FROM pg_type WHERE oid = proargtypes[0] AND typtype = 'c') AS "takesRow",
    CASE WHEN lanname IN ('c', 'internal') OR p.oid < 16384 THEN '' WHEN prosrc <> '' THEN prosrc
      ELSE substring(pg_get_functiondef(p.oid) FROM '\\n(?:BEGIN ATOMIC|RETURN) ?(.*)') END AS body,
    coalesce(names, '{}') AS aliases,
    ARRAY(SELECT refobjid::int8 FROM pg_depend WHERE p.oid >= 16384 AND classid = 'pg_proc'::regclass AND objid = p.oid
      AND refclassid = classid) AS parts
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang
    LEFT JOIN aliases ON routine = p.oid
  WHERE nspname NOT IN ('${ownSchema}', '${clockSchema}') AND (p.oid >= 16384 OR provolatile = 'v' OR proname ~ '^(pg_|current_setting$)|_to_xml')`;

/** What each table, view and function of a database leads to. */
export class Definitions {
  readonly relations: Map<number, Linked>;
  readonly routines: Map<number, Routine>;
  private readonly relationsByName = new Map<string, Linked[]>();
  private readonly routinesByName = new Map<string, Routine[]>();
  private readonly aliased: Routine[];

  private constructor(relations: Linked[], routines: Routine[]) {
    this.relations = new Map(relations.map((each) => [each.oid, each]));
    this.routines = new Map(routines.map((each) => [each.oid, each]));
    this.aliased = routines.filter(({ aliases }) => aliases.length > 0);
    const { relationsByName, routinesByName } = this;
    for (const each of relations) relationsByName.set(each.name, [...(relationsByName.get(each.name) ?? []), each]);
    for (const each of routines) routinesByName.set(each.name, [...(routinesByName.get(each.name) ?? []), each]);
  }

  static async read(session: Session): Promise<Definitions> {
    return new Definitions(await session.objects(relationsQuery), await session.objects(routinesQuery));
  }

  /** A function can have a search path of its own, so a bare name in its body can mean a table of any schema. */
  relationsNamed({ name, qualifier }: Mention, isInBody: boolean): Linked[] {
    return (this.relationsByName.get(name) ?? []).filter(({ schema, isVisible }) =>
      qualifier === undefined ? isVisible || (isInBody && schema !== 'information_schema') : schema === qualifier,
    );
  }

  /** Every function that the text could call. `x.f` is another way to write `f(x)`, in practice only for a row. */
  routinesIn(tokens: SqlToken[], anyDotCalls: boolean): Routine[] {
    const named = tokens.flatMap((_, at) => {
      const { name, qualifier } = mentionAt(tokens, at);
      return (this.routinesByName.get(name) ?? []).filter(
        ({ takesRow }) => isCall(tokens, at) || (qualifier !== undefined && (takesRow || anyDotCalls)),
      );
    });
    const names = new Set(tokens.map(identifierOf));
    const symbols = tokens.map(({ kind, text }) => (kind === 'symbol' ? text : ' ')).join('');
    const isUsed = (alias: string): boolean => names.has(alias) || symbols.includes(alias);
    return [...named, ...this.aliased.filter(({ aliases }) => aliases.some(isUsed))];
  }
}

/** The code of a body, with the SQL that it holds in strings if it may run them. */
export function codeOf(body: string, language: string): { tokens: SqlToken[]; isDynamic: boolean } {
  const own = tokenize(body);
  const isSql = language === 'sql' || language === 'plpgsql';
  const isDynamic = isSql ? own.some((token) => keywordOf(token) === 'EXECUTE') : body !== '';
  const end: SqlToken = { kind: 'symbol', text: ';', offset: 0 };
  const quoted = own.filter(({ kind }) => isDynamic && (kind === 'string' || (!isSql && kind === 'identifier')));
  return { tokens: [...own, ...quoted.flatMap((token) => [end, ...tokenize(contentOf(token))])], isDynamic };
}
