import { messageOf } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { NothingRecorded } from '../../../conversation/drivers/program/errors';
import { needsQuestion, type Program } from '../../../core/ports/program';
import { callerOf, conversationsBeside } from '../../../views/program-run';
import { endedText, exitText, noticeWording } from '../../../views/program-words';
import type { ProgramState } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import type { ShownBranch } from '../focus';
import { commandLine, type FailedStart } from './program-runner';
import { withoutColours } from './terminal-text';

const shownLines = 3;

/** What the chat shows of an agent's program. */
export function programState(handle: AgentHandle, program: Program, shown: ShownBranch | undefined): ProgramState {
  const { controller, program: runner } = handle;
  const status = controller.runningProgram();
  const phase = phaseOf(handle, shown);
  const state = {
    command: commandLine(program),
    needsQuestion: needsQuestion(program.command),
    isAlive: runner.current !== undefined,
    phase,
    hasTerminal: runner.terminal.isOpen,
    takesLine: takesLine(handle, shown),
    elsewhere: status && status.branch !== shown?.branch ? { branch: status.branch, isHeld: status.isHeld } : undefined,
  };
  if (!shown) return { ...state, conversations: [], failure: runner.failure && failureView(runner.failure) };
  const { branch, log } = shown;
  const last = log.tree.path(branch).findLast(({ type }) => type === 'exit' || type === 'launch');
  return {
    ...state,
    isLost: isLost(shown),
    exit: last?.type === 'exit' ? endedText(last) : undefined,
    conversations: conversationsBeside(log.tree, branch),
    caller: callerOf(log.tree, branch),
  };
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

export function modelNotice(handle: AgentHandle): string | undefined {
  const { current } = handle.program;
  if (!current || handle.isPlaying || sameJson(current.choice, handle.choice)) return undefined;
  return t`The running program keeps the model that it started with. Your choice holds from its next run or rerun.`;
}

/** What the program is doing, when that is not a step of the shown branch. */
function phaseOf({ controller }: AgentHandle, shown: ShownBranch | undefined): ProgramState['phase'] {
  if (!controller.live(shown?.branch)) return undefined;
  if (!shown) return 'starting';
  if (shown.log.tree.head(shown.branch)?.type === 'rerun') return 'replaying';
  return shown.turns.at(-1)?.ending?.status === 'answered' ? 'waiting' : undefined;
}

/** The line that names the error, which Python prints last and Node before its stack. Else the last few. */
function gistOf(output: string): string {
  const lines = withoutColours(output).trimEnd().split('\n');
  return lines.findLast((line) => /^[\w.]*(Error|Exception)\b/.test(line)) ?? lines.slice(-shownLines).join('\n');
}

function failureView({ error, output }: FailedStart): ProgramState['failure'] {
  const end = error instanceof NothingRecorded ? error.end : undefined;
  const hasCrashed = end !== undefined && !end.failure && end.exit.status !== 0;
  return {
    text: hasCrashed ? t`The program ended (${exitText(end.exit)}) before it called a model.` : messageOf(error),
    output: gistOf(output),
    notices: (end?.notices ?? []).map(noticeWording),
  };
}
