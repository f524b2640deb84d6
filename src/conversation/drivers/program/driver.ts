import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import type { DataState, StartingSnapshot } from '../../../core/log/data-state';
import type { EventTree } from '../../../core/log/event-tree';
import type { Answer } from '../../../core/loop/gate';
import type { Program, RunningProgram } from '../../../core/ports/program';
import type { RunOptions } from '../../commands';
import type { ControllerPorts } from '../../ports';
import type { Run } from '../../runs';
import type { Writer } from '../../writer';
import { NothingRecorded } from './errors';
import type { Fork } from './fork';
import { ProgramData, type Start } from './program-data';
import { ProgramRun } from './run';

export interface ProgramLaunch extends Pick<RunOptions, 'terminal'> {
  agent: Agent & { program: Program };
  start: Start;
  questions?: string[];
  /** In place of the agent file's. */
  command?: string[];
  fork?: Fork;
  branch?: string;
  takeSnapshot(database: Agent['database']): Promise<StartingSnapshot | null>;
}

/**
 * Drives a launched program. Unlike the loop, it outlives a stop: it keeps the conversation's lock until the program is
 * gone, and each command that reaches it resolves at the next stop, or at that end.
 */
export class ProgramDriver {
  /** Resolves to the last conversation's branch, once the lock is free. */
  private ended!: Promise<string>;
  private programRun?: ProgramRun;
  private program?: Promise<RunningProgram>;
  private onHold?: (branch: string) => void;

  constructor(
    private readonly ports: ControllerPorts,
    private readonly launch: ProgramLaunch,
  ) {}

  /** `locked` runs its task with the conversation's lock. */
  start(run: Run, locked: (task: (writer: Writer) => Promise<string>) => Promise<string>): Promise<string> {
    this.ended = locked((writer) => this.drive(writer, run));
    return this.untilHeld(run);
  }

  answer(run: Run, answer: Answer): Promise<string> {
    const next = this.untilHeld(run);
    this.programRun?.stops.answer(run, answer);
    return next;
  }

  async stop(): Promise<void> {
    void this.programRun?.stops.run.stop();
    await this.program?.then((program) => program.end()).catch(() => undefined);
    await this.ended.catch(() => undefined);
  }

  private untilHeld({ signal }: Run): Promise<string> {
    signal.addEventListener('abort', () => void this.stop());
    return Promise.race([this.ended, new Promise<string>((resolve) => (this.onHold = resolve))]);
  }

  private async drive(writer: Writer, run: Run): Promise<string> {
    const { agent, start, questions, command, fork, branch, terminal } = this.launch;
    if (run.signal.aborted) throw new UserError(t`Stopped before the turn began.`);
    const data = new ProgramData(start);
    const onHold = (held: string): void => this.onHold?.(held);
    const launch = {
      type: 'launch',
      questions,
      command: command && this.ports.store.sealer.seal(JSON.stringify(command)),
    } as const;
    const programRun = new ProgramRun({ ports: this.ports, writer, agent, data, launch, fork, branch, onHold }, run);
    this.programRun = programRun;
    this.program = this.ports.programs.start({
      program: { ...agent.program, ...(command && { command }) },
      terminal: terminal ?? { kind: 'piped', write: () => undefined },
      questions,
      passesOn: agent.setup.model.provider === 'program',
      database: agent.database?.isFound ? undefined : agent.database?.path,
      dataFor: (path) => this.dataFor(path, data),
      now: start.now,
      onCall: (call) => programRun.onCall(call),
    });
    try {
      return await programRun.follow(this.program);
    } finally {
      const program = await this.program.catch(() => undefined);
      await program?.end();
      await program?.dispose();
    }
  }

  /** A file that the agent does not know yet becomes its database, unless a case has brought the data. */
  private async dataFor(path: string, data: ProgramData): Promise<DataState> {
    const { agent, takeSnapshot } = this.launch;
    const name = relative(agent.program.folder, path).replaceAll('\\', '/');
    const isKnown = name === data.start.database || (agent.database && !agent.database.isFound);
    if (isKnown || (data.start.isTest && data.start.data)) return data.state;
    const snapshot = existsSync(path) ? await takeSnapshot({ path, name, apply: 'manual', foreignKeys: true }) : null;
    await this.ports.store.noteFoundDatabase(name);
    data.startOn({ ...data.start, data: snapshot, database: name });
    return data.state;
  }
}

/** The snapshot that a recorded run was on. The program may have opened its database after its first step. */
export function startOfRecorded(paths: ReturnType<EventTree['path']>[]): Start {
  const starts = paths.flat().filter((event) => event.type === 'start');
  const { data = null, database, isTest, now } = starts.findLast((start) => start.database) ?? starts[0] ?? {};
  return { type: 'start', data, database, isTest, now };
}

/** Spotter cannot undo what a program's tools do outside the database, and a replay runs them again. */
export async function requireConsent({ effects }: Program, { approvals, confirmRepeat }: RunOptions): Promise<void> {
  if (effects === 'database' || approvals === 'grant') return;
  const warning = t`The program starts again, and its earlier tools run again. Their rows are put back as they were, but whatever else they do, such as sending mail, happens twice.`;
  if (!(await confirmRepeat?.(warning))) throw new NothingRecorded();
}
