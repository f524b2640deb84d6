import { type Json, sameJson } from '../../base/json';
import { counted, formatNumber, t } from '../../base/l10n';
import { isRewound, type Setup, type Tool } from '../agent';
import type { Ending, Stop } from '../log/events';
import type { BranchState, Turn } from '../log/fold';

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
  return allowedAnswers[stop.at];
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
  // What it did the first time was not undone, so it is never done again unasked.
  if (state.isRerun && !isRewound(tool)) return policy.approvals;
  if (tool.approval === 'never') return 'not_needed';
  if (state.turn?.redo) return 'redone';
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
  if (turn.discarded.length >= maxDiscardedReplies) {
    const message = t`${turn.discarded.length} replies in a row were discarded: ${turn.discarded.at(-1) ?? ''}. Retry, or change the model.`;
    return { type: 'ending', status: 'failed', message };
  }
  const { turnTokens = Number.POSITIVE_INFINITY } = setup.limits;
  if (turn.tokens >= turnTokens) {
    const message = t`The turn has used ${counted(turn.tokens, 'token')} of its budget of ${formatNumber(turnTokens)}. Continue it, or raise limits.turnTokens in the agent file.`;
    return { type: 'ending', status: 'limit', message, setting: ['limits', 'turnTokens'] };
  }
  if (turn.modelCalls < setup.limits.modelCalls) return undefined;
  const message = t`The turn reached its limit of ${counted(setup.limits.modelCalls, 'model call')}. Continue it, or raise limits.modelCalls in the agent file.`;
  return { type: 'ending', status: 'limit', message, setting: ['limits', 'modelCalls'] };
}
