import type { Cell } from '../../../../core/log/rows';
import type { Catalog } from '../../catalog/catalog';
import type { Session } from '../../connection/session';
import { Lookup } from '../source/lookup';
import { tableWithOid } from '../source/rerun';

/** By table that the work reaches only through a unique column: the rows that it found there and did not change. */
export type KeyedReads = Map<string, Cell[][]>;

/** So that the size of a table does not decide how it is read. JIT would start on the cost of a disabled plan. */
const byIndex = 'enable_seqscan enable_bitmapscan enable_indexonlyscan enable_hashjoin enable_mergejoin jit'
  .split(' ')
  .map((name) => `SET LOCAL ${name} = off`)
  .join('; ');

interface IndexUse {
  index: number;
  table: number;
  isUniqueColumn: boolean;
  scans: number;
  hits: number;
  /** Rows added to its table. */
  added: number;
}

const indexUse = `
  SELECT indexrelid::int8 AS index, indrelid::int8 AS table, indisunique AND indnkeyatts = 1 AS "isUniqueColumn",
    pg_stat_get_xact_numscans(indexrelid) AS scans, pg_stat_get_xact_tuples_fetched(indexrelid) AS hits,
    pg_stat_get_xact_tuples_inserted(indrelid) AS added
  FROM pg_index WHERE pg_stat_get_xact_numscans(indexrelid) + pg_stat_get_xact_tuples_inserted(indrelid) > 0`;

/**
 * A serializable transaction notes each row that it reads, in triggers and functions too, or else the whole page or
 * table. The work runs in one, which is left for the caller to roll back.
 */
export async function keyedReads(
  session: Session,
  catalog: Catalog,
  work: () => Promise<unknown>,
): Promise<KeyedReads> {
  await session.batch(`ROLLBACK; BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL statement_timeout = '2s'; ${byIndex}`);
  const before = await session.objects<IndexUse>(indexUse);
  await work();
  const uses = (await session.objects<IndexUse>(indexUse))
    .map((use) => since(before, use))
    .filter(({ scans }) => scans > 0);
  const notes = await session.objects<{ table: number; place: string | null }>(`
    SELECT relation::int8 AS table, '(' || page || ',' || tuple || ')' AS place FROM pg_locks
    WHERE mode = 'SIReadLock' AND virtualtransaction = (
      SELECT virtualtransaction FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'virtualxid' LIMIT 1)`);
  const searched = [...uses.filter((use) => !isLookup(use)), ...notes.filter(({ place }) => !place)];
  const others = new Set(searched.map(({ table }) => tableWithOid(catalog, table)));
  const reads: KeyedReads = new Map();
  for (const oid of new Set(uses.map(({ table }) => table))) {
    const name = tableWithOid(catalog, oid);
    if (!name || others.has(name)) continue;
    const places = notes.flatMap(({ table, place }) => (table === oid && place) || []);
    const rows = await new Lookup(session).byPlace(catalog.require(name), oid, places);
    reads.set(name, [...(reads.get(name) ?? []), ...rows]);
  }
  return reads;
}

/** The server's counts can include earlier transactions. */
function since(earlier: IndexUse[], use: IndexUse): IndexUse {
  const { scans = 0, hits = 0, added = 0 } = earlier.find(({ index }) => index === use.index) ?? {};
  return { ...use, scans: use.scans - scans, hits: use.hits - hits, added: use.added - added };
}

/** A key that was not found has no row to lock, unless the work goes on to add it. */
function isLookup({ isUniqueColumn, scans, hits, added }: IndexUse): boolean {
  return isUniqueColumn && hits <= scans && (hits === scans || added > 0);
}
