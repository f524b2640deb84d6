import { UserError } from '../../../base/errors';
import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import type { StartingSnapshot } from '../../../core/log/data-state';
import type { EventTree } from '../../../core/log/event-tree';
import type { EventBody, LogEvent } from '../../../core/log/events';
import type { ProgramStart } from '../../../core/ports/program';
import type { Sealer } from '../../../core/ports/store';
import type { Command, RunOptions } from '../../commands';
import { startOn } from '../../opening';
import { NothingRecorded } from './errors';
import type { Start } from './record/program-data';
import { type Fork, forkOf } from './replay/fork';
import { type Kept, keptBy } from './replay/kept';
import type { ProgramAgent } from './run-scope';

/** All that a run of a program starts from. */
export interface ProgramLaunch extends Pick<ProgramStart, 'terminal' | 'isOffline'> {
  /** With the command that is run, which may not be its file's. */
  agent: ProgramAgent;
  start: Start;
  event: Extract<EventBody, { type: 'launch' }>;
  fork?: Fork & { kept: Kept };
  /** A branch that the run goes on with. */
  branch?: string;
}

export interface LaunchPorts {
  sealer: Sealer;
  takeSnapshot(agent: Pick<Agent, 'database'>): Promise<StartingSnapshot | null>;
}

type Given = Pick<Extract<Command, { kind: 'launch' }>, 'questions' | 'command'>;

/** `tree` is that of the branch or step that the command names, if it names one. */
export async function launchFor(
  command: Command,
  tree: EventTree | undefined,
  agent: ProgramAgent,
  options: RunOptions,
  ports: LaunchPorts,
): Promise<ProgramLaunch> {
  if (command.kind === 'answer')
    throw new UserError(t`The program that was held here is no longer running. Stop the turn, then retry it.`);
  if (command.kind === 'redo' || command.kind === 'call')
    throw new UserError(t`Only the program can run its tools. Start it again instead.`);
  const { terminal = { kind: 'piped', write: () => undefined }, isOffline } = options;

  if (tree && command.kind !== 'launch' && (command.kind !== 'ask' || tree.launches.length > 0)) {
    const fork = forkOf(command.kind === 'ask' ? { ...command, branch: command.branch ?? tree.id } : command, tree);
    const kept = keptBy(fork);
    await requireConsent(agent, options);
    return { ...replayLaunch({ ...fork, kept }, agent, ports.sealer), terminal };
  }

  const given: Given =
    command.kind === 'ask' ? { questions: [command.text] } : command.kind === 'launch' ? command : {};
  return { ...(await freshLaunch(given, tree, agent, ports)), terminal, isOffline };
}

/** `tree` has nothing but the data to start on, as in a case's run. */
async function freshLaunch(
  { questions, command: words }: Given,
  tree: EventTree | undefined,
  agent: ProgramAgent,
  { sealer, takeSnapshot }: LaunchPorts,
): Promise<Omit<ProgramLaunch, 'terminal'>> {
  if (tree && tree.size > 1)
    throw new UserError(t`This conversation is not the program's, so it cannot go on. Start a new one.`);
  const sealed = words && !sameJson(words, agent.program.command) ? sealer.seal(JSON.stringify(words)) : undefined;
  return {
    agent: withCommand(agent, words),
    start: tree ? startOf([tree.path(tree.id)]) : startOn(await takeSnapshot(agent), agent),
    event: { type: 'launch', command: sealed, questions },
    branch: tree?.id,
  };
}

function replayLaunch(
  fork: Fork & { kept: Kept },
  agent: ProgramAgent,
  sealer: Sealer,
): Omit<ProgramLaunch, 'terminal'> {
  const { questions, branch, step, until, launch, replaced } = fork;
  const typed = launch.command && sealer.unseal(launch.command);
  const recorded: string[] = typed ? JSON.parse(typed) : agent.program.command;
  const words = recorded.map((word, at) => (at > 0 && word === replaced?.text ? replaced.words : word));
  const sealed = sameJson(words, recorded) ? launch.command : sealer.seal(JSON.stringify(words));
  return {
    agent: withCommand(agent, words),
    start: startOf(fork.recorded),
    event: { type: 'launch', command: sealed, questions, replays: { step: step.id, until } },
    fork,
    branch,
  };
}

function withCommand(agent: ProgramAgent, command = agent.program.command): ProgramAgent {
  return { ...agent, program: { ...agent.program, command } };
}

/** The snapshot that a recorded run was on. The program may have opened its database after its first step. */
function startOf(paths: LogEvent[][]): Start {
  const starts = paths.flat().filter((event) => event.type === 'start');
  const { data = null, database, isTest, now } = starts.findLast((start) => start.database) ?? starts[0] ?? {};
  return { type: 'start', data, database, isTest, now };
}

/** Spotter cannot undo what a program's tools do outside the database, and a replay runs them again. */
export async function requireConsent(
  { program }: Pick<ProgramAgent, 'program'>,
  { approvals, confirmRepeat }: RunOptions,
): Promise<void> {
  if (program.effects === 'database' || approvals === 'grant') return;
  const warning = t`The program starts again, and its earlier tools run again. Their rows are put back as they were, but whatever else they do, such as sending mail, happens twice.`;
  if (!(await confirmRepeat?.(warning))) throw new NothingRecorded();
}
