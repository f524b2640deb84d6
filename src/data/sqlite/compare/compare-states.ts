import type { SqlJsStatic } from 'sql.js';
import type { TableChanges } from '../../../core/log/rows';
import type { DataDifference } from '../../../core/ports/data-difference';
import { sqliteErrorText } from '../connection';
import { BranchCopy } from '../copy/branch-copy';
import type { SnapshotFolder } from '../files/snapshot-folder';
import { sourcesFromChanges } from './from-changes';
import { sourcesFromTables } from './from-tables';
import { matchRows, type TableSources } from './match-rows';

/** A snapshot and the changes to it. Between states of one snapshot, the steps that both begin with can be left out. */
export interface SnapshotWithChanges {
  snapshot: string | null;
  changes: TableChanges[];
}

const maxRowsPerTable = 100;
const maxRowsInAll = 1000;

export function compareStates(
  sqlJs: SqlJsStatic,
  snapshots: SnapshotFolder,
  first: SnapshotWithChanges,
  second: SnapshotWithChanges,
): DataDifference {
  if (first.snapshot === second.snapshot) {
    return withRows(sourcesFromChanges(first.changes, second.changes), { schema: [], notCompared: [] });
  }
  const [one, other] = [new BranchCopy(sqlJs, snapshots), new BranchCopy(sqlJs, snapshots)];
  try {
    one.move({ snapshot: first.snapshot, keep: 0, add: [first.changes] });
    other.move({ snapshot: second.snapshot, keep: 0, add: [second.changes] });
    const { sources, ...rest } = sourcesFromTables(one.connection(), other.connection());
    return withRows(sources, rest);
  } finally {
    other.unload();
    one.unload();
  }
}

function withRows(sources: TableSources[], rest: Omit<DataDifference, 'tables'>): DataDifference {
  const difference: DataDifference = { tables: [], ...rest };
  let room = maxRowsInAll;
  for (const source of sources.toSorted((a, b) => a.table.localeCompare(b.table, 'en'))) {
    try {
      const table = matchRows(source, Math.min(maxRowsPerTable, room));
      room -= table.rows.length;
      if (table.onlyFirst + table.onlySecond + table.changed > 0) difference.tables.push(table);
    } catch (error) {
      // One table that cannot be read must not hide the others.
      difference.notCompared.push({ table: source.table, reason: sqliteErrorText(error) });
    }
  }
  return difference;
}
