import { t } from '../../../base/l10n';
import type { Changes, TableChanges } from '../../../core/log/rows';
import type { Conflict } from '../../../core/ports/engine';
import { stepConflict } from '../../apply/conflicts';
import { quoteIdentifier } from '../../sql/tokens';
import { withoutTriggers } from '../copy/replay';
import { isInternal, sequenceTable } from '../schema/schema';
import { readAnyShape, readShape } from '../schema/table-shape';
import { flushIndexes, readVirtualTables, reopenIndexes, type VirtualTable } from '../schema/virtual-tables';
import { identityOf } from '../values';
import { watchForeignKeys } from './dangling-keys';
import { keepingIndexesCurrent } from './index-triggers';
import type { LiveConnection } from './live-connection';
import { LiveTable } from './live-table';
import { TableEdit } from './table-edit';
import { withoutForeignKeys } from './without-keys';

/** Triggers keep any virtual table that has no share in these. */
export interface RowWrites extends Pick<Changes, 'tables' | 'storage'> {
  /** Search indexes to make again from their tables. */
  rebuilt?: string[];
}

/** `conflicts` are the tables that can no longer take their rows. */
export function planEdits(live: LiveConnection, tables: TableChanges[]): { edits: TableEdit[]; conflicts: Conflict[] } {
  const plans = tables.filter(({ table }) => !isInternal(table)).map((changes) => planEdit(live, changes));
  return {
    edits: plans.filter((plan) => plan instanceof TableEdit),
    conflicts: plans.filter((plan): plan is Conflict => !(plan instanceof TableEdit)),
  };
}

/** Writes exactly these rows, which already hold what triggers did. After a conflict the transaction must be rolled back. */
export function writeRows(
  live: LiveConnection,
  { tables, storage = [], rebuilt = [] }: RowWrites,
  foreignKeys: boolean,
): Conflict[] {
  const stored = readVirtualTables(live).filter((index) => storage.some(({ table }) => index.storage.includes(table)));
  const written = [...stored.map(({ name }) => name), ...rebuilt];
  const { edits, conflicts: tableConflicts } = planEdits(
    live,
    tables.filter(({ table }) => !written.includes(table)),
  );
  if (tableConflicts.length > 0) return tableConflicts;
  const stale = edits.flatMap((edit) => edit.locate());
  const findDangling = foreignKeys && stale.length === 0 ? watchForeignKeys(live, edits) : undefined;
  const counters = readShape(live, sequenceTable) && live.all(`SELECT seq, name FROM main.${sequenceTable}`);
  const names = edits.map(({ table }) => table.shape.name);
  // The other rows are tried even after a conflict, so that the user sees every conflict at once.
  const write = (): Conflict[] => edits.flatMap((edit) => edit.write());
  const conflicts = [
    ...stale,
    ...keepingIndexesCurrent(live, names, [...written, ...names], () =>
      withoutTriggers(live, names, () => withoutForeignKeys(live, write)),
    ),
    ...stored.flatMap((index) => writeStorage(live, index, storage)),
  ];
  for (const name of rebuilt.map(quoteIdentifier)) live.exec(`INSERT INTO main.${name}(${name}) VALUES ('rebuild')`);
  flushIndexes(live);
  // A row whose id changed is written by an INSERT, which moves a counter that the tool's UPDATE did not.
  for (const counter of counters ?? [])
    live.all(`UPDATE main.${sequenceTable} SET seq = ?1 WHERE name = ?2 AND seq > ?1`, counter);
  raiseSequences(live, tables);
  return conflicts.length > 0 ? conflicts : (findDangling?.() ?? []);
}

function writeStorage(live: LiveConnection, index: VirtualTable, storage: TableChanges[]): Conflict[] {
  const { edits, conflicts } = planEdits(
    live,
    storage.filter(({ table }) => index.storage.includes(table)),
  );
  const fits = [...conflicts, ...edits.flatMap((edit) => [...edit.locate(), ...edit.write()])].length === 0;
  reopenIndexes(live);
  return fits ? [] : [stepConflict(t`ran SQL that cannot be checked, and ${index.name} has changed since`)];
}

function planEdit(live: LiveConnection, { table, columns, rows }: TableChanges): TableEdit | Conflict {
  const shape = readAnyShape(live, table);
  if (!shape) return { table, columns, reason: t`is in a table that another program has dropped or renamed` };
  const liveTable = new LiveTable(live, shape);
  if (identityOf(liveTable.columns) === identityOf(columns)) return new TableEdit(liveTable, rows);
  return { table, columns, reason: t`is in a table whose columns have changed, to ${liveTable.columns.join(', ')}` };
}

/** Another program may have handed out higher ids since, so a counter never goes down. */
function raiseSequences(live: LiveConnection, tables: TableChanges[]): void {
  const counters = tables.filter(({ table }) => table === sequenceTable).flatMap(({ rows }) => rows);
  if (counters.length === 0 || !readShape(live, sequenceTable)) return;
  for (const { after } of counters) {
    if (!after) continue;
    const [name = null, value = null] = after;
    live.all(`UPDATE main.${sequenceTable} SET seq = ? WHERE name = ? AND seq < ?`, [value, name, value]);
    live.all(
      `INSERT INTO main.${sequenceTable} SELECT name, ? FROM main.sqlite_schema
       WHERE type = 'table' AND name = ? AND name NOT IN (SELECT name FROM main.${sequenceTable})`,
      [value, name],
    );
  }
}
