import type { Agent } from '../../core/agent';
import type { Answer } from '../../core/loop/gate';
import type { Run } from '../runs';
import type { Writer } from '../writer';

/** A branch while the controller holds its conversation's lock. */
export interface LockedBranch {
  writer: Writer;
  branch: string;
}

export interface DrivenBranch extends LockedBranch {
  agent: Agent;
  /** Has the gate's policy, and the signal that stops it. */
  run: Run;
}

/**
 * Produces a branch's steps: it asks the gate, and hands each event to the writer. `Controller.driverFor` picks one.
 */
export interface Driver {
  /** Runs the open turn until it has ended or is held. */
  start(on: DrivenBranch): Promise<void>;
  /** The same, from the pending stop. */
  answer(on: DrivenBranch, answer: Answer): Promise<void>;
  /** Ends a turn that is held, or that a crash left open. */
  stop(on: LockedBranch): void;
}
