import { messageOf, UserError } from '../../base/errors';
import { argumentsText, type Json, sameJson } from '../../base/json';
import { summarize } from '../../base/text';
import { applyBranch } from '../../conversation/apply/apply';
import { conflictText } from '../../conversation/apply/conflicts';
import { fileHasMoved, movedNotice, unappliedLabel, unappliedOf } from '../../conversation/apply/unapplied';
import { closingEvents, startOn } from '../../conversation/begin';
import type { Controller } from '../../conversation/controller';
import { withSecretsNoted } from '../../conversation/given-context';
import type { RunOptions } from '../../conversation/ports';
import { type Agent, findTool } from '../../core/agent';
import { type CallRecord, succeeded } from '../../core/log/calls';
import { type EventBody, type Reply, stopped } from '../../core/log/events';
import { callsOf, fold } from '../../core/log/fold';
import { writtenReply } from '../../core/loop/replies';
import type { ConversationLog } from '../../core/ports/store';
import type { Caller, Served } from './service';
import { takeClientCall } from './take-call';

export interface SessionOptions extends Pick<RunOptions, 'context'> {
  /** The agent file, for the command that a notice suggests. */
  file: string;
  approve: boolean;
  apply: boolean;
  onCall(record: CallRecord, branch: string): void;
}

/**
 * One client's calls, as one conversation with a turn for each. It is locked only during a call, so between calls the
 * editor can apply it, and a server that is killed leaves it whole.
 */
export class Session {
  /** Undefined until the first call. */
  branch: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly controller: Controller,
    private readonly options: SessionOptions,
  ) {}

  /** `toolChoice` steers Spotter's own model, and is no rule for a client. */
  async agent(): Promise<Agent> {
    const agent = await this.controller.agent({ context: this.options.context });
    return { ...agent, setup: { ...agent.setup, toolChoice: 'auto' } };
  }

  appliesAtOnce({ database }: Agent): boolean {
    return database !== undefined && (this.options.apply || database.apply === 'auto');
  }

  /** Calls run one at a time, in the order they came, so each sees the writes of those before it. */
  call(name: string, input: Json, caller: Caller): Promise<Served> {
    const served = this.queue
      .then(() => this.serve(name, input, caller))
      .catch((error: unknown): Served => ({ text: messageOf(error), isError: true }));
    this.queue = served;
    return served;
  }

  /** What is not in the user's file yet, and how to put it there. */
  async unappliedNotice(): Promise<string | undefined> {
    const log = await this.openLog();
    const changes = log && unappliedOf(log.tree, log.tree.id).changes;
    if (!changes) return undefined;
    const command = `spotter apply "${this.options.file}" ${this.branch}${changes.image ? ' --save-as FILE' : ''}`;
    return `[For the user] The database file does not have this session's writes: ${unappliedLabel(changes)}. Review them in Spotter's editor, or run: ${command}`;
  }

  private async openLog(): Promise<ConversationLog | undefined> {
    return this.branch === undefined ? undefined : this.controller.ports.store.open(this.branch);
  }

  private async serve(name: string, input: Json, caller: Caller): Promise<Served> {
    if (caller.signal.aborted) throw new UserError('The call was cancelled.');
    const { ports } = this.controller;
    const agent = await this.agent();
    if (this.appliesAtOnce(agent)) ports.database.requireApply();
    const known = await this.openLog();
    const start = known ? undefined : startOn(await this.controller.takeImage(agent), agent);
    const log = known ?? (await ports.store.create());
    const branch = log.tree.id;
    const client = summarize(caller.client, 60);
    this.branch = branch;
    const release = await log.lock();
    try {
      if (start) log.append(branch, { type: 'title', title: `MCP session: ${client}` }, null);
      const { events, isBehind } = start ? { events: [start], isBehind: false } : await this.catchUp(log, agent);
      const state = fold(log.tree.path(branch));
      const calls = [{ name, json: argumentsText(input) }];
      const reply: Reply = { ...writtenReply({ action: 'playModel', calls }, state), author: 'import', client };
      const [call] = callsOf(reply);
      if (!call) throw new Error('The reply has no call.');
      const { setup } = withSecretsNoted(agent, ports.store.sealer);
      if (!sameJson(state.setup, setup)) events.push({ type: 'setup', setup });
      const text = `[MCP] ${client} called ${summarize(name, 64)}. Spotter asked no model.`;
      for (const event of [...events, { type: 'question', text } as const, reply]) log.append(branch, event);

      const approvals = this.options.approve ? 'grant' : caller.confirm ? 'ask' : 'refuse';
      const record = await takeClientCall(call, { log, agent: { ...agent, setup }, ports, approvals }, caller);
      log.append(branch, record.outcome === 'cancelled' ? stopped : { type: 'ending', status: 'answered' });
      this.options.onCall(record, branch);
      if (record.changes && this.appliesAtOnce(agent)) await this.applyNow(log, agent);
      const wasUnasked = record.outcome === 'denied' && approvals === 'refuse';
      const notices = [
        record.changes && (await this.unappliedNotice()),
        isBehind && `[For the user] ${movedNotice} Apply its writes, or restart this server.`,
        wasUnasked &&
          findTool(agent.setup, name)?.approval !== 'deny' &&
          '[For the user] This client cannot ask for approval. To approve every such call, start the server with --approve.',
      ];
      return { text: record.text, isError: !succeeded(record.outcome), notice: notices.filter(Boolean).join('\n') };
    } finally {
      release();
    }
  }

  /** A session can last for days, so it follows the file for as long as it has no writes of its own to lose. */
  private async catchUp({ tree }: ConversationLog, agent: Agent): Promise<{ events: EventBody[]; isBehind: boolean }> {
    const events = closingEvents(fold(tree.path(tree.id)));
    const hasMoved = await fileHasMoved(tree, tree.id, agent, this.controller.ports.database);
    const isBehind = hasMoved && unappliedOf(tree, tree.id).changes !== undefined;
    if (hasMoved && !isBehind) events.push(startOn(await this.controller.takeImage(agent), agent));
    return { events, isBehind };
  }

  /** A write that the file did not take is an error, and the next call starts again from the file. */
  private async applyNow(log: ConversationLog, agent: Agent): Promise<void> {
    const branch = log.tree.id;
    try {
      const note = (event: EventBody): void => void log.append(branch, event, null);
      const outcome = await applyBranch({ log, branch, agent, ports: this.controller.ports }, note);
      if (outcome.kind === 'conflict') throw new UserError(conflictText(outcome));
    } catch (error) {
      this.branch = undefined;
      throw new UserError(
        `The call ran on a copy, kept as branch ${branch}, but applying it failed. ${messageOf(error)}`,
      );
    }
  }
}
