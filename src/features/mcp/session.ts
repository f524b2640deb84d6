import pLimit from 'p-limit';
import { messageOf, UserError } from '../../base/errors';
import { argumentsText, type Json } from '../../base/json';
import { summarize } from '../../base/text';
import { conflictText } from '../../conversation/apply/conflicts';
import { fileChangedNotice, unappliedLabel, unappliedOf } from '../../conversation/apply/unapplied';
import type { RunOptions } from '../../conversation/commands';
import type { Controller } from '../../conversation/controller';
import { asGiven } from '../../conversation/given-context';
import type { Agent } from '../../core/agent';
import { type CallRecord, succeeded } from '../../core/log/calls';
import { turnsOf } from '../../core/log/fold';
import { mediaTypeOf } from '../../core/log/images';
import type { SetValues } from '../../core/log/set-values';
import { callsIn } from '../../core/log/turns';
import { isServer } from '../../core/ports/database-source';
import { askApproval } from './approval';
import type { CallReply, ClientRequest } from './service';

export interface ClientSessionOptions extends Pick<RunOptions, 'context'> {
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
export class ClientSession {
  /** Undefined until the first call. */
  branch: string | undefined;
  private context: RunOptions['context'];
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly controller: Controller,
    private readonly options: ClientSessionOptions,
  ) {
    this.context = options.context;
  }

  agent(): Promise<Agent> {
    return this.controller.agent({ context: this.context });
  }

  appliesAtOnce({ database }: Agent): boolean {
    return database !== undefined && (this.options.apply || database.apply === 'auto');
  }

  /** Calls run one at a time, in the order they came, so each sees the writes of those before it. */
  call(name: string, input: Json, caller: ClientRequest): Promise<CallReply> {
    return this.oneAtATime(() => this.serve(name, input, caller)).catch((error: unknown) => ({
      text: messageOf(error),
      isError: true,
    }));
  }

  /** What is not in the user's file yet, and how to put it there. */
  async unappliedNotice(): Promise<string | undefined> {
    const log = await this.controller.find(this.branch);
    const changes = log && unappliedOf(log.tree, log.tree.id).changes;
    if (!changes) return undefined;
    const command = `spotter apply "${this.options.file}" ${this.branch}${changes.snapshot ? ' --save-as FILE' : ''}`;
    return `[For the user] The database does not have this session's writes: ${unappliedLabel(changes)}. Review them in Spotter's editor, or run: ${command}`;
  }

  private async serve(name: string, input: Json, caller: ClientRequest): Promise<CallReply> {
    const { controller, options } = this;
    const cancelled = new UserError('The call was cancelled.');
    if (caller.signal.aborted) throw cancelled;
    const agent = await this.agent();
    if (this.appliesAtOnce(agent)) controller.requireApply(agent);
    const known = (await controller.find(this.branch))?.tree;
    // A server in use has always changed, and each call would say so.
    const mayBeBehind = known && !isServer(agent.database) && unappliedOf(known, known.id).changes;
    const isBehind = mayBeBehind && (await controller.hasFileChanged(known, known.id, agent));

    const call = { client: summarize(caller.client, 60), name, json: argumentsText(input) };
    const branch = await controller.run(
      { kind: 'call', branch: known?.id, ...call, decide: (preview) => askApproval(preview, caller) },
      {
        context: this.context,
        approvals: options.approve ? 'grant' : caller.confirm ? 'ask' : 'refuse',
        signal: caller.signal,
        onBranch: (branch) => {
          this.branch = branch;
        },
      },
    );
    const { record, setValues } = callsIn(turnsOf((await controller.open(branch)).tree, branch).slice(-1))[0] ?? {};
    if (!record) throw cancelled;
    options.onCall(record, branch);
    if (record.changes && this.appliesAtOnce(agent)) await this.applyNow(branch, setValues);

    const notices = [
      record.changes && (await this.unappliedNotice()),
      isBehind && `[For the user] ${fileChangedNotice} Apply its writes, or restart this server.`,
      record.checks.some(({ by }) => by === 'nobody') &&
        '[For the user] This client cannot ask for approval. To approve every such call, start the server with --approve.',
    ];
    const images = record.images?.map((block) => ({ mimeType: mediaTypeOf(block), data: block.image.source.bytes }));
    return {
      text: record.text,
      images,
      isError: !succeeded(record.outcome),
      notice: notices.filter(Boolean).join('\n'),
    };
  }

  /** A write that the file did not take is an error, and the next call starts again from the file, as the same user. */
  private async applyNow(branch: string, setValues: SetValues | undefined): Promise<void> {
    try {
      const outcome = await this.controller.apply(branch);
      if (outcome.kind === 'conflict') throw new UserError(conflictText(outcome));
    } catch (error) {
      this.branch = undefined;
      this.context = { ...this.context, ...asGiven(setValues) };
      throw new UserError(
        `The call ran on a copy, kept as branch ${branch}, but applying it failed. ${messageOf(error)}`,
      );
    }
  }
}
