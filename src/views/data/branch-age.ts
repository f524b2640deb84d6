import { startOf } from '../../conversation/apply/unapplied';
import type { StartingSnapshot } from '../../core/log/data-state';
import type { EventTree } from '../../core/log/event-tree';
import { stateOf } from '../../core/log/fold';
import type { DataAge } from './data-age';

/** Undefined for a file, whose snapshot is as old as its conversation. */
export function ageOf(snapshot: StartingSnapshot | null | undefined): DataAge | undefined {
  if (snapshot?.takenAt) return { kind: 'copy', takenAt: snapshot.takenAt };
  return snapshot?.isLive ? { kind: 'live' } : undefined;
}

export function ageOfBranch(tree: EventTree, branch: string): DataAge | undefined {
  const age = ageOf(startOf(tree, branch)?.data);
  if (age?.kind !== 'live') return age;
  // It began live, and got a copy with its first write.
  if (stateOf(tree, branch).data.writes.length > 0) return undefined;
  return { ...age, isRerun: tree.path(branch).some(({ type }) => type === 'rerun') };
}
