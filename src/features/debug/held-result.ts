import type { Command } from '../../conversation/commands';
import type { EventTree } from '../../core/log/event-tree';

export type Rerun = Extract<Command, { kind: 'rerun' }>;

/** A held result becomes a step only when its run is stopped. After that, this turns a rerun of the stop into one of the step. */
export function withLoggedResult(rerun: Rerun, tree: EventTree): Rerun {
  const hold = tree.event(rerun.step);
  if (hold?.type !== 'hold' || hold.stop.at !== 'result') return rerun;
  const path = tree.path(hold.branch);
  const result = path.slice(path.indexOf(hold)).find(({ type }) => type === 'result');
  return result ? { ...rerun, step: result.id } : rerun;
}
