import type { LimitFunction } from 'p-limit';
import type { Agent } from '../../../core/agent';
import type { Ending } from '../../../core/log/endings';
import type { ModelPorts } from '../../../core/loop/ask-model';
import type { Program, ResultSwap, RunningProgram } from '../../../core/ports/program';
import type { ProgramConversation } from './record/conversation';
import type { Conversations } from './record/conversations';
import type { ProgramData } from './record/program-data';
import type { Recorder } from './record/recorder';
import type { Replay } from './replay/replay';
import type { ProgramStops } from './stops';

export type ProgramAgent = Agent & { program: Program };

/** What all the requests of one run of a program share. */
export interface RunScope {
  agent: ProgramAgent;
  ports: ModelPorts;
  program: RunningProgram;
  data: ProgramData;
  conversations: Conversations;
  recorder: Recorder;
  stops: ProgramStops;
  replay?: Replay;
  /** The recorded and the edited results, which every later request gets in place of the program's. */
  swaps: ResultSwap[];
  /** The log is written for one request at a time, so a stop holds every conversation. */
  inTurn: LimitFunction;
  /** Aborted once the program is gone. */
  over: AbortSignal;
  isEnding(): boolean;
  /** Finds the rows that the program has written since the last look. */
  look(): Promise<void>;
  /** Moves the command that is under way to this conversation. */
  show(conversation: ProgramConversation): void;
  /** Ends the program. The ending is logged once it is gone. */
  fail(ending: Ending, conversation?: ProgramConversation): void;
}
