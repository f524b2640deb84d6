import type { Ending } from '../log/endings';
import type { EventBody, LogEvent } from '../log/events';
import type { Setup } from '../log/setup';
import type { Turn } from '../log/turns';
import type { Delta } from '../ports/model';
import type { Tools } from '../ports/tools';
import type { ModelPorts } from './ask-model';
import type { GatePolicy } from './gate';

/** What the loop is given to work on one branch. */
export interface LoopPorts extends ModelPorts {
  events(): readonly LogEvent[];
  append(event: EventBody): void;
  setup: Setup;
  tools: Tools;
  policy: GatePolicy;
  signal: AbortSignal;
  onDelta(delta: Delta): void;
  /** A step has changed the branch's data. */
  onWrite?(): Promise<void>;
  /** For a turn without a model, such as a redo: its ending, or undefined if it goes on. */
  endingOf?(turn: Turn): Ending | undefined;
}
