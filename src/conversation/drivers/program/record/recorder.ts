import { type CallRecord, callOf, type Outcome, toolResultOf } from '../../../../core/log/calls';
import { answered } from '../../../../core/log/endings';
import type { EventBody } from '../../../../core/log/events';
import { resultText, toolUsesOf } from '../../../../core/log/messages';
import type { Setup } from '../../../../core/log/setup';
import type { ResultSwap } from '../../../../core/ports/program';
import type { Tools } from '../../../../core/ports/tools';
import type { ProgramStops } from '../stops';
import type { Addition } from './addition';
import type { ProgramConversation } from './conversation';
import type { Results } from './history';
import { recordOfResult } from './results';

/** Writes what a request adds to a conversation as its branch's events. */
export class Recorder {
  constructor(
    private readonly tools: Tools,
    private readonly stops: ProgramStops,
    private readonly swaps: ResultSwap[],
    /** Logged with the first request, so that a program which makes none leaves no conversation. */
    private launch?: EventBody,
  ) {}

  async add(conversation: ProgramConversation, { results, parts }: Addition, setup: Setup): Promise<void> {
    conversation.join();
    if (this.launch) conversation.append(this.launch);
    this.launch = undefined;
    await this.addResults(conversation, results);
    conversation.catchUp();
    conversation.noteSetup(setup);
    for (const part of parts) {
      const { turn } = conversation.state;
      if (part.kind === 'question') {
        if (turn && !turn.ending) conversation.append(answered);
        const { text, attached } = part;
        conversation.append({ type: 'question', text, ...(attached.length > 0 && { attached }) });
        continue;
      }
      if (turn?.ending) conversation.append({ type: 'resume' });
      const stopReason = toolUsesOf(part.content).length > 0 ? 'tool_use' : 'end_turn';
      conversation.append({ type: 'reply', content: part.content, stopReason, ms: 0, author: 'program' });
      for (const [at, { call }] of conversation.openCalls.entries()) {
        const result = part.results[at];
        const outcome = result?.status === 'error' ? 'failed' : 'ok';
        const text = result ? resultText(result) : '';
        conversation.append({ type: 'result', call: { ...call, outcome, text, checks: [], imported: true } });
      }
    }
    // The program's SDK tries again, or has the model go on from a reply that was cut.
    if (conversation.state.turn?.ending) conversation.append({ type: 'resume' });
  }

  /** The calls that were running when the program ended. With `hasRows`, what it wrote last is theirs. */
  async addUnseenResults(conversation: ProgramConversation, outcome: Outcome, hasRows: boolean): Promise<void> {
    for (const record of await this.recordsOf(conversation, [], hasRows))
      conversation.append({ type: 'result', call: record.outcome === 'ok' ? { ...record, outcome } : record });
  }

  private async addResults(conversation: ProgramConversation, results: Results): Promise<void> {
    for (const [at, found] of (await this.recordsOf(conversation, results, true)).entries()) {
      const { toolUseId, after } = results[at] ?? {};
      const record = toolUseId === undefined ? found : await this.stops.atResult(conversation, found);
      if (toolUseId !== undefined && record.text !== found.text)
        this.swaps.push({ toolUseId, after, text: found.text, result: { ...toolResultOf(record), toolUseId } });
      conversation.append({ type: 'result', call: record });
    }
  }

  /** Nothing tells whose rows are whose, so the first call has them all, and each says that they are shared. */
  private async recordsOf(
    conversation: ProgramConversation,
    results: Results,
    hasRows: boolean,
  ): Promise<CallRecord[]> {
    const { openCalls, lastReply, callsBeganAt, hasOverlap } = conversation;
    Object.assign(conversation, { callsBeganAt: undefined, hasOverlap: false });
    const setup = lastReply?.setup;
    if (openCalls.length === 0 || !setup) return [];
    const changes = hasRows ? conversation.takeChanges() : undefined;
    const shared = changes && (hasOverlap ? 'conversations' : openCalls.length > 1 ? 'calls' : undefined);
    const ms = callsBeganAt && Math.round(conversation.calledAt - callsBeganAt);
    const records = await Promise.all(
      openCalls.map(({ call }, at) =>
        recordOfResult(callOf(call), lastReply.event.written?.[at], results[at], setup, this.tools),
      ),
    );
    return records.map((record, at) => ({
      ...record,
      ...(at === 0 && changes && { changes }),
      ...(shared && { shared }),
      ...(!record.unseen && ms !== undefined && { ms }),
    }));
  }
}
