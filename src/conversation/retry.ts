import type { EventTree } from '../core/log/event-tree';
import { stateOf } from '../core/log/fold';
import type { Command } from './commands';
import { canResume } from './opening';

/**
 * The command that retries the last turn. An interrupted turn is resumed. On a new branch, a cut or blocked turn reruns
 * its last model call, and an answered turn its question.
 */
export function retryOf(tree: EventTree, branch: string): Command {
  const { turn } = stateOf(tree, branch);
  if (!turn?.ending || canResume(turn.ending.status)) return { kind: 'resume', branch };
  return { kind: 'rerun', step: turn.ending.status === 'answered' || !turn.reply ? turn.key : turn.reply.id };
}
