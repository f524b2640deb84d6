import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { UserError } from '../../../base/errors';
import type { JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Agent } from '../../../core/agent';
import type { DataState } from '../../../core/log/data-state';
import type { EventTree } from '../../../core/log/event-tree';
import { stateOf } from '../../../core/log/fold';
import { isServer } from '../../../core/ports/database-source';
import type { ProgramStart } from '../../../core/ports/program';
import type { Command, RunOptions } from '../../commands';
import { checkAnswer } from '../../opening';
import { isSteppingAfter } from '../../policy';
import type { ControllerPorts } from '../../ports';
import type { Run } from '../../runs';
import type { Writer } from '../../writer';
import type { LaunchPorts, ProgramLaunch } from './launch';
import { ProgramData } from './record/program-data';
import { ProgramRun } from './run';
import { ProgramStops } from './stops';

/** Runs a task with the conversation's lock. */
type Locked = (task: (writer: Writer) => Promise<string>) => Promise<string>;

/** A program that has been started, and is not gone yet. */
export interface ProgramStatus {
  /** The branch that it is on. It has none before its first model call. */
  branch?: string;
  isHeld: boolean;
  heldRequest?: JsonObject;
  /** Never rejects. */
  ended: Promise<unknown>;
}

/**
 * Drives a launched program. Unlike the loop, it outlives a stop: it keeps the conversation's lock until the program is
 * gone, and each command that reaches it resolves at the next stop, or at that end.
 */
export class ProgramDriver {
  /** Resolves to the last conversation's branch, once the lock is free. */
  private ended: Promise<string> = Promise.resolve('');
  private readonly stops: ProgramStops;
  private readonly stopping = new AbortController();
  private programRun?: ProgramRun;
  private onHold?: (branch: string) => void;

  constructor(
    private readonly ports: ControllerPorts & Pick<LaunchPorts, 'takeSnapshot'>,
    private readonly launch: ProgramLaunch,
    run: Run,
  ) {
    this.stops = new ProgramStops(run, (branch) => {
      this.programRun?.keepWaiting();
      this.stops.run.moveTo(branch);
      this.onHold?.(branch);
    });
  }

  get status(): ProgramStatus {
    const { run, isHeld, heldRequest } = this.stops;
    return { branch: run.branch, isHeld, heldRequest, ended: this.ended.catch(() => undefined) };
  }

  start(locked: Locked): Promise<string> {
    this.ended = locked((writer) => this.drive(writer));
    return this.untilHeld(this.stops.run);
  }

  /** An answer that comes after another finds its stop gone, and changes nothing. */
  async answer(
    run: Run,
    tree: EventTree,
    { stop, answer }: Extract<Command, { kind: 'answer' }>,
    options: RunOptions,
  ): Promise<string> {
    const { branch = tree.id } = run;
    const hold = stateOf(tree, branch).held?.event;
    if (hold?.id !== stop) return branch;
    checkAnswer(hold.stop, answer);
    run.policy.stepping = isSteppingAfter(answer, options, hold);
    run.moveTo(branch);
    const next = this.untilHeld(run);
    this.stops.answer(run, answer);
    return next;
  }

  async stop(): Promise<void> {
    void this.stops.run.stop();
    this.stopping.abort();
    await this.ended.catch(() => undefined);
  }

  private untilHeld({ signal }: Run): Promise<string> {
    if (signal.aborted) this.stopping.abort();
    signal.addEventListener('abort', () => this.stopping.abort());
    return Promise.race([this.ended, new Promise<string>((resolve) => (this.onHold = resolve))]);
  }

  private async drive(writer: Writer): Promise<string> {
    const { ports, launch, stops } = this;
    const { agent, start, event, terminal } = launch;
    const { signal } = this.stopping;
    if (signal.aborted) throw new UserError(t`Stopped before the turn began.`);
    const data = new ProgramData(start);
    const program = await ports.programs.start({
      program: agent.program,
      terminal,
      questions: event.questions,
      isOffline: launch.isOffline,
      passesOn: agent.setup.model.provider === 'program',
      server: serverOf(agent, data.state),
      database: agent.database?.isFound ? undefined : agent.database?.path,
      dataFor: (path) => this.dataFor(path, data),
      now: start.now,
      onCall: (call) => this.programRun?.onCall(call),
    });
    try {
      if (signal.aborted) void program.end();
      signal.addEventListener('abort', () => void program.end());
      this.programRun = new ProgramRun(launch, { ports, writer, program, data, stops });
      return await this.programRun.follow();
    } finally {
      await program.end();
      await program.dispose();
    }
  }

  /** A file that the agent does not know yet becomes its database, unless a case has brought the data. */
  private async dataFor(path: string, data: ProgramData): Promise<DataState> {
    const { program, database } = this.launch.agent;
    const name = relative(program.folder, path).replaceAll('\\', '/');
    const isKnown = name === data.start.database || (database && !database.isFound);
    if (isKnown || (data.start.isTest && data.start.data)) return data.state;
    // SQLite takes an empty file for a new database.
    const found = statSync(path, { throwIfNoEntry: false })?.size
      ? { path, name, apply: 'manual' as const, foreignKeys: true }
      : undefined;
    const snapshot = await this.ports.takeSnapshot({ database: found });
    await this.ports.store.noteFoundDatabase(name);
    data.startOn({ ...data.start, data: snapshot, database: name });
    return data.state;
  }
}

/** A recorded run keeps its data. If that is not of the agent's kind of database, the program would reach the real one. */
function serverOf({ database }: Agent, data: DataState): ProgramStart['server'] {
  if (isServer(database) === (data.engine === 'postgres'))
    return isServer(database) ? { source: database, data } : undefined;
  throw new UserError(
    t`This conversation was recorded with another database than the agent file now names. Name that one again, or start a new conversation.`,
  );
}
