import { UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import type { EventTree } from '../../../core/log/event-tree';
import type { Program } from '../../../core/ports/program';
import type { Sealer } from '../../../core/ports/store';
import type { Command, RunOptions } from '../../commands';
import { startOn } from '../../opening';
import { type ProgramLaunch, requireConsent, startOfRecorded } from './driver';
import { forkOf } from './fork';

/** What a command starts the agent's program with. `tree` is that of the branch or step that it names, if any. */
export async function launchFor(
  command: Command,
  tree: EventTree | undefined,
  agent: Agent & { program: Program },
  options: RunOptions,
  { takeSnapshot, sealer }: Pick<ProgramLaunch, 'takeSnapshot'> & { sealer: Sealer },
): Promise<ProgramLaunch> {
  const common = { agent, terminal: options.terminal, takeSnapshot };
  if (command.kind === 'answer')
    throw new UserError(t`The program that was held here is no longer running. Stop the turn, then retry it.`);
  if (command.kind === 'redo' || command.kind === 'call')
    throw new UserError(t`Only the program can run its tools. Start it again instead.`);
  if (command.kind === 'launch' || (command.kind === 'ask' && !tree?.launches.length)) {
    const questions = command.kind === 'ask' ? [command.text] : command.questions;
    const { branch } = command;
    const typed =
      command.kind === 'launch' && !sameJson(command.command, agent.program.command) ? command.command : undefined;
    if (!tree || !branch)
      return { ...common, questions, command: typed, start: startOn(await takeSnapshot(agent.database), agent) };
    if (tree.size > 1)
      throw new UserError(t`This conversation is not the program's, so it cannot go on. Start a new one.`);
    return { ...common, questions, branch, start: startOfRecorded([tree.path(branch)]) };
  }
  if (!tree) throw new Error('The command names no conversation.');
  const fork = forkOf(command.kind === 'ask' ? { ...command, branch: command.branch ?? tree.id } : command, tree);
  const typed = fork.launch.command && sealer.unseal(fork.launch.command);
  await requireConsent(agent.program, options);
  return {
    ...common,
    fork,
    command: typed ? JSON.parse(typed) : undefined,
    questions: fork.questions,
    start: startOfRecorded(fork.recorded),
  };
}
