import type { OpenState } from '../branch/states';
import type { Relation } from '../catalog/catalog';
import { factsOfAll } from '../jobs/inspect/inspect';
import type { DumpEntry } from './schema-dump';

/** Those of the tables whose rows the statements can read or write. */
export async function reachedAmong(open: OpenState, tables: Relation[], statements: string[]): Promise<Relation[]> {
  const facts = (await factsOfAll(open.session, await open.catalog(), [statements])).flat();
  // What a statement that cannot be prepared reaches is not known.
  if (facts.some(({ error }) => error !== undefined)) return tables;
  const reached = new Set(facts.flatMap((each) => (each.error === undefined ? each.reached : [])));
  return tables.filter(({ name }) => reached.has(name));
}

/**
 * Rows that are kept can refer to a table that is emptied. Such a key is added without looking at them, and holds for
 * new rows. A partitioned table cannot have one, and no tool writes to that table, or it would reach the other.
 */
export async function withoutChecksOfEmptied(
  { session }: OpenState,
  entries: DumpEntry[],
  kept: Relation[],
): Promise<DumpEntry[]> {
  // As in the dump, names are then written with their schema.
  await session.batch(`SET LOCAL search_path = ''`);
  const loose = await session.objects<{ clause: string; isPartitioned: boolean }>(
    `SELECT format(E'%s\\n    ADD CONSTRAINT %I FOREIGN KEY', conrelid::regclass, conname) AS clause, relkind = 'p' AS "isPartitioned"
    FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
    WHERE contype = 'f' AND convalidated AND coalesce(pg_partition_root(conrelid), conrelid)::oid = ANY ($1)
      AND coalesce(pg_partition_root(confrelid), confrelid)::oid <> ALL ($1)`,
    [kept.map(({ oid }) => String(oid))],
  );
  return entries.flatMap((entry) => {
    const key = entry.type === 'FK CONSTRAINT' && loose.find(({ clause }) => entry.sql.includes(` ${clause}`));
    if (!key) return entry;
    return key.isPartitioned ? [] : { ...entry, sql: entry.sql.replace(/;$/, ' NOT VALID;') };
  });
}
