import type { TableChanges } from '../../../core/log/rows';
import type { DataDifference } from '../../../core/ports/data-difference';
import { addTable, inNameOrder, roomIn } from '../../compare/differences';
import { sourcesFromChanges } from '../../compare/from-changes';
import { matchRows, type TableSources } from '../../compare/match-rows';
import type { Builds } from '../builds/builds';
import { sqliteErrorText } from '../connection';
import { BranchCopy } from '../copy/branch-copy';
import { isInternal } from '../schema/schema';
import type { SnapshotFolder } from '../snapshots/snapshot-folder';
import { sourcesFromTables } from './from-tables';

/** A snapshot and the changes to it. Between states of one snapshot, the steps that both begin with can be left out. */
export interface SnapshotWithChanges {
  snapshot: string | null;
  changes: TableChanges[];
}

export async function compareStates(
  builds: Builds,
  snapshots: SnapshotFolder,
  first: SnapshotWithChanges,
  second: SnapshotWithChanges,
): Promise<DataDifference> {
  if (first.snapshot === second.snapshot) {
    const sources = sourcesFromChanges(first.changes, second.changes, 'place').filter(
      ({ table }) => !isInternal(table),
    );
    return withRows(sources, { schema: [], notCompared: [] });
  }
  const [one, other] = [new BranchCopy(builds, snapshots), new BranchCopy(builds, snapshots)];
  try {
    await one.move({ snapshot: first.snapshot, keep: 0, add: [first.changes] });
    await other.move({ snapshot: second.snapshot, keep: 0, add: [second.changes] });
    const { sources, ...rest } = sourcesFromTables(one.connection(), other.connection());
    return withRows(sources, rest);
  } finally {
    other.unload();
    one.unload();
  }
}

function withRows(sources: TableSources[], rest: Omit<DataDifference, 'tables'>): DataDifference {
  const difference: DataDifference = { tables: [], ...rest };
  for (const source of inNameOrder(sources)) {
    try {
      addTable(difference, matchRows(source, roomIn(difference)));
    } catch (error) {
      // One table that cannot be read must not hide the others.
      difference.notCompared.push({ table: source.table, reason: sqliteErrorText(error) });
    }
  }
  return difference;
}
