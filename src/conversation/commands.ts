import type { Json } from '../base/json';
import type { CallRecord } from '../core/log/calls';
import type { StartingSnapshot } from '../core/log/data-state';
import type { LogEvent } from '../core/log/events';
import type { Context } from '../core/log/setup';
import type { Answer, GatePolicy } from '../core/loop/gate';
import type { Delta, ModelChoice } from '../core/ports/model';
import type { ProgramTerminal } from '../core/ports/program';

/** Every command that starts a driver. */
export type Command =
  /** Without a branch, in a new conversation. `now` moves a case's clock. */
  | { kind: 'ask'; branch?: string; text: string; now?: string }
  /** `stop` is the id of the hold event, so an answer can never land on a later stop. */
  | { kind: 'answer'; stop: string; answer: Answer }
  | { kind: 'resume'; branch: string }
  /** Runs the branch's approved calls on the user's file as it is now, as a new branch. */
  | { kind: 'redo'; branch: string }
  | { kind: 'rerun'; step: string; question?: string; input?: Json }
  /** Starts the agent's program. A `branch` has nothing but the data to start on, as in a case's run. */
  | { kind: 'launch'; branch?: string; questions?: string[]; command?: string[] }
  | ClientCall;

/** An MCP client's call of one tool, as a turn of its own. Without a branch, in a new conversation. */
export interface ClientCall {
  kind: 'call';
  branch?: string;
  /** The client's name for itself. */
  client: string;
  name: string;
  json: string;
  /** Asks the client's user about a call that needs approval. */
  decide(preview: CallRecord): Promise<Answer>;
}

export interface RunOptions extends Partial<GatePolicy> {
  /** Hold before each call to these tools, besides where `breaksAt` says. */
  breakpoints?: ReadonlySet<string>;
  model?: ModelChoice;
  /** Added to the agent file's context. */
  context?: Context;
  /**
   * The id of the conversation's next event at the time when `context` was given. It replaces what tools had set by
   * then, but no later sign-in. Without it, every value that a tool sets wins.
   */
  givenAt?: string;
  /** Stops the command, as `Controller.stop` does while it runs. */
  signal?: AbortSignal;
  /** Where a program reads and writes. Without it, its output is dropped. */
  terminal?: ProgramTerminal;
  /** Asks whether a program's earlier tools may run again. Without it they may not, unless approvals are granted. */
  confirmRepeat?(warning: string): Promise<boolean>;
  /** In a case's run: the data that a program gets in place of a database that is found only as it opens it. */
  prepareData?(found: StartingSnapshot | null): Promise<StartingSnapshot | null>;
  /** In a case's replay: none of a program's requests is passed on, not even one that is no model call. */
  isOffline?: boolean;
  /** Called once the command has a branch, before its first step. A program's can move on to another. */
  onBranch?(branch: string): void;
}

export type Change =
  | { kind: 'event'; event: LogEvent }
  | { kind: 'delta'; branch?: string; delta: Delta }
  /** A server's database is being copied, and no turn shows that. It is over when there is no `activity`. */
  | { kind: 'copy'; abort: AbortController; activity?: Extract<Delta, { kind: 'activity' }> }
  /** A run began, ended or was told to pause, or a conversation was added or deleted. */
  | { kind: 'activity' };

/** The reply that is streaming. It is shown, and never stored. */
export interface Live {
  text: string;
  reasoning: string;
  activity?: string;
  /** How much of the activity is done, from 0 to 1. */
  done?: number;
  /** The turn will hold once this step is over. */
  isPausing?: boolean;
}
