import { type Agent, findTool } from '../core/agent';
import type { Call, CallRecord } from '../core/calls';
import type { StartingImage } from '../core/database';
import { dispatch } from '../core/dispatch';
import { messageOf, UserError } from '../core/errors';
import { conversationOf } from '../core/event-tree';
import type { EventBody } from '../core/events';
import type { Answer, GatePolicy } from '../core/gate';
import { runLoop } from '../core/loop';
import type { Delta } from '../core/model';
import { withChoice } from '../core/model-names';
import { BadFile, errorsAmong } from '../core/problems';
import type { ConversationLog } from '../core/store';
import { closingEvents, firstOpening, type Opening, openingOf, stateOf, unknownBranch, unknownStep } from './begin';
import type { Change, Command, ControllerPorts, Live, RunOptions } from './ports';

interface Run {
  /** Both are unknown while a new conversation is being made. */
  conversation?: string;
  branch?: string;
  /** The stop that it answers. */
  answering?: string;
  abort: AbortController;
  policy: GatePolicy;
  live: Live;
  done: Promise<unknown>;
}

/** Every view of one agent sends its commands here. At most one command runs in a conversation at a time. */
export class Controller {
  private readonly runs = new Set<Run>();
  private readonly listeners = new Set<(change: Change) => void>();

  constructor(readonly ports: ControllerPorts) {}

  onChange(listener: (change: Change) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** The agent file as it is now. While it is broken nothing runs, an older version least of all. */
  async agent({ model, context }: RunOptions = {}): Promise<Agent> {
    const { agent, problems } = await this.ports.load();
    if (!agent) throw new BadFile(errorsAmong(problems));
    const setup = { ...agent.setup, model: withChoice(agent.setup.model, model) };
    return { ...agent, setup, context: { ...agent.context, ...context } };
  }

  async open(branch: string): Promise<ConversationLog> {
    const log = await this.ports.store.open(conversationOf(branch));
    if (!log?.tree.head(branch)) throw unknownBranch(branch);
    return log;
  }

  /** What is streaming on a branch, or undefined when the loop is not running there. */
  live(branch: string | undefined): Live | undefined {
    return this.runOn(branch)?.live;
  }

  /** Resolves to the branch, once its turn has ended or is held at a stop. */
  async run(command: Command, options: RunOptions = {}): Promise<string> {
    const target = command.kind === 'answer' ? command.stop : command.kind === 'rerun' ? command.step : command.branch;
    const conversation = target && conversationOf(target);
    const words = command.kind === 'ask' ? command.text : command.kind === 'rerun' ? command.question : undefined;
    if (words?.trim() === '') throw new UserError('The question is empty. Write what you want to ask.');
    const answering = command.kind === 'answer' ? command.stop : undefined;
    const busy = conversation ? this.runIn(conversation) : undefined;
    if (busy && answering) return busy.done.then(() => this.run(command, options));
    if (busy) throw new UserError('This conversation is still running. Wait for it, or stop it first.');

    const run: Run = {
      conversation,
      branch: 'branch' in command ? command.branch : undefined,
      answering,
      abort: new AbortController(),
      policy: policyOf(options),
      live: { text: '', reasoning: '' },
      done: Promise.resolve(),
    };
    this.runs.add(run);
    const result = this.perform(run, command, options, target).finally(() => {
      this.runs.delete(run);
      this.emit({ kind: 'activity' });
    });
    run.done = result.catch(() => undefined);
    this.emit({ kind: 'activity' });
    return result;
  }

  /** Ends the branch's turn, whether it is running or held. Without a branch, the one that is being made. */
  async stop(branch: string | undefined): Promise<void> {
    const run = (branch ? this.runIn(conversationOf(branch)) : undefined) ?? this.runOn(branch);
    if (run && (run.branch === branch || run.branch === undefined)) run.abort.abort();
    await run?.done;
    const stoppedBranch = branch ?? run?.branch;
    if (!stoppedBranch) return;
    const log = await this.open(stoppedBranch);
    await this.locked(log, () =>
      this.appendAll(log, { branch: stoppedBranch, events: closingEvents(stateOf(log, stoppedBranch)) }),
    );
  }

  /** Holds a running turn at its next step. */
  pause(branch: string | undefined): void {
    const run = this.runOn(branch);
    if (run) run.policy.stepping = true;
  }

  /** One call on the data of the user's file, with no model and no conversation. Its changes are reported, not kept. */
  async tryCall(call: Call, options: RunOptions, signal: AbortSignal): Promise<CallRecord> {
    const agent = await this.agent(options);
    const data = { image: (await this.takeImage(agent))?.image ?? null, writes: [] };
    const tools = this.ports.tools(agent.context);
    return dispatch(call, {
      setup: agent.setup,
      data,
      signal,
      tools,
      policy: policyOf(options),
      choice: 'auto',
      trusted: new Map(),
    });
  }

  /** Why a person's arguments for a tool would be refused as invalid, or undefined when they would not. */
  async inputProblem(call: Call): Promise<string | undefined> {
    const agent = await this.agent();
    const tool = findTool(agent.setup, call.name);
    return tool && this.ports.tools(agent.context).inputProblem(tool, call, agent.setup);
  }

  async rename(conversation: string, title: string): Promise<void> {
    const log = await this.open(conversation);
    const append = (): void =>
      this.emit({ kind: 'event', event: log.append(conversation, { type: 'title', title }, null) });
    // A run of this process already has the lock.
    if (log.isLockedHere()) append();
    else await this.locked(log, append);
  }

  async delete(conversation: string): Promise<void> {
    const run = this.runIn(conversation);
    run?.abort.abort();
    await run?.done;
    await this.ports.store.delete(conversation);
    this.emit({ kind: 'activity' });
  }

  async stopAll(): Promise<void> {
    for (const run of this.runs) run.abort.abort();
    await Promise.all([...this.runs].map((run) => run.done));
  }

  private runIn(conversation: string): Run | undefined {
    return [...this.runs].find((run) => run.conversation === conversation);
  }

  private runOn(branch: string | undefined): Run | undefined {
    return [...this.runs].find((run) => run.branch === branch && (branch || !run.conversation));
  }

  private async perform(run: Run, command: Command, options: RunOptions, target: string | undefined): Promise<string> {
    const existing = target === undefined ? undefined : await this.ports.store.open(conversationOf(target));
    if (target !== undefined && !existing) throw (command.kind === 'rerun' ? unknownStep : unknownBranch)(target);
    if (run.answering) run.branch = existing?.tree.event(run.answering)?.branch;
    const agent = await this.agent(options);
    const image = existing ? null : await this.takeImage(agent);
    const log = existing ?? (await this.ports.store.create());
    return this.locked(log, async () => {
      const opening =
        !existing && command.kind === 'ask'
          ? firstOpening(log, command.text, agent, image)
          : openingOf(command, log, agent);
      if (!opening) return run.branch ?? log.tree.id;
      const answer = command.kind === 'answer' ? command.answer : undefined;
      if (answer)
        run.policy.stepping = steppingAfter(answer, stateOf(log, opening.branch).held?.event.stepping ?? false);
      Object.assign(run, { conversation: log.tree.id, branch: opening.branch });
      this.appendAll(log, opening);
      options.onBranch?.(opening.branch);
      await this.loop(run, log, opening.branch, agent, answer);
      return opening.branch;
    });
  }

  private async loop(run: Run, log: ConversationLog, branch: string, agent: Agent, answer?: Answer): Promise<void> {
    const { signal } = run.abort;
    const append = (body: EventBody): void => {
      run.live = { text: '', reasoning: '' };
      this.appendAll(log, { branch, events: [body] });
    };
    const onDelta = (delta: Delta): void => {
      if (delta.kind === 'text' || delta.kind === 'reasoning') run.live[delta.kind] += delta.text;
      run.live.activity =
        delta.kind === 'activity' ? delta.text : delta.kind === 'call' ? `Calling ${delta.name}` : undefined;
      this.emit({ kind: 'delta', branch, delta });
    };
    try {
      await runLoop(
        {
          events: () => log.tree.path(branch),
          append,
          setup: agent.setup,
          provider: this.ports.providers[agent.setup.model.provider],
          tools: this.ports.tools(agent.context),
          policy: run.policy,
          signal,
          onDelta,
          now: this.ports.now,
          wait: (ms) => this.ports.wait(ms, signal),
        },
        answer,
      );
    } catch (error) {
      // If it is the log that failed, this throws in turn, and says why.
      append({ type: 'ending', status: 'failed', message: messageOf(error) });
    }
  }

  async takeImage({ database }: Agent): Promise<StartingImage | null> {
    if (!database) return null;
    await this.ports.store.prepare();
    const taken = await this.ports.database.takeImage(database);
    await this.ports.store.tidyAfter(taken.image);
    return taken;
  }

  private async locked<T>(log: ConversationLog, task: () => T | Promise<T>): Promise<T> {
    const release = await log.lock();
    try {
      return await task();
    } finally {
      release();
    }
  }

  private appendAll(log: ConversationLog, { branch, parent, events }: Opening): void {
    for (const [index, body] of events.entries()) {
      this.emit({ kind: 'event', event: log.append(branch, body, index === 0 ? parent : undefined) });
    }
  }

  private emit(change: Change): void {
    for (const listener of this.listeners) listener(change);
  }
}

function policyOf({ stepping = false, breakpoints = new Set(), approvals = 'ask' }: RunOptions): GatePolicy {
  return { stepping, breakpoints, approvals };
}

/** Only Step and Continue change the pace. An approval or an edit leaves it as it was. */
function steppingAfter({ action }: Answer, wasStepping: boolean): boolean {
  return action === 'step' || (action !== 'continue' && wasStepping);
}
