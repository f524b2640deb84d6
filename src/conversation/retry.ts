import type { EventTree } from '../core/log/event-tree';
import { stateOf } from '../core/log/fold';
import type { Command } from './commands';
import { canResume } from './opening';

/**
 * A turn that broke off goes on where it was. One that was cut or blocked has its last model call taken again, and an
 * answered one its question, each on a new branch.
 */
export function retryOf(tree: EventTree, branch: string): Command {
  const { turn } = stateOf(tree, branch);
  if (!turn?.ending || canResume(turn.ending.status)) return { kind: 'resume', branch };
  return { kind: 'rerun', step: turn.ending.status === 'answered' || !turn.reply ? turn.key : turn.reply.id };
}
