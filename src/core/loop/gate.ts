import { type Json, sameJson } from '../../base/json';
import type { Cause, Ending } from '../log/endings';
import type { Stop } from '../log/events';
import { canRewind, type Setup, type Tool } from '../log/setup';
import type { BranchState } from '../log/state';
import type { Turn } from '../log/turns';

/** What the user can say at a stop. */
export type Answer =
  | { action: 'step' }
  | { action: 'continue' }
  | { action: 'approve'; forConversation?: boolean }
  | { action: 'deny'; reason?: string }
  | { action: 'editInput'; input: Json }
  | { action: 'setResult'; text: string }
  /** The user plays the model. Arguments are text, as a model's are, so they can be just as wrong. */
  | { action: 'playModel'; text?: string; calls?: { name: string; json: string }[] };

export interface GatePolicy {
  /** Hold before each model call, and before and after each tool call. */
  stepping: boolean;
  /** Whether a breakpoint holds the loop at this stop. */
  breaksAt(stop: Stop, state: BranchState): boolean | Promise<boolean>;
  /** False when no breakpoint can be reached, so that a program may get its replies as they stream. */
  hasBreakpoints?: boolean;
  /** What becomes of a call that needs approval. */
  approvals: 'ask' | 'grant' | 'refuse';
  /** The steps whose standing approval has ended. */
  withdrawn?: ReadonlySet<string>;
}

const allowedAnswers: Record<Stop['at'], Answer['action'][]> = {
  model: ['step', 'continue', 'playModel'],
  call: ['step', 'continue', 'deny', 'editInput', 'setResult'],
  approval: ['approve', 'deny', 'editInput', 'setResult'],
  result: ['step', 'continue', 'setResult'],
};

const maxDiscardedReplies = 3;

export function answersAt(stop: Stop): Answer['action'][] {
  return stop.at === 'call' && stop.inProgram ? ['step', 'continue', 'editInput'] : allowedAnswers[stop.at];
}

/**
 * Whether the loop waits here. A hold is an event, not a promise: the loop appends it and returns, and an answer
 * starts the loop again. That is why a stop survives a restart, and why only the first answer finds it pending.
 */
export async function holds(policy: GatePolicy, stop: Stop, state: BranchState): Promise<boolean> {
  return (await policy.breaksAt(stop, state)) || policy.stepping;
}

export type ApprovalVerdict = 'not_needed' | 'forbidden' | 'trusted' | 'redone' | GatePolicy['approvals'];

export function approvalFor(
  policy: GatePolicy,
  tool: Tool,
  state: Pick<BranchState, 'trusted' | 'isRerun' | 'turn'>,
): ApprovalVerdict {
  if (tool.approval === 'deny') return 'forbidden';
  // The first run's outside effects were not undone, so a rerun always needs approval.
  if (state.isRerun && !canRewind(tool)) return policy.approvals;
  if (tool.approval === 'never') return 'not_needed';
  if (state.turn?.event.redo) return 'redone';
  return standingApproval(tool, state, policy.withdrawn) ? 'trusted' : policy.approvals;
}

/** The step at which the user approved this tool for the conversation, for as long as that holds. */
export function standingApproval(
  tool: Tool,
  { trusted }: Pick<BranchState, 'trusted'>,
  withdrawn: ReadonlySet<string> | undefined,
): string | undefined {
  const given = trusted.get(tool.name);
  return given && sameJson(given.tool, tool) && !withdrawn?.has(given.step) ? given.step : undefined;
}

/** The ending that takes the place of a model call which would pass a limit. */
export function limitReached(turn: Turn, setup: Setup): Ending | undefined {
  const last = turn.discarded.at(-1);
  if (last && turn.discarded.length >= maxDiscardedReplies) {
    return {
      type: 'ending',
      status: 'failed',
      cause: { code: 'discarded_replies', count: turn.discarded.length, last },
    };
  }
  const { turnTokens = Number.POSITIVE_INFINITY, modelCalls } = setup.limits;
  if (turn.tokens >= turnTokens) {
    const cause: Cause = { code: 'turn_tokens', used: turn.tokens, limit: turnTokens };
    return { type: 'ending', status: 'limit', cause, setting: ['limits', 'turnTokens'] };
  }
  if (turn.modelCalls < modelCalls) return undefined;
  const cause: Cause = { code: 'model_calls', limit: modelCalls };
  return { type: 'ending', status: 'limit', cause, setting: ['limits', 'modelCalls'] };
}
