import type { Command, RunOptions } from '../../conversation/commands';
import type { Controller } from '../../conversation/controller';
import type { Context } from '../../core/log/setup';

/** The loop is the only thread. */
export const threadId = 1;

/** A launch configuration, as in launch.json. */
export interface Launch {
  agent: string;
  /** Asked in a new conversation, unless `branch` is given. */
  question?: string;
  branch?: string;
  /** The place in `branch` at which the session begins. */
  step?: string;
  stopOnEntry?: boolean;
  approve?: boolean;
  context?: Context;
  noDebug?: boolean;
}

/** No branch is a conversation that has not begun, and no key is the end of the branch. */
export interface Selection {
  branch?: string;
  key?: string;
}

/** One agent, and the selection that the debugger shares with every other view of it. */
export interface Debuggee {
  file: string;
  controller: Controller;
  /** The tools that have a breakpoint in the Tools view. */
  toolBreakpoints: ReadonlySet<string>;
  /** The saved agent file. */
  text(): Promise<string>;
  selection(): Selection;
  select(selection: Selection): void;
  /** The selection has moved, or the log has grown in another process. */
  onChange(listener: () => void): () => void;
  /** Until the returned function is called, these apply to every run, whichever view starts it. */
  addOptions(options: RunOptions): () => void;
  /**
   * Resolves once the command is under way and the end of its branch is selected. A rerun first ends a program that
   * is running, if the user agrees. If not, `finished` has no branch.
   */
  start(command: Command, stepping?: boolean): Promise<{ finished: Promise<string> }>;
  /** Takes the user to the call that waits for approval. */
  showApproval(key: string): void;
}
