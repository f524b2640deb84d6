import type { EventTree } from '../core/event-tree';
import type { LogEvent } from '../core/events';
import { type BranchState, fold } from '../core/fold';

const latest = new WeakMap<EventTree, { head: LogEvent | undefined; state: BranchState }>();

/** A branch's fold, for those who only read it. One redraw asks for it several times. */
export function branchState(tree: EventTree, branch: string): Readonly<BranchState> {
  const [head, known] = [tree.head(branch), latest.get(tree)];
  const state = known && known.head === head ? known.state : fold(tree.pathTo(head));
  latest.set(tree, { head, state });
  return state;
}
