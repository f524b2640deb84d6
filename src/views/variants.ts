import type { EventTree } from '../core/log/event-tree';
import { turnsOf } from '../core/log/fold';
import { placesIn } from '../core/log/turns';

/** The branches that diverge at one step, and the index of the shown one. */
export interface Variants {
  index: number;
  branches: string[];
}

/** By key, the places where a branch diverges from others. */
export function variantsOf(tree: EventTree, branch: string): Map<string, Variants> {
  const found = new Map<string, Variants>();
  if (tree.branches.length === 1) return found;
  const turns = turnsOf(tree, branch);
  const shown = [...placesIn(turns), ...turns.flatMap(({ items }) => items)];
  const keys = new Map(shown.map(({ event, key }) => [event, key]));
  // Branches can diverge at an event that is not shown, so the mark goes on the next one that is.
  let pending: Variants | undefined;
  for (const event of tree.path(branch)) {
    const siblings = tree.siblings(event);
    if (siblings.length > 1) {
      const branches = siblings.map((each) => (each === event ? branch : tree.latestBranchBelow(each)));
      pending = { index: siblings.indexOf(event), branches };
    }
    const key = keys.get(event);
    if (!key || !pending) continue;
    found.set(key, pending);
    pending = undefined;
  }
  return found;
}
