import type { Json } from '../base/json';
import type { Agent, CheckedAgent, Context } from '../core/agent';
import type { Tools } from '../core/log/calls';
import type { LogEvent } from '../core/log/events';
import type { Answer, GatePolicy } from '../core/loop/gate';
import type { ModelChoice } from '../core/model-names';
import type { Database } from '../core/ports/database';
import type { Delta, Provider, ProviderName } from '../core/ports/model';
import type { Store } from '../core/ports/store';

/** What the controller of one agent is built from. */
export interface ControllerPorts {
  /** Reads and checks the agent file as it is now. */
  load(): Promise<CheckedAgent>;
  store: Store;
  database: Database;
  providers: Record<ProviderName, Provider>;
  tools(agent: Agent): Tools;
  now(): number;
  wait(ms: number, signal: AbortSignal): Promise<void>;
}

/** All that can set the loop going. */
export type Command =
  /** Without a branch, in a new conversation. `now` moves a case's clock. */
  | { kind: 'ask'; branch?: string; text: string; now?: string }
  /** `stop` is the id of the hold event, so an answer can never land on a later stop. */
  | { kind: 'answer'; stop: string; answer: Answer }
  | { kind: 'resume'; branch: string }
  /** Runs the branch's approved calls on the user's file as it is now, as a new branch. */
  | { kind: 'redo'; branch: string }
  | { kind: 'rerun'; step: string; question?: string; input?: Json };

export interface RunOptions extends Partial<GatePolicy> {
  /** Hold before each call to these tools, besides where `breaksAt` says. */
  breakpoints?: ReadonlySet<string>;
  model?: ModelChoice;
  /** Added to the agent file's context. */
  context?: Context;
  /** Called once the command has a branch, before its first step. */
  onBranch?(branch: string): void;
}

export type Change =
  | { kind: 'event'; event: LogEvent }
  | { kind: 'delta'; branch?: string; delta: Delta }
  /** A run began, ended or was told to pause, or a conversation was deleted. */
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
