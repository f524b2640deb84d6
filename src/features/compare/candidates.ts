import type { EventTree } from '../../core/log/event-tree';
import type { LogEvent } from '../../core/log/events';

export interface Candidate {
  tree: EventTree;
  branch: string;
  group: 'conversation' | 'sameQuestion' | 'other';
}

/**
 * What a branch may be compared with, the likeliest first: its conversation's branches, by how late they diverge,
 * then conversations that begin with its question, then the rest. Among equals, the newest.
 */
export function candidatesFor(own: EventTree, branch: string, trees: EventTree[]): Candidate[] {
  const path = own.path(branch);
  const sharedIds = new Set(path.map(({ id }) => id));
  const firstQuestion = (events: LogEvent[]): string | undefined =>
    events.find((event) => event.type === 'question')?.text;
  const rankOf = (tree: EventTree, events: LogEvent[]): { group: Candidate['group']; rank: number } => {
    if (tree.id === own.id)
      return { group: 'conversation', rank: 2 + events.filter(({ id }) => sharedIds.has(id)).length };
    return firstQuestion(events) === firstQuestion(path)
      ? { group: 'sameQuestion', rank: 1 }
      : { group: 'other', rank: 0 };
  };
  const ranked = trees.flatMap((tree) =>
    tree.branches
      .filter((other) => other !== branch)
      .map((other) => ({ tree, branch: other, ...rankOf(tree, tree.path(other)), at: tree.head(other)?.at ?? '' })),
  );
  return ranked.sort((a, b) => b.rank - a.rank || b.at.localeCompare(a.at));
}

/** Two branches with the older first, so that a comparison reads from before to after. */
export function olderFirst(one: Omit<Candidate, 'group'>, other: Omit<Candidate, 'group'>): [string, string] {
  const startTime = ({ tree, branch }: typeof one): string =>
    tree.path(branch).find((event) => event.branch === branch)?.at ?? '';
  return startTime(one) <= startTime(other) ? [one.branch, other.branch] : [other.branch, one.branch];
}
