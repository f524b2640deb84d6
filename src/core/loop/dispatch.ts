import { suggestionInEnglish } from '../../base/suggest';
import { summarize } from '../../base/text';
import { type Call, type CallRecord, type CallResult, type Check, callOf, failedCheck } from '../log/calls';
import { canPreview, canRewind, findTool, type Tool } from '../log/setup';
import type { BranchState } from '../log/state';
import type { ToolChoice } from '../ports/model';
import type { CallScope, Tools } from '../ports/tools';
import { type ApprovalVerdict, approvalFor, type GatePolicy } from './gate';

export interface DispatchScope extends CallScope, Pick<BranchState, 'trusted' | 'isRerun' | 'turn'> {
  tools: Tools;
  policy: GatePolicy;
  choice: ToolChoice;
  /** The user has agreed to run this call, which cannot be previewed. Its rows are still to be approved. */
  mayRun?: boolean;
  /** Called just before a tool that is not rewound runs. */
  onRun?(): void;
}

const approvalChecks: Record<Exclude<ApprovalVerdict, 'forbidden' | 'refuse'>, Check> = {
  not_needed: { name: 'approved', state: 'not_needed' },
  trusted: { name: 'approved', state: 'passed', by: 'standing' },
  redone: { name: 'approved', state: 'passed', by: 'redo' },
  grant: { name: 'approved', state: 'passed', by: 'advance' },
  ask: { name: 'approved', state: 'pending' },
};

/**
 * Takes a call through its checks, in order, and runs it. When the approval is left pending, the record is a preview:
 * nothing of it counts until it is appended to the log.
 */
export async function dispatch(call: Call, scope: DispatchScope): Promise<CallRecord> {
  return recordOf(call, await resultOf(call, scope));
}

export function recordOf(call: Call, result: CallResult): CallRecord {
  if (call.proposed === undefined) return { ...call, ...result };
  return {
    ...call,
    ...result,
    note: `[The user changed the arguments of this call to ${JSON.stringify(call.input)}.]`,
  };
}

/** `held` is the call at its stop. At an approval, it includes the preview. */
export function denied(held: Call & Partial<CallResult>, words: string | undefined): CallRecord {
  const reason = words?.trim() || undefined;
  const because = reason ? ` Their reason: ${reason}` : '';
  const text = held.notRewound
    ? `The tool ran, but the user denied its changes to the database, so they were dropped.${because}`
    : `The user denied this call, so it was not run and nothing was changed.${because}`;
  const { checks = [], notRewound, log } = held;
  const approvalAt = checks.findIndex((check) => check.name === 'approved');
  const before = approvalAt < 0 ? [] : checks.slice(0, approvalAt);
  return recordOf(callOf(held), {
    ...failedCheck({ name: 'approved', by: 'user', reason }, 'denied', text, before),
    ...(notRewound && { notRewound, log }),
  });
}

async function resultOf(call: Call, scope: DispatchScope): Promise<CallResult> {
  const offered = scope.setup.tools.filter((tool) => tool.enabled).map((tool) => tool.name);
  const others = offered.length > 0 ? `The available tools are: ${offered.join(', ')}.` : 'No tool is available.';
  const tool = findTool(scope.setup, call.name);
  if (!tool) {
    const text = `There is no tool named "${summarize(call.name, 100)}".${suggestionInEnglish(call.name, offered)} ${others}`;
    return failedCheck('exists', 'unknown_tool', text);
  }
  const checks: Check[] = [{ name: 'exists', state: 'passed' }];
  const disabled = `The tool ${tool.name} is disabled${tool.unusable ? ', because its schema cannot work' : ''}.`;
  const barred = tool.enabled ? barredByChoice(tool, scope.choice) : `${disabled} ${others}`;
  if (barred) return failedCheck('enabled', 'disabled', barred, checks);
  checks.push({ name: 'enabled', state: 'passed' });

  const admission = await scope.tools.admit(tool, call, scope);
  if ('refusal' in admission) return after(checks, admission.refusal);
  checks.push(...admission.checks);

  const verdict = approvalFor(scope.policy, tool, scope);
  if (verdict === 'forbidden' || verdict === 'refuse') {
    const cause = verdict === 'forbidden' ? 'is never allowed to run' : "needs the user's approval, and none was given";
    const by = verdict === 'forbidden' ? 'agent_file' : 'nobody';
    return failedCheck(
      { name: 'approved', by },
      'denied',
      `The tool ${tool.name} ${cause}. Nothing was changed.`,
      checks,
    );
  }
  if (verdict === 'ask' && !canPreview(tool) && !scope.mayRun) {
    return { outcome: 'ok', text: '', checks: [...checks, approvalChecks.ask], unrun: true };
  }
  if (!canRewind(tool)) scope.onRun?.();
  const result = await scope.tools.execute(tool, call, scope);
  // A preview that was stopped leaves nothing to approve, and no denial can take back a write to the file.
  if (verdict === 'ask' && result.outcome === 'cancelled') return { ...result, checks };
  if (verdict === 'ask' && result.wroteFile) return after(checks, result);
  return after([...checks, approvalChecks[verdict]], result);
}

function after(checks: Check[], result: CallResult): CallResult {
  return { ...result, checks: [...checks, ...result.checks] };
}

function barredByChoice(tool: Tool, choice: ToolChoice): string | undefined {
  if (choice === 'none') return 'No tool may be called now. Answer from what you already know.';
  if (typeof choice !== 'object' || choice.tool === tool.name) return undefined;
  return `Only ${choice.tool} may be called in the first reply. Call ${tool.name} again if you still need it.`;
}
