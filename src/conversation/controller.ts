import { UserError } from '../base/errors';
import { sameJson } from '../base/json';
import { t } from '../base/l10n';
import { BadFile, errorsAmong } from '../base/problems';
import { type Agent, findTool } from '../core/agent';
import type { Call, CallRecord } from '../core/log/calls';
import { conversationOf } from '../core/log/event-tree';
import type { EventBody } from '../core/log/events';
import { dispatch } from '../core/loop/dispatch';
import type { GatePolicy } from '../core/loop/gate';
import { type ModelChoice, sameService, withChoice } from '../core/model-names';
import type { ApplyOutcome, Refusal, StartingImage } from '../core/ports/database';
import type { ConversationLog } from '../core/ports/store';
import { dataAfter } from '../views/data/moment';
import { applyBranch, conflictsNow, requireEarlierRows } from './apply/apply';
import { heldWriteNotice } from './apply/obstacles';
import { planRedo } from './apply/redo';
import { fileHasMoved, isLive, unappliedOf } from './apply/unapplied';
import {
  closingEvents,
  firstOpening,
  type Opening,
  openingOf,
  redoOpening,
  setupBefore,
  startOn,
  stateOf,
  targetOf,
  unknownBranch,
  unknownStep,
} from './begin';
import { givenIn, requireKnownNames, withContext, withSecretsNoted } from './given-context';
import type { Change, Command, ControllerPorts, Live, RunOptions } from './ports';
import { maxQuestionLength, questionTooLong } from './question';
import { runOnBranch } from './run-loop';
import { type Run, Runs } from './runs';

/** How long a stopped command waits for a tool server or a large database that is still being opened. */
const patienceMs = 2000;

/** Every view of one agent sends its commands here. */
export class Controller {
  private readonly runs = new Runs(() => this.emit({ kind: 'activity' }));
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
    requireKnownNames(agent, context);
    const settings = withChoice(agent.setup.model, model);
    // A script is no service, and what was asked of one can go on with the file's model.
    const isKept = !sameService(settings, agent.setup.model) && settings.provider !== 'script';
    return withContext(
      { ...agent, setup: { ...agent.setup, model: settings, ...(isKept && { chosen: model }) } },
      context,
    );
  }

  /** The model that a command would ask. A history stays with the service that was chosen for it, until another is. */
  async choiceFor(command: Command, { model }: RunOptions): Promise<ModelChoice | undefined> {
    const target = model ? undefined : targetOf(command);
    const log = target === undefined ? undefined : await this.ports.store.open(conversationOf(target));
    return model ?? (log && setupBefore(command, log)?.chosen);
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

  /** The branch of this conversation on which the loop is running. */
  runningIn(conversation: string): string | undefined {
    return this.runs.in(conversation)?.branch;
  }

  /** Resolves to the branch, once its turn has ended or is held at a stop. */
  async run(command: Command, options: RunOptions = {}): Promise<string> {
    const words = command.kind === 'ask' ? command.text : command.kind === 'rerun' ? command.question : undefined;
    if (words?.trim() === '') throw new UserError(t`The question is empty. Write what you want to ask.`);
    if (words && words.length > maxQuestionLength) throw questionTooLong();
    const target = targetOf(command);
    const log = target === undefined ? undefined : await this.ports.store.open(conversationOf(target));
    if (target !== undefined && !log) throw (command.kind === 'rerun' ? unknownStep : unknownBranch)(target);
    const branch =
      command.kind === 'rerun' || command.kind === 'redo'
        ? undefined
        : command.kind === 'answer'
          ? log?.tree.event(command.stop)?.branch
          : command.branch;
    const busy = log && this.runs.in(log.tree.id);
    // The first answer to a stop wins. This one waits only to find that out.
    if (busy && command.kind === 'answer' && busy.branch === branch)
      return busy.done.then(() => this.run(command, options));
    if (busy) throw stillRunning();
    return this.runs.start({ conversation: log?.tree.id, branch, policy: policyOf(options) }, (run) =>
      this.perform(run, command, options, log),
    );
  }

  /** Stops what is running in the branch's conversation, else ends its held turn. No branch is one being made. */
  async stop(branch: string | undefined): Promise<void> {
    const run = this.runs.in(branch && conversationOf(branch));
    await this.runs.stop(run);
    const stopped = run ? run.branch : branch;
    if (!stopped) return;
    const log = await this.open(stopped);
    await this.locked(log, () =>
      this.appendAll(log, { branch: stopped, events: closingEvents(stateOf(log, stopped)) }),
    );
  }

  stopAll(): Promise<void> {
    return this.runs.stopAll();
  }

  /** Holds a running turn at its next step. */
  pause(branch: string | undefined): void {
    const run = this.runOn(branch);
    if (!run) return;
    run.policy.stepping = true;
    run.live.isPausing = true;
    this.emit({ kind: 'activity' });
  }

  /** Writes a branch's row changes to the user's file. `shown` are the steps that the user saw, if any. */
  async apply(branch: string, shown?: string[], keepBoth = false): Promise<ApplyOutcome> {
    const [agent, log] = await Promise.all([this.agent(), this.open(branch)]);
    if (this.runs.in(log.tree.id)) throw stillRunning();
    return this.locked(log, async () => {
      const held = heldWriteNotice(log.tree, branch);
      if (held) throw new UserError(held);
      if (shown && !sameJson(shown, unappliedOf(log.tree, branch).steps)) {
        throw new UserError(
          t`The branch has changed since these rows were shown, so nothing was written. Look at them again.`,
        );
      }
      const target = { log, branch, agent, ports: this.ports };
      await requireEarlierRows(target);
      return applyBranch(target, (event) => this.note(log, event), keepBoth);
    });
  }

  async conflictsNow(branch: string): Promise<Refusal | undefined> {
    const [agent, log] = await Promise.all([this.agent(), this.open(branch)]);
    return conflictsNow({ log, branch, agent, ports: this.ports });
  }

  async saveAs(branch: string, path: string): Promise<void> {
    await this.ports.database.saveAs(dataAfter((await this.open(branch)).tree.path(branch)), path);
  }

  /** One call on the data of the user's file, with no model and no conversation. Its changes are reported, not kept. */
  async tryCall(call: Call, options: RunOptions, signal: AbortSignal): Promise<CallRecord> {
    const agent = await this.agent(options);
    const data = { image: (await this.takeImage(agent))?.image ?? null, writes: [] };
    const alone = { choice: 'auto', trusted: new Map(), isRerun: false } as const;
    return dispatch(call, {
      ...alone,
      setup: agent.setup,
      data,
      signal,
      tools: this.ports.tools(agent),
      policy: policyOf(options),
    });
  }

  /** Why a person's arguments for a tool would be refused as invalid, in words for them; undefined when they would not. */
  async inputProblem(call: Call): Promise<string | undefined> {
    const agent = await this.agent();
    const tool = findTool(agent.setup, call.name);
    return tool && this.ports.tools(agent).inputProblem(tool, call, agent.setup);
  }

  async takeImage(
    { database }: Pick<Agent, 'database'>,
    onProgress?: (fraction: number) => void,
  ): Promise<StartingImage | null> {
    if (!database) return null;
    await this.ports.store.prepare();
    const taken = await this.ports.database.takeImage(database, onProgress);
    await this.ports.store.tidyAfter(taken.image);
    return taken;
  }

  rename(conversation: string, title: string): Promise<void> {
    return this.noteAtOnce(conversation, { type: 'title', title });
  }

  /** Ends the standing approval that was given at a step, on every branch. */
  withdrawApproval(step: string): Promise<void> {
    return this.noteAtOnce(conversationOf(step), { type: 'withdrawn', step });
  }

  async delete(conversation: string): Promise<void> {
    await this.runs.stop(this.runs.in(conversation));
    await this.ports.store.delete(conversation);
    this.emit({ kind: 'activity' });
  }

  private runOn(branch: string | undefined): Run | undefined {
    const run = this.runs.in(branch && conversationOf(branch));
    return run?.branch === branch ? run : undefined;
  }

  private async perform(
    run: Run,
    command: Command,
    options: RunOptions,
    existing: ConversationLog | undefined,
  ): Promise<string> {
    const model = await this.choiceFor(command, options);
    const loaded = await this.unlessStopped(run, this.agent({ ...options, model }));
    const takeImage = (): Promise<StartingImage | null> =>
      this.unlessStopped(run, this.takeImage(loaded, this.progressOf(run)));
    const image = existing ? null : await takeImage();
    const log = existing ?? (await this.ports.store.create());
    return this.locked(log, async () => {
      const redo =
        command.kind === 'redo'
          ? await planRedo({ log, branch: command.branch, agent: loaded, ports: this.ports })
          : undefined;
      const given = { ...(redo?.context ?? givenIn(setupBefore(command, log))), ...options.context };
      const agent = withSecretsNoted(withContext(loaded, given), this.ports.store.sealer);
      const opening =
        command.kind === 'redo'
          ? redoOpening(log, command.branch, redo?.steps ?? [], agent, await takeImage())
          : !existing && command.kind === 'ask'
            ? firstOpening(log, command.text, agent, image)
            : openingOf(command, log, agent);
      if (!opening) return run.branch ?? log.tree.id;
      const { branch } = opening;
      if (existing && command.kind === 'ask' && (await this.isBehindFile(log, branch, agent))) {
        opening.events.splice(-1, 0, startOn(await takeImage(), agent));
      }
      const answer = command.kind === 'answer' ? command.answer : undefined;
      // Step and Continue set the pace. An approval or an edit keeps it, unless the caller has set another.
      if (answer?.action === 'step' || answer?.action === 'continue') run.policy.stepping = answer.action === 'step';
      else if (answer) run.policy.stepping = options.stepping ?? stateOf(log, branch).held?.event.stepping ?? false;
      run.policy.withdrawn = log.tree.withdrawn;
      Object.assign(run, { conversation: log.tree.id, branch, live: { text: '', reasoning: '' } });
      this.appendAll(log, opening);
      options.onBranch?.(branch);
      await runOnBranch({ run, log, branch, agent }, answer, this.ports, (change) => this.emit(change));
      return branch;
    });
  }

  /** A live assistant answers, and authorizes, from the file as it is when each question is asked. */
  private async isBehindFile({ tree }: ConversationLog, branch: string, agent: Agent): Promise<boolean> {
    return (
      isLive(tree, branch, agent) &&
      !unappliedOf(tree, branch).changes &&
      fileHasMoved(tree, branch, agent, this.ports.database)
    );
  }

  private progressOf(run: Run): (fraction: number) => void {
    return (fraction) => {
      const text = t`Reading the database: ${Math.floor(fraction * 10) * 10}%`;
      if (text === run.live.activity || fraction >= 1) return;
      run.live.activity = text;
      this.emit({ kind: 'delta', delta: { kind: 'activity', text } });
    };
  }

  private unlessStopped<T>({ abort: { signal } }: Run, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const settled = new AbortController();
      const giveUp = (): Promise<void> =>
        this.ports
          .wait(patienceMs, settled.signal)
          .then(() => reject(new UserError(t`Stopped before the turn began.`)));
      if (signal.aborted) void giveUp();
      else signal.addEventListener('abort', giveUp, { signal: settled.signal });
      work.then(resolve, reject).finally(() => settled.abort());
    });
  }

  private async locked<T>(log: ConversationLog, task: () => T | Promise<T>): Promise<T> {
    const release = await log.lock();
    try {
      return await task();
    } finally {
      release();
    }
  }

  private async noteAtOnce(conversation: string, body: EventBody): Promise<void> {
    const log = await this.open(conversation);
    // A run of this process already has the lock.
    if (log.isLockedHere()) this.note(log, body);
    else await this.locked(log, () => this.note(log, body));
  }

  /** Appends what belongs to the conversation rather than to a branch. */
  private note(log: ConversationLog, body: EventBody): void {
    this.emit({ kind: 'event', event: log.append(log.tree.id, body, null) });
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

function stillRunning(): UserError {
  return new UserError(t`This conversation is still running. Wait for it, or stop it first.`);
}

function policyOf({ stepping = false, breakpoints, breaksAt, approvals = 'ask' }: RunOptions): GatePolicy {
  return {
    stepping,
    approvals,
    breaksAt: async (stop, state) =>
      (await breaksAt?.(stop, state)) || (stop.at === 'call' && breakpoints?.has(stop.call.name) === true),
  };
}
