import type { Counters } from '../../../core/ports/engine';
import type { Connection, SqlConnection } from '../connection';

// last_insert_rowid() and changes() belong to the connection, which serves many jobs, and only a write can set them.

/** By default to 0, as on a new connection. */
export function resetCounters(
  connection: SqlConnection,
  { rowid, changes }: Counters = { rowid: 0, changes: 0 },
): void {
  connection.exec(`
    CREATE TEMP TABLE IF NOT EXISTS spotter_rowid(unused);
    CREATE TEMP TABLE IF NOT EXISTS spotter_changes(id PRIMARY KEY) WITHOUT ROWID;
    DELETE FROM temp.spotter_rowid`);
  connection.all('INSERT INTO temp.spotter_rowid(rowid) VALUES (?)', [rowid]);
  setChanges(connection, changes);
}

export function readCounters(connection: SqlConnection): Counters {
  const [rowid = 0, changes] = connection.all('SELECT last_insert_rowid(), changes()')[0] ?? [];
  return { rowid, changes: Number(changes) };
}

export function areCountersReset(connection: Connection): boolean {
  return connection.number('SELECT last_insert_rowid() OR changes()') === 0;
}

/** Hides Spotter's own work between two statements of a job. Even EXPLAIN of a write sets changes() to 0. */
export function keepingChanges<T>(connection: Connection, work: () => T): T {
  const changes = connection.lastChanged();
  const result = work();
  if (connection.lastChanged() !== changes) setChanges(connection, changes);
  return result;
}

/** Writes one row `count` times. The table has no rowid, so last_insert_rowid() stays. */
function setChanges(connection: SqlConnection, count: number): void {
  connection.all(
    `WITH RECURSIVE times(id) AS (SELECT 0 UNION ALL SELECT 0 FROM times LIMIT ?)
     REPLACE INTO temp.spotter_changes SELECT id FROM times`,
    [count],
  );
}
