import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Agent } from '../../../core/agent';
import type { ContextValues } from '../../../core/log/set-values';
import type { DataQueries } from '../../../core/ports/engine';
import type { LoopPoint } from '../points';

/** One breakpoint, ready to be tested. */
export interface Rule {
  /** The protocol's word for why it stopped. */
  reason: 'breakpoint' | 'function breakpoint' | 'data breakpoint' | 'exception';
  /** What happened here, for the user; undefined when the breakpoint does not hold here. */
  test(point: LoopPoint): string | undefined | Promise<string | undefined>;
  /** Where it is in the agent file, if it is there. */
  line?: number;
}

/** What rules are made from. Making one throws a UserError when the breakpoint cannot work. */
export interface RuleScope {
  agent: Agent;
  /** With no point, as before any tool has set a value. */
  contextAt(point?: LoopPoint): ContextValues;
  database: DataQueries;
  tables: string[];
}

export type Conditions = Pick<DebugProtocol.SourceBreakpoint, 'condition' | 'hitCondition'>;
