import { setImmediate as nextTick } from 'node:timers/promises';
import { UserError } from '../base/errors';
import { type Json, sameJson } from '../base/json';
import { t } from '../base/l10n';
import { type Agent, onlyReads } from '../core/agent';
import type { Call, CallRecord } from '../core/log/calls';
import { dataOn, type StartingSnapshot } from '../core/log/data-state';
import { conversationOf, type EventTree } from '../core/log/event-tree';
import type { EventBody, LogEvent } from '../core/log/events';
import { stateOf } from '../core/log/fold';
import { findTool } from '../core/log/setup';
import { dispatch } from '../core/loop/dispatch';
import { isServer } from '../core/ports/database-source';
import type { ApplyOutcome } from '../core/ports/engine';
import type { ConversationLog } from '../core/ports/store';
import { type ApplyOptions, applyBranch, requireEarlierRows } from './apply/apply';
import { heldWriteNotice } from './apply/obstacles';
import { planRedo } from './apply/redo';
import { isAutoApplied, unappliedOf } from './apply/unapplied';
import type { Change, Command, Live, RunOptions } from './commands';
import type { Driver } from './drivers/driver';
import { McpClient } from './drivers/mcp-client';
import { OwnLoop } from './drivers/own-loop';
import { ProgramDriver, type ProgramStatus } from './drivers/program/driver';
import { onlyProgramRunsTools } from './drivers/program/errors';
import { launchFor } from './drivers/program/launch';
import type { ProgramAgent } from './drivers/program/run-scope';
import { withBranchContext } from './given-context';
import { requireBranch, unknownBranch, unknownStep } from './lookup';
import { branchOf, openingOf, pathBefore, redoOpening, startOn, targetOf } from './opening';
import { isSteppingAfter, policyOf } from './policy';
import { Queries } from './queries';
import { checkQuestion } from './question';
import { requireProgram } from './require-program';
import { Run, Runs } from './runs';
import { type Activity, type StartOptions, takeInView } from './starting-data';
import { Writer } from './writer';

/** How long a stopped command waits for a tool server or a large database that is still being opened. */
const stopGraceMs = 2000;

/** Only a program's run has branches besides the first, each with a root of its own. */
export type AddedEvent = EventBody & { branch?: string };

/** The only entry point to an agent: every view and feature sends its commands and queries here. */
export class Controller extends Queries {
  private readonly listeners = new Set<(change: Change) => void>();
  private readonly runs = new Runs(() => this.emit({ kind: 'activity' }));
  /** By conversation. A program that is held has no run. */
  private readonly programs = new Map<string, ProgramDriver>();
  private readonly ownLoop = new OwnLoop(this.ports);

  onChange(listener: (change: Change) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** What is streaming on a branch, or undefined when nothing is running there. */
  live(branch: string | undefined): Live | undefined {
    return this.runOn(branch)?.live;
  }

  /** The branch of this conversation on which a command is running. */
  runningIn(conversation: string): string | undefined {
    return this.runs.in(conversation)?.branch;
  }

  /** The program that runs or is held in this conversation. With none, in any. */
  runningProgram(conversation?: string): ProgramStatus | undefined {
    return (conversation ? this.programs.get(conversation) : [...this.programs.values()][0])?.status;
  }

  /** A request that is held has not been logged yet, and only its program knows it. */
  override requestOf(tree: EventTree, event: LogEvent): Json {
    const program = this.runningProgram(tree.id);
    const isHeld = program?.branch === event.branch && tree.head(event.branch) === event;
    return (isHeld && program.heldRequest) || super.requestOf(tree, event);
  }

  /** Resolves to the branch, once its turn has ended or is held at a stop. */
  async run(command: Command, options: RunOptions = {}): Promise<string> {
    checkQuestion(command);
    const target = targetOf(command);
    const log = target === undefined ? undefined : await this.ports.store.open(conversationOf(target));
    if (target !== undefined && !log) throw (command.kind === 'rerun' ? unknownStep : unknownBranch)(target);
    const branch = log && branchOf(command, log.tree);
    const busy = log && this.runs.in(log.tree.id);
    // The first answer to a stop wins. A later one waits for the run, and then finds the stop already answered.
    if (busy && command.kind === 'answer' && busy.branch === branch)
      return busy.done.then(() => this.run(command, options));
    const held = log && this.programs.get(log.tree.id);
    if (busy || (held && command.kind !== 'answer')) throw stillRunning();
    const run = new Run(policyOf(options), this.emit, options.signal, options.onBranch);
    Object.assign(run, { conversation: log?.tree.id, branch });
    return this.runs.start(run, () =>
      held && command.kind === 'answer'
        ? held.answer(run, log.tree, command, options)
        : this.perform(run, command, options, log),
    );
  }

  /**
   * Stops the run in the branch's conversation, and ends a held turn. With no branch, stops a new conversation's run.
   */
  async stop(branch: string | undefined): Promise<void> {
    const run = this.runs.in(branch && conversationOf(branch));
    await run?.stop();
    const stopped = run ? run.branch : branch;
    if (stopped) await this.programs.get(conversationOf(stopped))?.stop();
    if (stopped)
      await this.write(await this.logOf(stopped), (writer) => this.ownLoop.stop({ writer, branch: stopped }));
  }

  async stopAll(): Promise<void> {
    await this.runs.stopAll();
    await Promise.all([...this.programs.values()].map((program) => program.stop()));
  }

  /** Holds a running turn at its next step. */
  pause(branch: string | undefined): void {
    const run = this.runOn(branch);
    if (!run) return;
    run.policy.stepping = true;
    run.live.isPausing = true;
    this.emit({ kind: 'activity' });
  }

  /** Writes a branch's row changes to the user's database. `shown` are the steps that the user saw, if any. */
  async apply(branch: string, shown?: string[], options?: ApplyOptions): Promise<ApplyOutcome> {
    const [agent, log] = await Promise.all([this.agent(), this.logOf(branch)]);
    if (this.runs.in(log.tree.id) || this.programs.has(log.tree.id)) throw stillRunning();
    return this.write(log, async (writer) => {
      const held = heldWriteNotice(log.tree, branch);
      if (held) throw new UserError(held);
      if (shown && !sameJson(shown, unappliedOf(log.tree, branch).steps)) {
        throw new UserError(
          t`The branch has changed since these rows were shown, so nothing was written. Look at them again.`,
        );
      }
      const target = { log, branch, agent, ports: this.ports };
      await requireEarlierRows(target);
      return applyBranch(target, writer, options);
    });
  }

  /** One call on the data of the user's file, with no model and no conversation. Its changes are reported, not kept. */
  async tryCall(call: Call, options: RunOptions, signal: AbortSignal): Promise<CallRecord> {
    const agent = await this.agent(options);
    if (agent.program) throw onlyProgramRunsTools();
    // A secret that the call sets is sealed, with a key that the store keeps.
    if (findTool(agent.setup, call.name)?.sets) await this.ports.store.prepare();
    return dispatch(call, {
      setup: agent.setup,
      data: dataOn(await this.takeSnapshot(agent, { signal })),
      tools: this.ports.tools(agent),
      policy: policyOf(options),
      choice: 'auto',
      setValues: {},
      trusted: new Map(),
      isRerun: false,
      signal,
    });
  }

  /** The user's data, for a conversation to start on. A server is not copied for an agent that only reads. */
  async takeSnapshot(
    agent: Pick<Agent, 'database'> & Partial<Agent>,
    options: StartOptions = {},
  ): Promise<StartingSnapshot | null> {
    const { database } = agent;
    if (!database) return null;
    await this.ports.store.prepare();
    const need = onlyReads(agent) ? 'reading' : options.need;
    const taken = await takeInView(this.ports.database, database, { ...options, need }, this.emit);
    // A turn that began meanwhile has dropped this process's reservation of new snapshots.
    await this.ports.store.prepare();
    // A live snapshot does not replace the copy that the next writing conversation would share.
    if (taken.isLive) return this.ports.store.tidyLive().then(() => taken);
    await this.ports.store.tidyAfter(taken.snapshot, taken.engine);
    await this.ports.database.tidy?.('open');
    return taken;
  }

  /** Stores events that took place elsewhere as a new conversation: all of them, or none. Resolves to its id. */
  async add(eventsFor: (conversation: string) => AddedEvent[] | Promise<AddedEvent[]>): Promise<string> {
    const log = await this.ports.store.create();
    const { id } = log.tree;
    // The views are told once, and not of each of thousands of events.
    const tellNobody = (): void => undefined;
    try {
      await Writer.locked(log, tellNobody, async (writer) => {
        for (const { branch = id, ...event } of await eventsFor(id)) {
          writer.append(branch, event);
          await nextTick();
        }
      });
    } catch (error) {
      await this.ports.store.delete(id).catch(() => undefined);
      throw error;
    }
    this.emit({ kind: 'activity' });
    return id;
  }

  async rename(conversation: string, title: string): Promise<void> {
    await Writer.appendAtOnce(await this.logOf(conversation), this.announce, { type: 'title', title });
  }

  /** Ends the standing approval that was given at a step, on every branch. */
  async withdrawApproval(step: string): Promise<void> {
    await Writer.appendAtOnce(await this.logOf(conversationOf(step)), this.announce, { type: 'withdrawn', step });
  }

  async delete(conversation: string): Promise<void> {
    await this.runs.in(conversation)?.stop();
    await this.programs.get(conversation)?.stop();
    await this.ports.store.delete(conversation);
    this.emit({ kind: 'activity' });
    await this.ports.database.tidy?.('all');
  }

  /** Reads the agent file, appends the events that open the command, and hands the branch to its driver. */
  private async perform(run: Run, command: Command, options: RunOptions, known?: ConversationLog): Promise<string> {
    const model = await this.modelChoiceFor(command, options);
    const loaded = await this.unlessStopped(run, this.agent({ ...options, model }));
    if (loaded.program || command.kind === 'launch')
      return this.launch(run, command, options, { ...loaded, program: requireProgram(loaded) }, known);
    const need = command.kind === 'redo' ? 'fresh' : undefined;
    // A redo has no branch yet, so the chat has no place for its progress.
    const show = need && isServer(loaded.database) ? undefined : (activity: Activity) => run.show(activity);
    const takeStart = async (): Promise<EventBody[]> => [
      startOn(await this.unlessStopped(run, this.takeSnapshot(loaded, { need, signal: run.signal, show })), loaded),
    ];
    // Taken first, so that a database which cannot be read leaves no empty conversation.
    const firstStart = known ? undefined : await takeStart();
    const log = known ?? (await this.ports.store.create());
    const { tree } = log;
    return this.write(log, async (writer) => {
      const redo =
        command.kind === 'redo'
          ? await planRedo({ log, branch: command.branch, agent: loaded, ports: this.ports })
          : undefined;
      const path = pathBefore(command, tree);
      const agent = withBranchContext(agentFor(command, loaded), path, options, this.ports.store.sealer, redo);
      const start = firstStart ?? ((await this.startsAgain(command, tree, agent)) ? await takeStart() : []);
      const opening =
        command.kind === 'redo'
          ? redoOpening(tree, command.branch, redo?.steps ?? [], agent, start)
          : openingOf(command, tree, agent, start);
      if (!opening) return run.branch ?? tree.id;

      const { branch } = opening;
      const answer = command.kind === 'answer' ? command.answer : undefined;
      if (answer) run.policy.stepping = isSteppingAfter(answer, options, stateOf(tree, branch).held?.event);
      run.policy.withdrawn = tree.withdrawn;
      Object.assign(run, { conversation: tree.id, branch });
      for (const event of opening.events) writer.append(branch, event, opening.parent);
      run.moveTo(branch);

      const [driver, on] = [this.driverFor(command), { writer, branch, agent, run }];
      await (answer ? driver.answer(on, answer) : driver.start(on));
      return branch;
    });
  }

  private async launch(
    run: Run,
    command: Command,
    options: RunOptions,
    agent: ProgramAgent,
    known?: ConversationLog,
  ): Promise<string> {
    const { store } = this.ports;
    const takeSnapshot = (of: Pick<Agent, 'database'>): Promise<StartingSnapshot | null> => {
      const show = (activity: Activity): void => run.show(activity);
      return this.unlessStopped(run, this.takeSnapshot(of, { signal: run.signal, show })).then(options.prepareData);
    };
    // A command other than the file's is sealed, with a key that the store keeps.
    await store.prepare();
    const launch = await launchFor(command, known?.tree, agent, options, { takeSnapshot, sealer: store.sealer });
    const log = known ?? (await store.create());
    const { tree } = log;
    const driver = new ProgramDriver({ ...this.ports, takeSnapshot }, launch, run);
    this.programs.set(tree.id, driver);
    return driver.start((task) =>
      this.write(log, task).finally(async () => {
        this.programs.delete(tree.id);
        if (tree.size === 0) await store.delete(tree.id);
        this.emit({ kind: 'activity' });
      }),
    );
  }

  private driverFor(command: Command): Driver {
    return command.kind === 'call' ? new McpClient(this.ownLoop, command.decide) : this.ownLoop;
  }

  /**
   * Whether the turn begins on the file as it is now. A redo always does. With `apply: auto`, and for an MCP client,
   * a branch follows the file for as long as it has no rows of its own to lose.
   */
  private async startsAgain(command: Command, tree: EventTree, agent: Agent): Promise<boolean> {
    if (command.kind !== 'ask' && command.kind !== 'call') return command.kind === 'redo';
    const { branch = tree.id } = command;
    const followsFile = command.kind === 'call' || isAutoApplied(tree, branch, agent);
    return followsFile && !unappliedOf(tree, branch).changes && this.hasFileChanged(tree, branch, agent);
  }

  private unlessStopped<T>({ signal }: Run, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const settled = new AbortController();
      const giveUp = (): Promise<void> =>
        this.ports
          .wait(stopGraceMs, settled.signal)
          .then(() => reject(new UserError(t`Stopped before the turn began.`)));
      if (signal.aborted) void giveUp();
      else signal.addEventListener('abort', giveUp, { signal: settled.signal });
      work.then(resolve, reject).finally(() => settled.abort());
    });
  }

  private runOn(branch: string | undefined): Run | undefined {
    const run = this.runs.in(branch && conversationOf(branch));
    return run?.branch === branch ? run : undefined;
  }

  private async logOf(branch: string): Promise<ConversationLog> {
    return requireBranch(await this.ports.store.open(conversationOf(branch)), branch);
  }

  private write<T>(log: ConversationLog, task: (writer: Writer) => T | Promise<T>): Promise<T> {
    return Writer.locked(log, this.announce, task);
  }

  private readonly announce = (event: LogEvent): void => this.emit({ kind: 'event', event });

  private readonly emit = (change: Change): void => {
    for (const listener of this.listeners) listener(change);
  };
}

function stillRunning(): UserError {
  return new UserError(t`This conversation is still running. Wait for it, or stop it first.`);
}

/** `toolChoice` applies to Spotter's own model, and not to an MCP client. */
function agentFor({ kind }: Command, agent: Agent): Agent {
  return kind === 'call' ? { ...agent, setup: { ...agent.setup, toolChoice: 'auto' } } : agent;
}
