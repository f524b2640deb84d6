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
  typed?: string[];
}

/** Long enough for "yes" or a menu's number, and too short for a password. */
const longestChoice = 3;

/** The lines that are safe to log: those that a model was sent, and choices. Undefined if a model was sent none. */
export function linesToKeep(lines: string[], conversations: ProgramConversation[]): string[] | undefined {
  const asked = conversations.flatMap(({ state }) => state.turns.map(({ event }) => event.text.toLowerCase()));
  const wasSent = (line: string): boolean =>
    line.trim() !== '' && asked.some((text) => text.includes(line.trim().toLowerCase()));
  return lines.some(wasSent) ? lines.filter((line) => line.length <= longestChoice || wasSent(line)) : undefined;
}

/** Ends a conversation's branch once the program is gone. The `last` one gets what is known of the whole run. */
export async function closeConversation(
  conversation: ProgramConversation,
  { exit, isStopped, failure, notices, isLive, typed }: RunEnd,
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
  conversation.append({ type: 'exit', ...exit, ...(isLast && typed && { typed }) });
}
