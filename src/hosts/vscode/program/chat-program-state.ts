import { messageOf } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { NothingRecorded } from '../../../conversation/drivers/program/errors';
import { needsQuestion, type Program } from '../../../core/ports/program';
import { callerOf, conversationsBeside, exitOf } from '../../../views/program-run';
import { endedText, exitText, noticeWording } from '../../../views/program-words';
import type { ProgramState } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import type { ShownBranch } from '../focus';
import { isLost, phaseOf, takesLine } from './program-phase';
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
  const exit = exitOf(log.tree, branch);
  return {
    ...state,
    isLost: isLost(shown),
    exit: exit && endedText(exit),
    conversations: conversationsBeside(log.tree, branch),
    caller: callerOf(log.tree, branch),
  };
}

export function modelNotice(handle: AgentHandle): string | undefined {
  const { current } = handle.program;
  if (!current || handle.isPlaying || sameJson(current.choice, handle.choice)) return undefined;
  return t`The running program keeps the model that it started with. Your choice holds from its next run or rerun.`;
}

/** The line that names the error, which Python prints last and Node before its stack. Else the last few. */
function errorLinesOf(output: string): string {
  const lines = withoutColours(output).trimEnd().split('\n');
  return lines.findLast((line) => /^[\w.]*(Error|Exception)\b/.test(line)) ?? lines.slice(-shownLines).join('\n');
}

function failureView({ error, output }: FailedStart): ProgramState['failure'] {
  const end = error instanceof NothingRecorded ? error.end : undefined;
  const hasCrashed = end !== undefined && !end.failure && end.exit.status !== 0;
  return {
    text: hasCrashed ? t`The program ended (${exitText(end.exit)}) before it called a model.` : messageOf(error),
    output: errorLinesOf(output),
    notices: (end?.notices ?? []).map(noticeWording),
  };
}
