import type { EventTree } from '../core/log/event-tree';
import { fold } from '../core/log/fold';
import { canResume } from './begin';
import type { Command } from './ports';

/**
 * A turn that broke off goes on where it was. One that was cut or blocked has its last model call taken again, and an
 * answered one its question, each on a new branch.
 */
export function retryOf(tree: EventTree, branch: string): Command {
  const { turn } = fold(tree.path(branch));
  if (!turn?.ending || canResume(turn.ending.status)) return { kind: 'resume', branch };
  return { kind: 'rerun', step: turn.ending.status === 'answered' || !turn.reply ? turn.question : turn.reply.id };
}
