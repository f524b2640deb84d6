/** An agent that keeps to its limits, whoever calls it. */
import { Agent, type InvokeArgs, type InvokeOptions } from '@strands-agents/sdk';
import { settings } from '../settings.ts';

/** Strands takes limits with each invocation, and every kind of invocation passes through here. */
export class LimitedAgent extends Agent {
  override stream(args: InvokeArgs, options?: InvokeOptions): ReturnType<Agent['stream']> {
    const given = Object.entries(options?.limits ?? {}).filter(([, value]) => value !== undefined);
    return super.stream(args, { ...options, limits: { ...settings.turnLimits, ...Object.fromEntries(given) } });
  }
}
