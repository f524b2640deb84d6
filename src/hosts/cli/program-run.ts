import type { RunOptions } from '../../conversation/commands';
import type { NothingRecorded } from '../../conversation/drivers/program/errors';
import type { EventTree } from '../../core/log/event-tree';
import { stateOf } from '../../core/log/fold';
import { branchesBeside } from '../../core/log/program-runs';
import { branchOriginText } from '../../views/branch-origin';
import { endedText, noticeWording } from '../../views/program-words';
import type { Flags } from './options';
import { askLine, canAsk, isYes, printJson, report } from './terminal';

export function programOptions({ json }: Flags): RunOptions {
  return {
    terminal: { kind: 'inherited', output: json ? 'stderr' : 'stdout' },
    async confirmRepeat(warning) {
      if (!canAsk()) return false;
      report(warning, 'held');
      return isYes(await askLine('Go on? [y/N] '));
    },
  };
}

/** The program's exit status, and its other conversations. */
export function reportProgram(tree: EventTree, branch: string): void {
  const { last } = stateOf(tree, branch);
  if (last?.type === 'exit') report(endedText(last), 'plain');
  for (const other of branchesBeside(tree, branch).filter((each) => each !== branch))
    report(`Also in this run: ${other}  (${branchOriginText(tree, other)})`, 'plain');
}

/** The JSON has the keys of a run's, so that a caller reads both alike. */
export function reportNothingRecorded({ message, end }: NothingRecorded, { json }: Flags): void {
  for (const { title, text } of (end?.notices ?? []).map(noticeWording)) report(`${title}: ${text}`, 'warning');
  report(message, 'error');
  if (!json) return;
  printJson({
    branch: null,
    status: end?.isStopped ? 'cancelled' : 'failed',
    stopReason: null,
    answer: null,
    messages: [],
    steps: [],
    usage: { inputTokens: 0, outputTokens: 0 },
    error: { message },
    exitCode: end?.exit.status ?? null,
    branches: [],
  });
}
