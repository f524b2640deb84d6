import { answered, type Ending, stopped } from '../../../../core/log/endings';
import type { Exit, Notice } from '../../../../core/log/program-events';
import type { ProgramConversation } from './conversation';
import type { Recorder } from './recorder';

export interface RunEnd {
  exit: Exit;
  /** The user stopped it. */
  isStopped: boolean;
  /** Why Spotter ended it. */
  failure?: Ending;
  notices: Notice[];
  /** False when it ended during a replay, whose rows are not the branch's. */
  isLive: boolean;
}

/** Ends a conversation's branch once the program is gone. The `last` one gets what is known of the whole run. */
export async function closeConversation(
  conversation: ProgramConversation,
  { exit, isStopped, failure, notices, isLive }: RunEnd,
  recorder: Recorder,
  isLast: boolean,
): Promise<void> {
  const isClean = exit.status === 0 && !isStopped && !failure;
  const wereRunning = isLive && conversation.callsBeganAt !== undefined;
  if (wereRunning) await recorder.addUnseenResults(conversation, isClean ? 'ok' : 'cancelled', isLast);
  const { turn } = conversation.state;
  if (isLast) {
    if (isLive) conversation.catchUp();
    for (const notice of notices) conversation.append({ type: 'notice', notice });
  }
  // A service's error says more than the crash that follows from it.
  const hasCrashed = !isClean && !isStopped && turn?.ending?.status !== 'failed';
  const crash: Ending | undefined = hasCrashed
    ? { type: 'ending', status: 'failed', cause: { code: 'program_crashed', ...exit } }
    : undefined;
  const isDone = isClean && (wereRunning || conversation.state.entries.at(-1)?.message.role === 'assistant');
  const ending = (isLast ? (failure ?? crash) : undefined) ?? (turn?.ending ? undefined : isDone ? answered : stopped);
  if (ending) conversation.append(ending);
  conversation.append({ type: 'exit', ...exit });
}
