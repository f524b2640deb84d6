import type { Answer, GatePolicy } from '../core/loop/gate';
import type { RunOptions } from './commands';

export function policyOf({ stepping = false, breakpoints, breaksAt, approvals = 'ask' }: RunOptions): GatePolicy {
  return {
    stepping,
    approvals,
    hasBreakpoints: Boolean(breaksAt ?? breakpoints),
    breaksAt: async (stop, state) =>
      (await breaksAt?.(stop, state)) || (stop.at === 'call' && breakpoints?.has(stop.call.name) === true),
  };
}

/** Step turns stepping on and Continue turns it off. Other answers keep it as it was, unless the options set it. */
export function isSteppingAfter(
  { action }: Answer,
  options: RunOptions,
  hold: { stepping: boolean } | undefined,
): boolean {
  if (action === 'step' || action === 'continue') return action === 'step';
  return options.stepping ?? hold?.stepping ?? false;
}
