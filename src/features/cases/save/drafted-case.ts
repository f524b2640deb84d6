import type { Agent } from '../../../core/agent';
import type { Turn } from '../../../core/log/turns';
import type { Case, CaseEntry, Expectations } from '../case';
import type { PinnedData } from '../data/pin';
import type { NewFile } from '../file/row-files';
import type { Recording } from '../recording/recording';

/** What is made of a conversation, or of a program's run, before it has a name. */
export interface DraftedCase {
  agent: Agent;
  turns: Turn[];
  entry: Omit<CaseEntry, 'name'>;
  data?: PinnedData;
  files: NewFile[];
  recording: Recording;
  /** Why the recording cannot be kept. */
  uncarried: string[];
  notes: string[];
}

/** With several turns, each has its own expectations, so that a call made in too early a turn fails. */
export function turnsEntry(
  { ask, times }: Pick<Case, 'ask' | 'times'>,
  ofTurns: Expectations[],
  contains: string[],
): Pick<CaseEntry, 'ask' | 'expect'> {
  const ofAnswer = contains.length > 0 ? { answer: { contains } } : undefined;
  return ask.length === 1
    ? { ask: ask[0] ?? '', expect: { ...ofTurns[0], ...ofAnswer } }
    : { ask: ask.map((text, at) => ({ ask: text, now: times[at], expect: ofTurns[at] })), expect: ofAnswer };
}
