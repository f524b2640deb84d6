import { UserError } from '../../../../base/errors';
import type { HiddenColumns } from '../../../../core/ports/engine';
import type { Catalog } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { type GuardedTable, usesOnlyShown } from '../column-use';
import type { Definitions, Linked } from '../inspect/definitions';
import { codeOfRoutine, Reach } from '../inspect/reach';

/** What would show a hidden column, by oid. */
export interface Exposure {
  tables: Map<number, GuardedTable>;
  /** Each view's query. A view that leaves the hidden columns out is not among them, and is read as it is. */
  views: Map<number, string>;
}

interface ViewUse {
  oid: number;
  hasWholeRow: boolean;
  columns: { table: number; name: string }[];
}

const viewUses = `
  SELECT ev_class::int8 AS oid, ev_action::text ~ ':varattno 0 ' AS "hasWholeRow", ARRAY(
    SELECT json_build_object('table', attrelid::int8, 'name', attname)
    FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE (classid, objid, refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)) AS columns
  FROM pg_rewrite r WHERE ev_class = ANY ($1) AND ev_type = '1'`;

/**
 * A function's body and a materialized view's rows are out of a mask's reach, so one that could show a hidden
 * column is refused.
 */
export async function findExposure(
  session: Session,
  catalog: Catalog,
  definitions: Definitions,
  reach: Reach,
  hidden: HiddenColumns,
): Promise<Exposure> {
  const tables = hiddenByTable(catalog, definitions, hidden);
  const views = [...reach.relations].filter(({ kind }) => kind === 'v' || kind === 'm');
  const found = views.length > 0 ? await session.objects<ViewUse>(viewUses, [views.map(({ oid }) => `${oid}`)]) : [];
  const showing = new Set(
    found.flatMap(({ oid, hasWholeRow, columns: used }) => {
      const hasHiddenRow =
        hasWholeRow && definitions.relations.get(oid)?.query.relations.some((each) => tables.has(each));
      return hasHiddenRow || used.some(({ table, name }) => tables.get(table)?.hidden.includes(name)) ? oid : [];
    }),
  );
  for (const shown of showing)
    for (const { oid, query } of views) if (query.relations.includes(shown)) showing.add(oid);

  const readsHidden = (routines: number[]): boolean => {
    const called = new Reach(definitions, 'model').add({ relations: [], routines });
    const bodies = [...called.routines].map((routine) => codeOfRoutine(routine).tokens);
    const shows = ({ oid }: Linked): boolean => {
      const table = tables.get(oid);
      return table ? !bodies.every((body) => usesOnlyShown(body, table)) : showing.has(oid);
    };
    return called.readsAny || [...called.relations].some(shows);
  };
  for (const { oid, name } of reach.routines) if (readsHidden([oid])) throw cannotMask(`The function ${name}`);
  for (const { oid, name, kind } of views) {
    if (kind !== 'm') continue;
    const { relations } = new Reach(definitions, 'model').add({ relations: [oid], routines: [] });
    if (showing.has(oid) || readsHidden([...relations].flatMap(({ query }) => query.routines)))
      throw cannotMask(`The materialized view ${name}`);
  }
  return { tables, views: await queriesOfViews(session, [...showing]) };
}

export async function queriesOfViews(session: Session, oids: number[]): Promise<Map<number, string>> {
  if (oids.length === 0) return new Map();
  const { rows } = await session.query('SELECT oid, pg_get_viewdef(oid) FROM unnest($1::oid[]) oid', [
    oids.map(String),
  ]);
  return new Map(rows.map(([oid, sql]) => [Number(oid), sql?.replace(/;\s*$/, '') ?? '']));
}

function cannotMask(subject: string): UserError {
  return new UserError(
    `${subject} is not allowed here, since it could show a hidden column. Select from the tables themselves.`,
  );
}

/** A parent shows its children's rows, and a partition some of its table's, so a column is hidden in them all. */
function hiddenByTable(catalog: Catalog, definitions: Definitions, hidden: HiddenColumns): Exposure['tables'] {
  const byTable: Exposure['tables'] = new Map();
  const linked = (oid: number): Linked[] => [definitions.relations.get(oid) ?? []].flat();
  for (const [table, names] of Object.entries(hidden)) {
    const exact = catalog.find(table);
    // The search path can have changed since the agent was loaded.
    const alike = (): Linked[] =>
      [...definitions.relations.values()].filter(({ name }) => `.${table.replaceAll('"', '')}`.endsWith(`.${name}`));
    const family = new Set(exact ? linked(exact.oid) : alike());
    for (const { oid, name, parents, children } of family) {
      const columns = catalog.withOid(oid)?.columns.map((column) => column.name) ?? [];
      if (!columns.some((column) => names.includes(column))) continue;
      const all = [...(byTable.get(oid)?.hidden ?? []), ...names];
      byTable.set(oid, {
        name,
        shown: columns.filter((column) => !all.includes(column)),
        hidden: columns.filter((column) => all.includes(column)),
      });
      for (const relative of [...parents, ...children].flatMap(linked)) family.add(relative);
    }
  }
  return byTable;
}
