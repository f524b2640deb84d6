import { callerOf } from '../../../views/program-run';
import type { ProgramState } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import type { ShownBranch } from '../focus';

/** What the program is doing, when that is not a step of the shown branch. */
export function phaseOf({ controller }: AgentHandle, shown: ShownBranch | undefined): ProgramState['phase'] {
  if (!controller.live(shown?.branch)) return undefined;
  if (!shown) return 'starting';
  if (shown.log.tree.head(shown.branch)?.type === 'rerun') return 'replaying';
  return shown.turns.at(-1)?.ending?.status === 'answered' ? 'waiting' : undefined;
}

/** Whether the branch is at a stop of a program that is gone, as after the editor was killed. */
export function isLost({ agent, branch, log, stop }: ShownBranch): boolean {
  const isHeldHere = agent.controller.runningProgram(log.tree.id)?.branch === branch;
  return stop !== undefined && log.tree.launches.length > 0 && !isHeldHere && !log.isLockedElsewhere();
}

/** Whether the program is between turns with its input open, so that a question is a line for it to read. */
export function takesLine(handle: AgentHandle, shown: ShownBranch | undefined): boolean {
  const phase = phaseOf(handle, shown);
  const isInner = shown && callerOf(shown.log.tree, shown.branch);
  return handle.program.terminal.takesInput && (phase === 'starting' || (phase === 'waiting' && !isInner));
}
