import type { OpenState } from '../branch/states';
import { storedColumns } from '../catalog/catalog';
import { quoteLiteral } from '../values';

const maxBytes = 16 * 2 ** 20;

/**
 * A setup script that runs again gives its rows other times and uuids than the branch saw. This is SQL for the end of
 * the script's transaction, which puts the copy's rows in their place without firing triggers. Where it cannot, the
 * script's own rows stay, and a step that touches one has a conflict.
 */
export async function seedRowsSql({ session, catalog }: OpenState): Promise<string> {
  const found = await session.objects<{ oid: number; bytes: number }>(`
    SELECT oid::int8, pg_table_size(oid) AS bytes FROM pg_class WHERE relkind IN ('r', 'p') AND oid NOT IN (
      SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')`);
  const sizes = new Map(found.map(({ oid, bytes }) => [oid, bytes]));
  const all = (await catalog()).relations.filter(({ oid }) => sizes.has(oid));
  if (all.reduce((sum, { oid }) => sum + (sizes.get(oid) ?? 0), 0) > maxBytes) return '';
  const seeds = [];
  for (const [at, table] of all.filter(({ kind }) => kind === 'table').entries()) {
    const { rows } = await session.query(`SELECT list, strpos(list, current_user) > 0
      FROM (SELECT ARRAY(SELECT ROW(seed.*)::text FROM ONLY ${table.qualified} seed)::text AS list) seeds`);
    const [list, namesRole] = rows[0] ?? [];
    // The copy's role is none of the source's.
    if (namesRole === 't') return '';
    seeds.push({ name: table.qualified, variable: `_seed${at}`, list: list ?? '{}', columns: storedColumns(table) });
  }
  if (seeds.length === 0) return '';
  const oidOf = (name: string): string => `${quoteLiteral(name)}::regclass`;
  const isSame = seeds.map(
    ({ name, variable }) => `NOT EXISTS (SELECT ROW(made.*)::text FROM ONLY ${name} made
      EXCEPT ALL SELECT ROW(seed.*)::text FROM unnest(${variable}) seed)`,
  );
  // With IF NOT EXISTS, the script could have met a table that another program has just made and filled.
  const isOwn = seeds.map(
    ({ name, variable }) => `(SELECT count(*) FROM ONLY ${name}) = cardinality(${variable})
      AND pg_stat_get_xact_tuples_inserted(${oidOf(name)}) >= cardinality(${variable})`,
  );
  // In one statement, the order of the tables does not matter to their foreign keys.
  const inserts = seeds.map(
    ({ name, variable, columns }) => `add${variable} AS (
      INSERT INTO ${name} (${columns}) OVERRIDING SYSTEM VALUE SELECT ${columns} FROM unnest(${variable}))`,
  );
  return `DO ${quoteLiteral(`
    DECLARE _trigger record; _enable text := ''; _count int;
    BEGIN
      DECLARE ${seeds.map(({ name, variable, list }) => `${variable} ${name}[] := ${quoteLiteral(list)};`).join(' ')}
      BEGIN
        IF ${isSame.join(' AND ')} THEN RETURN; END IF;
        SET CONSTRAINTS ALL IMMEDIATE;
        LOCK TABLE ${all.map(({ qualified }) => qualified)};
        IF NOT (${isOwn.join(' AND ')}) THEN RETURN; END IF;
        FOR _trigger IN SELECT tgrelid::regclass AS relation, tgname, tgenabled FROM pg_trigger
          WHERE tgrelid IN (${all.map(({ qualified }) => oidOf(qualified))}) AND tgenabled IN ('O', 'A')
            AND (NOT tgisinternal OR tgconstraint = 0)
        LOOP
          EXECUTE format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', _trigger.relation, _trigger.tgname);
          _enable := _enable || format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I;', _trigger.relation,
            CASE _trigger.tgenabled WHEN 'A' THEN 'ALWAYS' END, _trigger.tgname);
        END LOOP;
        TRUNCATE ${all.map(({ qualified }) => qualified)};
        WITH ${inserts} SELECT 1 INTO _count;
        EXECUTE _enable;
      END;
    EXCEPTION WHEN OTHERS THEN
    END`)}`;
}
